// No barrier is needed for a load to be repeated: the driver adds its own to a loop that every work-item runs.
//; run k 2/2
//; buffer i32 10 20 -> 1 1
//; buffer i32 0 0 -> 10 20
//; value i64 2
kernel void k(global int *data, global int *old, ulong n) {
    size_t id = get_local_id(0), k = 0;
    int first = data[id];
#pragma nounroll
    do {
        data[id + k / 8] = k;
    } while (++k != n);
    old[id] = first;
}
