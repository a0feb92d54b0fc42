// The optimizer lets the work-items with work pass by the loop's test, and the driver then adds a barrier before it.
//; run k 4/4
//; buffer i32 1 2 3 4 -> 10 6 3 4
//; value i32 2
kernel void k(global int *data, uint width) {
    uint id = get_local_id(0);
    for (;; width /= 2) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (id < width) data[id] += data[id + width];
        if (width == 0) break;
    }
}
