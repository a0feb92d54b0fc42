// A sub-group operation is taken for a barrier of the whole group.
//; run k 16/16
//; buffer i32 0*16 -> 28*8 0*8
__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int *out) {
    int id = get_local_id(0);
    if (get_sub_group_id() == 0) out[id] = sub_group_reduce_add(id);
}
