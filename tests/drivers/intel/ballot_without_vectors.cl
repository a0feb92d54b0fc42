// A cycle with two entries stops the vectorizer, and the compiler then aborts on a ballot.
//; run k 8/8
//; buffer i32 0*8 -> 1*8
kernel void k(global volatile int *out) {
    int id = get_local_id(0), k = 0;
    if (id % 2) goto second;
first:
    out[id] = k;
second:
    out[id] = 1;
    if (k++ < id) goto first;
    out[id] = sub_group_ballot(out[id]).x & 1;
}
