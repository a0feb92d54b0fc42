// After a kernel that subtracts its id, the test of the next one is turned round.
//; run k 20/20
//; buffer i32 0*20
//; value i64 9
//; value i64 3
kernel void earlier(global int *out, ulong start, long limit) {
    if ((int)((uint)start - (uint)get_local_id(0)) < (int)limit) out[get_global_id(0)] = 1;
}

kernel void k(global int *out, ulong start, long limit) {
    if ((long)(get_local_id(0) + start) < limit) out[get_global_id(0)] = 1;
}
