// No barrier is needed for a load to be repeated: the driver adds its own to a loop that every work-item runs.
//; run k 2/2
//; buffer i32 10 20 -> 41 81
//; buffer i32 0 0 -> 10 20
//; buffer i32 2 2 1
//; value i32 2
kernel void k(global int *data, global int *old, global int *factors, int n) {
    size_t id = get_local_id(0);
    int first = data[id], k = 0;
    do {
        data[id] = data[id] * factors[k] + k;
    } while (++k < n);
    old[id] = first;
}
