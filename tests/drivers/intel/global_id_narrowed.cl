// An id of 2^31 or more gets the sign of its lower half.
//; run k 16/16
//; offset 2147483648
//; buffer i64 0*16 -> 2147483648*16
kernel void k(global ulong *out) {
    size_t id = get_global_id(0), lane = get_local_id(0), first = id;
    for (uint k = 0; k != (uint)(id & 15); k++) first -= 1 + out[lane];
    out[lane] = first;
}
