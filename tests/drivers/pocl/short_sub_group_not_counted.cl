// Ten work-items make a sub-group of eight and one of two.
//; run k 10/10
//; buffer i32 0*10 -> 208*8 202*2
__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int *out) {
    out[get_local_id(0)] = 100 * get_num_sub_groups() + get_sub_group_size();
}
