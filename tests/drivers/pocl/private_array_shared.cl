// The loop's two exits select the general method. It sees the array only before the barrier, and makes one for all.
//; run k 4/4
//; buffer i32 0*4 -> 2 12 22 32
//; value i32 2
kernel void k(global int *out, int index) {
    int id = get_local_id(0), own[4];
    for (int k = 0; k < 4; k++) own[k] = 10 * id + k;
    volatile int *element = own + index;
    for (size_t round = 0;; round++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = *element;
        if (round < get_num_groups(0)) break;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (round < get_num_groups(1)) break;
    }
}
