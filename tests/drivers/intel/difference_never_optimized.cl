// The optimizer never ends.
//; run k 4/4
//; buffer i32 0*4 -> 1 3 3 4
//; value i64 0
__attribute__((noinline)) int both(int a, bool b, bool c) { return a + b + c; }
kernel void k(global int *out, long choice) {
    int id = get_global_id(1) * get_global_size(0) + get_global_id(0);
    bool low = ((id ^ (int)choice) & 3) < 2;
    out[id] = both(id, low, (((low ? -1 : 0) - id) & 3) <= 2);
}
