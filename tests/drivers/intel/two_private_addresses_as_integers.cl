// Two addresses of one private array, as integers in one expression, send the vectorizer into a recursion without end.
//; run k 4/4
//; buffer i64 0*4 -> 8*4
kernel void k(global ulong *out) {
    ulong array[8];
    ulong first = (ulong)&array[1], second = (ulong)&array[2];
    out[get_global_id(0)] = (second & 0xffffffffffff) - (first & 0xffffffffffff);
}
