// Three cases pass the variable's address to one phi. The load through it then misses what was stored.
//; run k 1/1
//; buffer i32 1 1 0 0 -> 1 1 0 7
kernel void k(global int *x) {
    local int slots[8];
    local int *own = slots + x[0], *chosen = slots;
    slots[0] = 7;
    own[1] = 8;
    switch (x[1]) {
    case 1: case 5: case 100: break;
    case 2: x[2] = 1; chosen = own; break;
    default: x[2] = 5 / x[0]; chosen = own + 2;
    }
    x[3] = *chosen;
}
