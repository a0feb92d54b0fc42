//! Sizes and arguments. A kernel has one shape, since PoCL builds it anew for each, and many sets of arguments.

use fastrand::Rng;

use super::Kind;
use crate::kernels::program::{Arguments, INPUT, Shape, SubGroups};

const MAX_ITEMS: u64 = 400;
/// Where signed or unsigned numbers of 32 or 64 bits wrap around.
const EDGES: [u64; 4] = [0, 1 << 31, 1 << 32, 1 << 63];

pub fn shape(random: &mut Rng, kinds: &[Kind], sub_groups: SubGroups) -> Shape {
    let multiple = match sub_groups {
        SubGroups::AnySize if !kinds.contains(&Kind::ShortSubGroups) => 16,
        SubGroups::Required(size) if !kinds.contains(&Kind::ShortSubGroups) => size,
        _ => 1,
    };
    let dimensions = if kinds.contains(&Kind::Grids) { random.usize(2..=3) } else { 1 };
    loop {
        let mut shape = Shape { dimensions, group: [1; 3], groups: [1; 3], offset: [0; 3] };
        for axis in 0..dimensions {
            // Long rows fill a CPU's vectors several times over, and leave a rest.
            shape.group[axis] = match (axis, random.u8(..4)) {
                (0, 0) => 1 << random.u8(..8),
                (0, 1) => random.u64(30..140),
                (0, _) => random.u64(1..30),
                _ => random.u64(1..6),
            };
            shape.groups[axis] = random.u64(1..4);
            shape.offset[axis] = match random.u8(..3) {
                0 if kinds.contains(&Kind::HugeOffsets) => EDGES[random.usize(1..3)] - random.u64(..20),
                0 | 1 if kinds.contains(&Kind::Offsets) => random.u64(..50),
                _ => 0,
            };
        }
        shape.group[0] = shape.group[0].next_multiple_of(multiple);
        if shape.item_count() <= MAX_ITEMS && shape.group_size() <= 256 {
            return shape;
        }
    }
}

/// In the first few sets hardly a check fails, and in the last every one does.
pub fn arguments(random: &mut Rng, shape: &Shape) -> Vec<Arguments> {
    let (row, mut sets) = (shape.items()[0], Vec::new());
    for (index, rate) in [0, 0, 0, 0, 0, 0, 4, 10, 10, 30, 30, 80, 256].into_iter().enumerate() {
        let near_an_edge = EDGES[random.usize(..EDGES.len())].wrapping_sub(random.u64(..=row));
        let (shift, length) = match (index, random.u8(..3)) {
            (..3, _) => (1, INPUT),
            (_, 0) => (random.u64(..3), random.u64(..=row)),
            (_, 1) => (random.u64(..=row).wrapping_neg(), random.u64(..=shape.item_count())),
            _ => (near_an_edge, random.u64(..=INPUT)),
        };
        let bound = [shift, 0, near_an_edge][random.usize(..3)].wrapping_add(random.u64(..=row));
        let base = shift.wrapping_sub(shape.offset[0]);
        sets.push([index as u64 * 3 % 8, rate, random.u64(1..=20), length, shift, base, bound]);
    }
    sets
}
