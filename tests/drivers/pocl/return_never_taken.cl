// Nobody returns early. That a work-item could, before a barrier, is enough.
//; run k 4/4
//; buffer i32 0*4 -> 3 2 1 0
//; value i64 4
kernel void k(global int *out, ulong n) {
    size_t id = get_local_id(0);
    for (size_t k = id; k < n - 1; k++) {
        if (k > 100 * n) return;
        ((global volatile int *)out)[id] += 1;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
}
