// The signed 64-bit form wraps.
//; run k
//; buffer i64 0x7fffffffffffffff 1 0x7fffffffffffffff
kernel void k(global long *x) {
    x[0] = mad_sat(x[0], x[1], x[2]);
}
