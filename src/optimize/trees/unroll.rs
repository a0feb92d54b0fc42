//! Puts the copies of a tree's rounds before its loop.

use super::{Plan, Round};
use crate::ir::*;
use crate::target::WARP;
use crate::transform::speculate::{Copies, rebuild};

/// `known` maps each query of the group's size to `size`. Returns each value of the loop with each of its copies.
pub fn run(f: &mut Function, plan: &Plan, size: u64, mut known: Copies) -> Vec<(Value, Value)> {
    let (mut b, header) = (f.at(plan.preheader), plan.body[0]);
    let fixed = plan.by_size.iter().map(|&it| (it, rebuild(&mut b, it, &mut known, |_| false))).collect();
    let mut rounds = Rounds { plan, fixed, copies: Vec::new() };

    let (entry, likely) = (b.f[plan.preheader].exit.edges[0].clone(), b.f.add_block(&[]));
    let is_likely = is_one_row_of(&mut b, size);
    let first: Values = entry.args.iter().map(|&arg| rounds.fix(arg)).collect();
    b.branch(is_likely, likely, entry);
    b.enter(likely);
    let state = rounds.add(&mut b, first, &plan.together, Some(Scope::Workgroup));

    let (first_warp, others) = (b.f.add_block(&[]), b.f.add_block(&[]));
    let item = b.built_in(BuiltIn::LocalInvocationId, 0);
    let is_in_first = b.cmp(Cmp::Ult, item, WARP);
    b.branch(is_in_first, first_warp, others);
    let parts = [(first_warp, &plan.first_warp, Some(Scope::Subgroup)), (others, &plan.other_warps, None)];
    for (block, late, who_meets) in parts {
        b.enter(block);
        let last = rounds.add(&mut b, state.clone(), late, who_meets);
        // The last round leaves by the loop's own exit, so nothing gets here.
        b.jump(header, &last);
    }
    rounds.copies
}

/// With more rows, the ids below 32 are in several warps.
fn is_one_row_of(b: &mut Builder, size: u64) -> Value {
    let [width, height, depth] = [0, 1, 2].map(|axis| b.built_in(BuiltIn::WorkgroupSize, axis));
    let rows = b.or(height, depth);
    let (is_as_wide, is_one_row) = (b.cmp(Cmp::Eq, width, size), b.cmp(Cmp::Eq, rows, 1));
    b.and(is_as_wide, is_one_row)
}

struct Rounds<'a> {
    plan: &'a Plan,
    /// What the values that follow from the group's size come to.
    fixed: Copies,
    copies: Vec<(Value, Value)>,
}

impl Rounds<'_> {
    fn fix(&self, value: Value) -> Value {
        self.fixed.get(&value).copied().unwrap_or(value)
    }

    /// Appends copies of the loop's body. `state` and the result are arguments for its header.
    fn add(&mut self, b: &mut Builder, mut state: Values, rounds: &[Round], who_meets: Option<Scope>) -> Values {
        let header = self.plan.body[0];
        for decided in rounds {
            let copied = b.f.copy_blocks(&self.plan.body);
            for block in &self.plan.body {
                b.f.update_uses(copied.blocks[block], |_, value| self.fix(value));
                narrow_barriers(b.f, copied.blocks[block], who_meets);
            }
            let after = b.f.add_block(&b.f.types(&state));
            b.f.redirect(copied.blocks[&self.plan.latch], copied.blocks[&header], after);
            for (block, way) in decided {
                let exit = &mut b.f[copied.blocks[block]].exit;
                *exit = Exit::jump(exit.edges.remove(*way));
            }
            b.jump(copied.blocks[&header], &state);
            state = b.enter(after);
            self.copies.extend(copied.pairs());
        }
        state
    }
}

fn narrow_barriers(f: &mut Function, block: Block, who_meets: Option<Scope>) {
    for value in f[block].insts.clone() {
        match (f[value].op, who_meets) {
            (Op::Barrier(_, _, semantics), Some(warp @ Scope::Subgroup)) => {
                f[value].op = Op::Barrier(warp, warp, semantics)
            }
            (Op::Barrier(..), None) => f[block].insts.retain(|&it| it != value),
            _ => {}
        }
    }
}
