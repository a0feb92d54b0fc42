// The Julia kernels of tests/corpus/source in OpenCL C, with the same arguments and the same order of operations.

#pragma OPENCL FP_CONTRACT OFF

typedef struct { uint seed; } State;
typedef struct { ulong address; long length; } Vector;
typedef struct { ulong address; long size[3]; } Array;
typedef struct { long width[3]; } Halo;
typedef struct { ulong low, high; } Wide;
typedef struct { double least, most; } Extrema;
typedef struct { float value; long index; } Found;
typedef struct { int n; double mean, m2; } Moments;

#define REDUCE_GROUP(A, merge)                                              \
    local A slots[256];                                                     \
    size_t me = get_local_id(0);                                            \
    slots[me] = acc;                                                        \
    for (size_t reach = get_local_size(0) / 2; reach > 0; reach /= 2) {     \
        barrier(CLK_LOCAL_MEM_FENCE);                                       \
        if (me < reach) slots[me] = merge(slots[me], slots[me + reach]);    \
    }                                                                       \
    barrier(CLK_LOCAL_MEM_FENCE);                                           \
    if (me == 0) ((global A *)out.address)[get_group_id(0)] = slots[0];

#define GRID_STRIDE(name, T, A, merge, ...)                                       \
    kernel void name(State state, A neutral, Vector out, Vector xs) {             \
        A acc = neutral;                                                          \
        for (long i = get_global_id(0); i < xs.length; i += get_global_size(0)) { \
            T x = ((global T *)xs.address)[i];                                    \
            A mapped = __VA_ARGS__;                                               \
            acc = merge(acc, mapped);                                             \
        }                                                                         \
        REDUCE_GROUP(A, merge)                                                    \
    }

#define ADD(a, b) ((a) + (b))

static Wide add_wide(Wide a, Wide b) {
    ulong low = a.low + b.low;
    return (Wide){low, a.high + b.high + (low < a.low)};
}

// Unlike Julia's, these take no care of NaN.
static Extrema widen(Extrema a, Extrema b) { return (Extrema){fmin(a.least, b.least), fmax(a.most, b.most)}; }
static Found larger(Found a, Found b) {
    bool less = a.value < b.value || (a.value == b.value && a.index < b.index);
    return (Found){less ? b.value : a.value, less ? b.index : a.index};
}

static Moments merge_moments(Moments a, Moments b) {
    int n = a.n + b.n;
    if (n == 0) return a;
    double d = b.mean - a.mean;
    return (Moments){n, a.mean + d * b.n / n, a.m2 + b.m2 + d * d * a.n * b.n / n};
}

GRID_STRIDE(sum_f32, float, float, ADD, x)
GRID_STRIDE(sum_f64, double, double, ADD, x)
GRID_STRIDE(sum_i128, long, Wide, add_wide, {(ulong)x * x, mul_hi(x, x)})
GRID_STRIDE(maxabs, float, float, fmax, fabs(x))
GRID_STRIDE(extrema, double, Extrema, widen, {x, x})
GRID_STRIDE(findmax, float, Found, larger, {x, i + 1})
GRID_STRIDE(moments, double, Moments, merge_moments, {1, x, 0})

kernel void field_dims(State state, Vector out, Array data, Halo halo, long dim) {
    long nx = data.size[0] - 2 * halo.width[0], ny = data.size[1] - 2 * halo.width[1];
    long length = dim == 1 ? nx : dim == 2 ? ny : data.size[2] - 2 * halo.width[2];
    long kept_x = dim == 1 ? 1 : nx, kept_y = dim == 2 ? 1 : ny, group = get_group_id(0);
    long x = group % kept_x, y = group / kept_x % kept_y, z = group / kept_x / kept_y;
    double acc = 0;
    for (long r = get_local_id(0); r < length; r += get_local_size(0)) {
        long i = dim == 1 ? r : x, j = dim == 2 ? r : y, k = dim == 3 ? r : z;
        long at = i + halo.width[0] + data.size[0] * (j + halo.width[1] + data.size[1] * (k + halo.width[2]));
        if ((i + j + k) % 2 == 0) acc += ((global double *)data.address)[at];
    }
    REDUCE_GROUP(double, ADD)
}

kernel void copy(ulong to, ulong from) {
    ((global uint4 *)to)[get_global_id(0)] = ((global uint4 *)from)[get_global_id(0)];
}
