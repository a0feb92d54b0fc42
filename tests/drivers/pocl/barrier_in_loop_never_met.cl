// Nobody meets the barrier, but the driver adds one to each iteration, and not all work-items make as many.
//; run k 4/4
//; buffer i32 0*4 -> 1 4 13 40
//; value i32 0
kernel void k(global int *out, int waits) {
    int id = get_local_id(0);
    for (int k = 0; k <= id; k++) {
        out[id] = 3 * out[id] + 1;
        if (waits > k) barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
