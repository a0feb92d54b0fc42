//! Runs a region for a *chunk* of neighbouring work-items at once, each in a lane of a vector. Every work-item keeps
//! the order of its own operations, so results keep their bits.
//!
//! [`plan`] decides which values need vectors and which blocks need masks, and [`gain`] whether that pays. [`control`]
//! writes the blocks, [`widen`] the arithmetic and [`access`] the loads and stores.

mod access;
mod control;
mod gain;
mod plan;
mod widen;

use super::Obstacle;
use super::affine::Affine;
use super::rare::common_blocks;
use super::run::Run;
use super::storage::variable_stride;
use crate::ir::*;
use crate::target::Target;
pub use control::store_booleans_as_bytes;
use plan::Plan;

const LANES: u8 = 8;
const WIDE_LANES: u8 = 16;
/// Limits on what is copied, for the driver's build time and for the stack.
const MAX_INSTRUCTIONS: usize = 3000;
const MAX_RARE_WAYS: usize = 16;
const MAX_VARIABLE_BYTES: u64 = 4096;

pub struct Vectorized<'a> {
    /// The region, without the edges that a run has ruled out.
    f: Function,
    plan: Plan,
    target: &'a Target,
}

/// A value of all work-items of a chunk.
#[derive(Clone, Copy)]
enum Wide {
    Affine(Affine),
    /// A vector. Pointers are integers in it.
    Lanes(Value),
}

/// The state of writing one chunk.
struct Chunk<'a, 'f> {
    b: &'a mut Builder<'f>,
    f: &'a Function,
    plan: &'a Plan,
    run: &'a Run,
    target: &'a Target,
    lanes: u8,
    /// How many work-items of the run come before the chunk.
    distance: Value,
    values: SecondaryMap<Value, Option<Wide>>,
    /// Where the lanes outside the mask load and store.
    spare: Value,
    /// The lanes that are in the current block, unless all are.
    mask: Option<Value>,
}

impl<'a> Vectorized<'a> {
    /// `None` if vectors would gain nothing.
    pub fn new(mut f: Function, run: &Run, target: &'a Target) -> Result<Option<Self>, Obstacle> {
        let common = common_blocks(&f);
        let insts = || common.iter().flat_map(|block| &f[block].insts).map(|&value| &f[value]);
        let rare = walk::set_of(common.iter().flat_map(|block| f.successors(block)).filter(|&to| f[to].is_rare));
        if insts().count() > MAX_INSTRUCTIONS || rare.iter().count() > MAX_RARE_WAYS {
            return Err(Obstacle("no vectors, because the code is too long", Loc::default()));
        }
        let mut variables = insts().filter(|inst| matches!(inst.op, Op::Alloca { .. }));
        if let Some(large) = variables.find(|inst| variable_stride(inst.op) > MAX_VARIABLE_BYTES) {
            return Err(Obstacle("no vectors, because of a large private array", large.loc));
        }
        let is_saved = |value: &Value| f[*value].op.is_division() && run.known[*value].is_some();
        let saves_divisions = f[Function::ENTRY].insts.iter().any(is_saved);
        f.simplify_loops();
        f.close_loops();
        let plan = Plan::new(&f, run);
        Ok(Some(Self { f, plan, target }).filter(|it| saves_divisions || !it.only_moves_lanes()))
    }

    /// Runs the whole chunks among the first `count` work-items of a run. Gives how many work-items that was.
    pub fn run_chunks(&self, b: &mut Builder, run: &Run, count: Value) -> Value {
        let spare = b.alloca(Type::I64, 1, Align::of(Type::I64));
        let widths = if self.computes_much() { &[WIDE_LANES, LANES][..] } else { &[LANES] };
        widths.iter().fold(b.constant(Type::I64, 0), |done, &lanes| {
            let whole = b.and(count, u64::from(lanes).wrapping_neg());
            let has_chunks = b.cmp(Cmp::Ne, whole, done);
            b.if_then(has_chunks, |b| {
                b.for_range(done, whole, u64::from(lanes), |b, distance| {
                    let (f, plan, target, values) = (&self.f, &self.plan, self.target, SecondaryMap::new());
                    Chunk { b, f, plan, run, target, lanes, distance, values, spare, mask: None }.write();
                });
            });
            whole
        })
    }
}

impl Chunk<'_, '_> {
    fn wide(&mut self, value: Value) -> Wide {
        match (self.run.known[value], self.values[value]) {
            (Some(of_run), _) => Wide::Affine(Affine { first: of_run.at(self.b, self.distance), ..of_run }),
            (None, Some(wide)) => wide,
            (None, None) => {
                let constant = self.b.f.copy_constant(self.f, value);
                Wide::Affine(Affine::uniform(self.b, constant))
            }
        }
    }

    /// A value that the plan has found to be affine.
    fn affine(&mut self, value: Value) -> Affine {
        let Wide::Affine(affine) = self.wide(value) else { unreachable!("the plan knows the shapes") };
        affine
    }

    fn vector(&mut self, value: Value) -> Value {
        let wide = self.wide(value);
        wide.vector(self.b, self.lanes)
    }
}

impl Wide {
    fn vector(self, b: &mut Builder, lanes: u8) -> Value {
        match self {
            Self::Lanes(vector) => vector,
            Self::Affine(Affine { mut first, step, .. }) => {
                if b.ty(first).is_ptr() {
                    first = b.bits_of(first);
                }
                let firsts = b.splat(first, lanes);
                if b.f.bits(step) == Some(0) {
                    return firsts;
                }
                let (numbers, steps) = (lane_numbers(b, b.ty(step), lanes), b.splat(step, lanes));
                let growth = b.mul(numbers, steps);
                b.add(firsts, growth)
            }
        }
    }

    fn lane(self, b: &mut Builder, ty: Type, lane: Value) -> Value {
        match self {
            Self::Affine(affine) => affine.at(b, lane),
            Self::Lanes(vector) => {
                let bits = b.lane(vector, lane);
                b.reinterpret(bits, ty)
            }
        }
    }
}

/// 0, 1, 2, ...
fn lane_numbers(b: &mut Builder, ty: Type, lanes: u8) -> Value {
    let zeros = b.constant(ty.times(lanes), 0);
    (1..u64::from(lanes)).fold(zeros, |numbers, lane| {
        let number = b.constant(ty, lane);
        b.with_lane(numbers, lane, number)
    })
}

/// A loop over the lanes.
fn each_lane(b: &mut Builder, lanes: u8, body: impl FnOnce(&mut Builder, Value)) {
    let [start, end] = [0, lanes].map(|lane| b.constant(Type::I64, lane.into()));
    b.for_range(start, end, 1, body);
}
