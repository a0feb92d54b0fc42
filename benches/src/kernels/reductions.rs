//! The timed kernels, computed on the host in the device's order.

use bytemuck::{Pod, cast_slice};

use super::GROUP;
use super::problem::{Argument, Problem};

pub struct Reduction {
    pub name: &'static str,
    /// The Julia module without its `mapreduce_`, and the kernel of `kernels.cl`.
    pub module: &'static str,
    /// The problem for so many elements. A grid-stride kernel gets so many groups at most.
    pub problem: fn(usize, usize) -> Problem,
}

impl Reduction {
    const fn new(name: &'static str, module: &'static str, problem: fn(usize, usize) -> Problem) -> Self {
        Self { name, module, problem }
    }

    pub fn is_grid_stride(&self) -> bool {
        self.module != "field_dims"
    }
}

pub const REDUCTIONS: [Reduction; 10] = [
    Reduction::new("sum Float32", "sum_f32", |n, groups| grid(n, groups, single, 0f32, |x, _| x, |a, b| a + b)),
    Reduction::new("sum Float64", "sum_f64", |n, groups| grid(n, groups, double, 0f64, |x, _| x, |a, b| a + b)),
    Reduction::new("sum Int128", "sum_i128", |n, groups| {
        grid(n, groups, |i| bits(i) as i64 >> 5, 0, |x, _| i128::from(x).pow(2), i128::wrapping_add)
    }),
    Reduction::new("maximum", "maxabs", |n, groups| {
        grid(n, groups, |i| single(i) - 0.5, f32::NEG_INFINITY, |x, _| x.abs(), f32::max)
    }),
    Reduction::new("extrema", "extrema", |n, groups| {
        let neutral = [f64::INFINITY, f64::NEG_INFINITY];
        grid(n, groups, double, neutral, |x, _| [x, x], |a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }),
    // The bits of floats that are not negative order as the floats do.
    Reduction::new("findmax", "findmax", |n, groups| {
        grid(n, groups, single, [0, 0], |x, i| [u64::from(x.to_bits()), i as u64 + 1], Ord::max)
    }),
    Reduction::new("moments", "moments", |n, groups| {
        grid(n, groups, double, [0; 3], |x, _| [1, x.to_bits(), 0], merge_moments)
    }),
    Reduction::new("field dims=1", "field_dims", |n, _| field(n, 0)),
    Reduction::new("field dims=2", "field_dims", |n, _| field(n, 1)),
    Reduction::new("field dims=3", "field_dims", |n, _| field(n, 2)),
];

/// SplitMix64's output for the `index`th state.
fn bits(index: usize) -> u64 {
    let x = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

fn double(index: usize) -> f64 {
    f64::from_bits(1f64.to_bits() | bits(index) >> 12) - 1.0
}

fn single(index: usize) -> f32 {
    double(index) as f32
}

/// A count, and the bits of a mean and of a sum of squares.
fn merge_moments(a: [u64; 3], b: [u64; 3]) -> [u64; 3] {
    let [(a_count, a_mean, a_squares), (b_count, b_mean, b_squares)] =
        [a, b].map(|[count, mean, squares]| (count as f64, f64::from_bits(mean), f64::from_bits(squares)));
    let (count, difference) = (a_count + b_count, b_mean - a_mean);
    if count == 0.0 {
        return a;
    }
    let mean = a_mean + difference * b_count / count;
    let squares = a_squares + b_squares + difference * difference * a_count * b_count / count;
    [a[0] + b[0], mean.to_bits(), squares.to_bits()]
}

fn tree<A: Copy>(slots: &mut [A], merge: impl Fn(A, A) -> A) -> A {
    for half in (0..GROUP.ilog2()).rev().map(|level| 1 << level) {
        (0..half).for_each(|slot| slots[slot] = merge(slots[slot], slots[slot + half]));
    }
    slots[0]
}

fn bytes<T: Pod>(count: usize, element: impl Fn(usize) -> T) -> Vec<u8> {
    let mut bytes = vec![0; count * size_of::<T>()];
    for (index, place) in bytes.chunks_exact_mut(size_of::<T>()).enumerate() {
        place.copy_from_slice(bytemuck::bytes_of(&element(index)));
    }
    bytes
}

fn grid<T: Pod, A: Pod>(
    count: usize,
    most_groups: usize,
    element: impl Fn(usize) -> T,
    neutral: A,
    map: impl Fn(T, usize) -> A,
    merge: impl Fn(A, A) -> A,
) -> Problem {
    let groups = most_groups.min(count / GROUP);
    let mut items = vec![neutral; groups * GROUP];
    for first in (0..count).step_by(items.len()) {
        for (index, item) in (first..count).zip(&mut items) {
            *item = merge(*item, map(element(index), index));
        }
    }
    let partials: Vec<_> = items.chunks_mut(GROUP).map(|slots| tree(slots, &merge)).collect();
    let arguments = vec![Argument::Same, Argument::Output, Argument::Input(vec![count as u64])];
    Problem { groups, input: bytes(count, element), expected: cast_slice(&partials).to_vec(), arguments }
}

/// A field as near to a cube as powers of two allow, with a halo of one. A group sums one line's odd cells.
fn field(count: usize, along: usize) -> Problem {
    let size = [2, 1, 0].map(|extra| 1usize << ((count.ilog2() + extra) / 3));
    let padded = size.map(|length| length + 2);
    let mut kept = size;
    kept[along] = 1;
    let groups = count / size[along];
    let expected = bytes(groups, |group| {
        let mut cell = [group % kept[0], group / kept[0] % kept[1], group / (kept[0] * kept[1])].map(|it| it + 1);
        let mut slots = [0.0; GROUP];
        for step in 0..size[along] {
            cell[along] = step + 1;
            if cell.iter().sum::<usize>() % 2 == 1 {
                slots[step % GROUP] += double(cell[0] + padded[0] * (cell[1] + padded[1] * cell[2]));
            }
        }
        tree(&mut slots, |a, b| a + b)
    });
    let arguments = vec![
        Argument::Output,
        Argument::Input(padded.map(|length| length as u64).into()),
        Argument::Words(vec![1; 3]),
        Argument::Words(vec![along as u64 + 1]),
    ];
    Problem { groups, input: bytes(padded.iter().product(), double), expected, arguments }
}
