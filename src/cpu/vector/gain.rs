//! Guesses whether vectors make a region faster, and how wide they should be.

use super::Vectorized;
use super::plan::{Shape, Step};
use crate::ir::*;
use std::ops::Range;

/// Wider vectors pay for the driver's time only where there is much to compute.
const MIN_ARITHMETIC_FOR_WIDE: usize = 24;
/// Taking an address out of each lane costs about as much as vectors gain on this many operations.
const COST_OF_GATHER: usize = 5;

impl Vectorized<'_> {
    /// Whether the time would go into taking vectors apart, since little is done but to access scattered elements.
    pub(super) fn only_moves_lanes(&self) -> bool {
        self.is_scattered(&self.plan.steps, false)
            || self
                .loops()
                .any(|body| self.is_left_lane_by_lane(&body) && self.is_scattered(&self.plan.steps[body], true))
    }

    pub(super) fn computes_much(&self) -> bool {
        let cost = |value: Value| match self.f[value].op {
            Op::FAdd | Op::FSub | Op::FMul | Op::Math(Math::fma | Math::fabs | Math::fmin | Math::fmax) => 1,
            Op::Math(Math::sqrt) | Op::FDiv => MIN_ARITHMETIC_FOR_WIDE,
            Op::Math(_) if self.target.has_same_math_for_vectors() => MIN_ARITHMETIC_FOR_WIDE,
            _ => 0,
        };
        let varying = self.instructions(&self.plan.steps).filter(|&it| self.plan.shapes[it] == Shape::Varying);
        self.loops().next().is_some() || varying.map(cost).sum::<usize>() >= MIN_ARITHMETIC_FOR_WIDE
    }

    fn instructions(&self, steps: &[Step]) -> impl Iterator<Item = Value> {
        let common = steps.iter().map(|step| &self.f[step.block]).filter(|data| !data.is_rare);
        common.flat_map(|data| &data.insts).copied()
    }

    /// The places of each loop's steps.
    fn loops(&self) -> impl Iterator<Item = Range<usize>> {
        let latches = self.plan.steps.iter().enumerate().filter(|(place, step)| step.targets[0] <= *place);
        latches.map(|(place, latch)| latch.targets[0]..place + 1)
    }

    fn is_left_lane_by_lane(&self, body: &Range<usize>) -> bool {
        let is_usual_exit = |&target: &usize| {
            target >= body.end && self.plan.steps.get(target).is_none_or(|it| !self.f[it.block].is_rare)
        };
        self.plan.steps[body.clone()].iter().any(|step| step.splits && step.targets.iter().any(is_usual_exit))
    }

    /// Addresses that are not affine are mostly neighbours all the same, as in a stencil that clamps its indices. They
    /// are not if the lanes `have_own_counts`, as in the rows of a sparse matrix.
    fn is_scattered(&self, steps: &[Step], have_own_counts: bool) -> bool {
        let (f, shapes) = (&self.f, &self.plan.shapes);
        let (mut scattered, mut computed) = (0, 0);
        for value in self.instructions(steps) {
            let Inst { op, ref args, .. } = f[value];
            let size = args.get(1).map_or(f[value].ty, |&stored| f[stored].ty).size() as i64;
            match op {
                Op::Load(_) | Op::Store(_) => match shapes[args[0]] {
                    Shape::UNIFORM => {}
                    Shape::Affine(slope) if slope.max != size => scattered += 1,
                    Shape::Varying if have_own_counts => scattered += COST_OF_GATHER,
                    _ => return false,
                },
                Op::Math(_) | Op::FDiv => return false,
                _ if op.is_division() => return false,
                _ => computed += usize::from(shapes[value] == Shape::Varying),
            }
        }
        computed <= scattered
    }
}
