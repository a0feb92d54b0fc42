//! The sub-group operations that Intel's CPU runtime gets wrong.
//!
//! ```text
//! y = exclusive add x      =>      y = lane == 0 ? 0 : exclusive add x
//! y = ballot x             =>      y = reduce add (x ? 1 << lane : 0)
//! y = shuffle x, from      =>      y = shuffle x, (from | local id >> 32)
//! switch x { 1, 2: A }     =>      if x == (1 | group size >> 32) || x == (2 | group size >> 32) { A }
//! ```

use super::{disguised, varying_zero};
use crate::ir::*;
use crate::report::Report;
use crate::transform::arithmetic::ballot_bit;

pub fn mend(f: &mut Function, report: &mut Report) {
    report.changed("exclusive scans started by hand", start_exclusive_scans(f));
    report.changed("ballots turned into sums", add_up_ballots(f));
    report.changed("shuffled lanes made to vary", vary_shuffled_lanes(f));
    report.changed("switches turned into branches", split_switches(f));
}

/// In a kernel that it does not vectorize, the first lane gets its own operand.
fn start_exclusive_scans(f: &mut Function) -> usize {
    f.rewrite(
        |_, inst| matches!(inst.op, Op::Group(Group::Reduce(_, Scan::Exclusive), Scope::Subgroup)),
        |b, scan| {
            let Inst { op: op @ Op::Group(group, _), ty, args, .. } = b.f[scan].clone() else { return Rewrite::Keep };
            let (result, lane) = (b.op(op, ty, &args), b.built_in(BuiltIn::SubgroupLocalInvocationId, 0));
            let follows_another = b.cmp(Cmp::Ne, lane, 0);
            b.select(follows_another, result, group.neutral(ty)).into()
        },
    )
}

/// Its compiler aborts on a ballot in a kernel that it does not vectorize. After the `barriers` pass all lanes reach
/// each one, so a sum will do.
fn add_up_ballots(f: &mut Function) -> usize {
    f.rewrite(
        |_, inst| matches!(inst.op, Op::Group(Group::Ballot(_), _)),
        |b, ballot| {
            let Op::Group(Group::Ballot(word), scope) = b.f[ballot].op else { return Rewrite::Keep };
            let lane = b.built_in(BuiltIn::SubgroupLocalInvocationId, 0);
            let bit = ballot_bit(b, word, b.f[ballot].args[0], lane);
            b.op(Op::Group(Group::Reduce(Reduction::IAdd, Scan::Total), scope), Type::I32, &[bit]).into()
        },
    )
}

/// It can also abort on a shuffle from a lane that it sees to be the same for all.
fn vary_shuffled_lanes(f: &mut Function) -> usize {
    f.rewrite(
        |_, inst| matches!(inst.op, Op::Group(Group::Shuffle, _)),
        |b, shuffle| {
            let (Inst { op, ty, args, .. }, zero) = (b.f[shuffle].clone(), varying_zero(b));
            let zero = b.unsigned(zero, Type::I32);
            let lane = b.or(args[1], zero);
            b.op(op, ty, &[args[0], lane]).into()
        },
    )
}

/// A switch can stop its vectorizer, and each work-item is then a sub-group, whatever size the kernel requires.
/// Of comparisons with constants, its optimizer would make a switch again.
fn split_switches(f: &mut Function) -> usize {
    let switches: Vec<Block> = f.block_ids().filter(|&block| f[block].exit.kind == ExitKind::Switch).collect();
    for &block in &switches {
        let Exit { args, edges, loc, .. } = std::mem::take(&mut f[block].exit);
        let mut b = Builder { loc, ..f.at(block) };
        for (&case, edge) in args.iter().zip(&edges).skip(1) {
            let (case, next) = (disguised(&mut b, case), b.f.add_block(&[]));
            let is_taken = b.cmp(Cmp::Eq, args[0], case);
            b.branch(is_taken, edge.clone(), next);
            b.enter(next);
        }
        b.jump(edges[0].to, &edges[0].args);
    }
    switches.len()
}
