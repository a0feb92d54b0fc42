// The compiler aborts on a shuffle of a conditional load, from a lane that is the same for a whole sub-group.
//; only with AVX-512
//; run k 4/4
//; buffer i64 5 6 7 8 9 10 11 12 -> 5 6 7 8 5 5 5 5
__attribute__((intel_reqd_sub_group_size(4))) kernel void k(global ulong *data) {
    size_t id = get_global_id(0);
    ulong loaded = data[id];
    data[id + 4] = sub_group_shuffle(id & 1 ? id + 3000 : loaded, get_local_id(1) % get_sub_group_size());
}
