// A cycle with two entries stops the vectorizer, and an exclusive scan then gives the first lane its own operand.
//; run k
//; buffer i32 5 -> 0
kernel void k(global volatile int *out) {
    int id = get_local_id(0), k = 0;
    if (id % 2) goto second;
first:
    out[id] += k;
second:
    out[id] += 1;
    if (k++ < id) goto first;
    out[id] = sub_group_scan_exclusive_add(out[id]);
}
