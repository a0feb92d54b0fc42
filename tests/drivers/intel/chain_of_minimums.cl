// The chain moves into vector registers, where the -1 of `~` is made with an illegal instruction.
//; only with AVX-512
//; run k 1/1
//; buffer i64 1 2 -> 0 -2
__attribute__((intel_vec_len_hint(1))) kernel void k(global long *data) {
    long x = data[0], y = data[1];
    long a = min(x, y);
    long b = max(~a, y);
    long c = min(a, ~a);
    long d = min(0L, b);
    long e = max(d, -1L);
    long f = min(a, e);
    long g = max(e, ~y);
    data[0] = g;
    data[1] = x ^ y ^ a ^ b ^ c ^ d ^ e ^ f ^ g;
}
