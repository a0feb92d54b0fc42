// A uniform load between a call of the group and a barrier is moved to the kernel's start.
//; run k 4/4
//; buffer i32 0*4 -> 1*4
//; buffer i32 0*4 -> 4*4
kernel void k(global int *ones, global int *out) {
    int id = get_local_id(0);
    ones[id] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    int greatest = work_group_reduce_max(id);
    int one = ones[0];
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[id] = greatest + one;
}
