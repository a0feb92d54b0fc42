// Each work-item draws a ticket under a lock. The address is the same for all, so one result is kept for all.
//; wrong on both
//; run k 4/4
//; buffer i32 0
//; buffer i32 0 -> 4
//; buffer i32 0*4 -> 1*4
kernel void k(global atomic_int *lock, global int *next, global atomic_int *drawn) {
    while (atomic_exchange(lock, 1)) {}
    int ticket = (*next)++;
    atomic_store(lock, 0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_fetch_add(drawn + ticket, 1);
}
