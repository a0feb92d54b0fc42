// It marks its loop over the work-items as parallel. LLVM then joins both loads at the first, before the store.
//; run k 16/16
//; buffer i32 1*32 -> 1 7 1 1 1 7 1 1 1 7 1 1 1 7 1 1 1 7 1 1 1 7 1 1 1 7 1 1 1 7 1 1
//; buffer i32 0*16 -> 8 2 8 2 8 2 8 2 8 2 8 2 8 2 8 2
//; buffer i32 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0
kernel void k(global int *pairs, global int *out, global int *chosen) {
    size_t id = get_global_id(0);
    int first = pairs[2 * id];
    pairs[2 * id + chosen[id]] = chosen[id] ? 7 : 1;
    out[id] = first + pairs[2 * id + 1];
}
