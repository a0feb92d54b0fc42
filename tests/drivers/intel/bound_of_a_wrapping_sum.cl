// The test becomes the end of the loop over the group, so the work-items whose sum wraps do not run.
//; run k 20/20
//; buffer i32 0*20 -> 1*7 0*10 1*3
//; value i64 0x7fffffffffffffef
//; value i64 0x7ffffffffffffff6
kernel void k(global int *out, ulong start, long limit) {
    if ((long)(get_local_id(0) + start) < limit) out[get_global_id(0)] = 1;
}
