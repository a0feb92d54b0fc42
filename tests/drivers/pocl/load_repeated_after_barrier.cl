// The load is made again after the barrier, when the neighbour has overwritten the element.
//; run k 4/4
//; buffer i32 10 20 30 40 -> 20 30 40 10
kernel void k(global int *data) {
    size_t id = get_local_id(0);
    int neighbour = data[(id + 1) % 4];
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[id] = neighbour;
}
