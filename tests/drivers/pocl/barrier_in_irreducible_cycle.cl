// A cycle with two entries, in which a barrier is met only sometimes.
//; run k 2/2
//; buffer i32 1 2 -> 81 162
//; value i32 4
kernel void k(global int *data, int n) {
    int id = get_local_id(0), k = 0, x = 0;
    if (n > 100) goto second;
first:
    data[id] += x;
second:
    x = 2 * data[id];
    if (k % 2 == 0) barrier(CLK_GLOBAL_MEM_FENCE);
    if (k++ < n) goto first;
}
