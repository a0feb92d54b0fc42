// A cycle with two entries stops the vectorizer, and each work-item is then a sub-group.
//; run k 8/8
//; buffer i32 0*8 -> 8*8
__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global volatile int *out) {
    int id = get_local_id(0), k = 0;
    if (id % 2) goto second;
first:
    out[id] = k;
second:
    out[id] = get_sub_group_size();
    if (k++ < id) goto first;
}
