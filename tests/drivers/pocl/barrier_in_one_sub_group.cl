// A sub-group barrier is taken for one of the whole group.
//; run k 16/16
//; buffer i32 0*16 -> 8 9 10 11 12 13 14 15 1 0 3 2 5 4 7 6
__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int *out) {
    local int shared[16];
    int id = get_local_id(0), x = id;
    if (get_sub_group_id() == 0) {
        sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_sub_group);
        x ^= 1;
    }
    shared[id] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = shared[id ^ 8];
}
