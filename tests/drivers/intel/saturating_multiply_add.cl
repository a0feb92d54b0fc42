// The signed 64-bit form wraps.
//; run k
//; buffer i64 0x4000000000000000 4 1 -> 0x7fffffffffffffff 4 1
kernel void k(global long *x) {
    x[0] = mad_sat(x[0], x[1], x[2]);
}
