//! The loops that run one region for all work-items.
//!
//!     for each row {
//!         for each run in the row {
//!             if it does anything {
//!                 for each whole chunk of the run { the region, with vectors }
//!                 for each work-item that is left { the region as it is }
//!     }   }   }

use super::region::Extracted;
use super::run::Run;
use super::vector::Vectorized;
use super::{Obstacle, Options, ids, rare};
use crate::ir::*;
use smallvec::smallvec;

/// A shorter run does not pay for finding it.
const SHORT_RUN: u64 = 4;

/// Tells whether it used vectors, or why it could not. Whole runs may have a version of the region of their own.
pub fn run_all(
    b: &mut Builder,
    Extracted { f, inputs }: Extracted,
    for_runs: Option<Function>,
    options: Options,
) -> Result<bool, Obstacle> {
    // A reduction's loop divides by the sizes of the axes that it leaves out, which are 1.
    let expects_ones = for_runs.is_some();
    let (mut for_runs, mut outcome) = (for_runs.unwrap_or_else(|| f.clone()), Ok(false));
    if options.optimize {
        rare::split_small_copies(&mut for_runs);
        for_runs.simplify_loops();
        outcome = rare::mark(&mut for_runs).map(|()| true);
    }
    let [width, height] = [0, 1].map(|axis| b.built_in(BuiltIn::WorkgroupSize, axis));
    let (zero, items) = (b.constant(Type::I64, 0), ids::volume(b, BuiltIn::WorkgroupSize));
    b.do_while(&[zero; 3], |b, state| {
        let row = Row { f: &f, args: [state, &inputs].concat(), width };
        if let Ok(true) = outcome {
            outcome = row.in_runs(b, &for_runs, expects_ones, options);
        } else {
            row.one_by_one(b, zero, width, 1);
        }
        let (y, z, start) = (b.add(state[0], 1), b.add(state[1], 1), b.add(state[2], width));
        let is_same_plane = b.cmp(Cmp::Ult, y, height);
        let next = smallvec![b.select(is_same_plane, y, 0), b.select(is_same_plane, state[1], z), start];
        (b.cmp(Cmp::Ult, start, items), next)
    });
    outcome
}

struct Row<'a> {
    f: &'a Function,
    /// All but the first, which is x.
    args: Vec<Value>,
    width: Value,
}

impl Row<'_> {
    fn args_at(&self, x: Value) -> Vec<Value> {
        [&[x], &self.args[..]].concat()
    }

    /// There must be at least one work-item.
    fn one_by_one(&self, b: &mut Builder, start: Value, end: Value, step: impl Operand) {
        b.for_range(start, end, step, |b, x| _ = b.inline(self.f, &self.args_at(x)));
    }

    fn in_runs(&self, b: &mut Builder, f: &Function, expects_ones: bool, options: Options) -> Result<bool, Obstacle> {
        let (zero, mut outcome) = (b.constant(Type::I64, 0), Ok(false));
        b.do_while(&[zero, zero], |b, state| {
            let (x, extra) = (state[0], state[1]);
            let rest = b.sub(self.width, x);
            let run = Run::new(b, f, &self.args_at(x), rest, expects_ones);
            let run_end = b.add(x, run.length);
            let work = |b: &mut Builder| {
                let (usual, count) = (run.without_rare_turns(f), b.select(run.turns_rare, zero, run.length));
                let mut done = zero;
                if rare::common_blocks(&usual).iter().flat_map(|it| &usual[it].insts).any(|&it| usual[it].is_needed()) {
                    outcome = Vectorized::new(usual.clone(), &run, options.target).map(|vectorized| {
                        done = match &vectorized {
                            Some(vectorized) => vectorized.run_chunks(b, &run, count),
                            None => run_as_scalars(b, usual, &run, count),
                        };
                        vectorized.is_some()
                    });
                }
                self.finish_run(b, [x, done, run.length, extra])
            };
            let next = b.if_else(run.works, work, |_| smallvec![run_end, extra]);
            (b.cmp(Cmp::Ult, next[0], self.width), next)
        });
        outcome
    }

    /// While runs are short, ever more `extra` work-items are run with each. Gives the next x and the next `extra`.
    fn finish_run(&self, b: &mut Builder, [x, done, length, extra]: [Value; 4]) -> Values {
        let (start, run_end) = (b.add(x, done), b.add(x, length));
        let has_rest = b.cmp(Cmp::Ult, done, length);
        let zero = b.constant(Type::I64, 0);
        let rest = |b: &mut Builder| {
            let is_short = b.cmp(Cmp::Ult, length, SHORT_RUN);
            let (added, doubled) = (b.select(is_short, extra, 0), b.shl(extra, 1));
            let (wanted, more) = (b.add(run_end, added), b.add(doubled, 1));
            let end = b.minimum(wanted, self.width);
            // A driver that saw the step of 1 would spend its time on vectorizing this loop too.
            let step = ids::hidden_one(b);
            self.one_by_one(b, start, end, step);
            smallvec![end, b.select(is_short, more, 0)]
        };
        b.if_else(has_rest, rest, |_| smallvec![run_end, zero])
    }
}

/// Runs the first `count` work-items of a run one by one, with the values that the run knows. Gives `count`.
fn run_as_scalars(b: &mut Builder, mut f: Function, run: &Run, count: Value) -> Value {
    let known: Vec<Value> = f.insts().map(|it| it.0).filter(|&value| run.known[value].is_some()).collect();
    f.retain_insts(|value| run.known[value].is_none());
    f[Function::ENTRY].params.extend(known);
    let (zero, has_any) = (b.constant(Type::I64, 0), b.cmp(Cmp::Ne, count, 0));
    b.if_then(has_any, |b| {
        b.for_range(zero, count, 1, |b, distance| {
            let args: Values = f.params().iter().filter_map(|&it| Some(run.known[it]?.at(b, distance))).collect();
            b.inline(&f, &args);
        });
    });
    count
}
