// A work-item that chooses between two private arrays reads another's.
//; run k 4/4
//; buffer i32 10 11 12 13 14 15 16 17
//; buffer i32 0*4 -> 11 1 15 2003
//; value i64 1
__attribute__((intel_reqd_sub_group_size(4))) kernel void k(global int *in, global int *out, ulong shift) {
    size_t id = get_local_id(0);
    int own[4], copy[4];
    own[0] = id, own[2] = id + 2000;
    __builtin_memcpy(copy, in + id, sizeof copy);
    out[id] = (id % 2 ? own : copy)[(3 * id + shift) % 4];
}
