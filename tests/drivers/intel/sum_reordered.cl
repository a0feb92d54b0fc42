// Where work-items do not fill a vector, the loop is vectorized, and the sum changes its order.
//; run k
//; buffer float 16777216 1*63
//; buffer float 0 -> 16777216
//; value i64 64
kernel void k(global float *terms, global float *out, long n) {
    float sum = 0;
    for (long k = 0; k < n; k++) sum += terms[k];
    out[get_global_id(0)] = sum;
}
