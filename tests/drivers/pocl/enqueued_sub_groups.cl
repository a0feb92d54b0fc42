// The answer is always 1.
//; run k 16/16
//; buffer i32 0*16 -> 2*16
__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int *out) {
    out[get_local_id(0)] = get_enqueued_num_sub_groups();
}
