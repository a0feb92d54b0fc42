//! PoCL takes every sub-group for full. It does not count a last one that is short, and its reductions then read and
//! write past their scratch array. No other driver has fewer lanes than work-items, so that is the test.
//!
//! ```text
//! y = reduce add x      =>      y = lanes < items ? sum(broadcast(x, lane) for lane < size) : reduce add x
//! ```

use crate::ir::*;
use crate::transform::arithmetic::combine;
use smallvec::smallvec;

/// Returns how many instructions it replaced.
pub fn mend(f: &mut Function) -> usize {
    let is_affected = |op: Op| match op {
        Op::BuiltIn(variable, _) => matches!(variable, BuiltIn::SubgroupSize | BuiltIn::NumSubgroups),
        Op::Group(group, Scope::Subgroup) => !matches!(group, Group::Shuffle | Group::ShuffleXor),
        _ => false,
    };
    f.rewrite(
        |_, inst| is_affected(inst.op),
        |b, value| {
            let Inst { op, ty, args, .. } = b.f[value].clone();
            let rest = uncounted_items(b);
            let zero = b.constant(Type::I32, 0);
            let is_short = b.cmp(Cmp::Slt, zero, rest);
            match op {
                Op::Group(group, _) => {
                    let by_lane = |b: &mut Builder| smallvec![lane_by_lane(b, group, args[0], rest)];
                    b.if_else(is_short, by_lane, |b| smallvec![b.op(op, ty, &args)])[0]
                }
                Op::BuiltIn(BuiltIn::SubgroupSize, _) => size(b, rest),
                _ => {
                    let count = b.built_in(BuiltIn::NumSubgroups, 0);
                    let more = b.add(count, 1);
                    b.select(is_short, more, count)
                }
            }
            .into()
        },
    )
}

/// The group's work-items less the lanes of its sub-groups.
fn uncounted_items(b: &mut Builder) -> Value {
    let [x, y, z] = [0, 1, 2].map(|axis| b.built_in(BuiltIn::WorkgroupSize, axis));
    let plane = b.mul(x, y);
    let items = b.mul(plane, z);
    let items = b.unsigned(items, Type::I32);
    let [count, width] = [BuiltIn::NumSubgroups, BuiltIn::SubgroupMaxSize].map(|it| b.built_in(it, 0));
    let lanes = b.mul(count, width);
    b.sub(items, lanes)
}

fn size(b: &mut Builder, uncounted_items: Value) -> Value {
    let [id, count, size] =
        [BuiltIn::SubgroupId, BuiltIn::NumSubgroups, BuiltIn::SubgroupSize].map(|it| b.built_in(it, 0));
    let is_counted = b.cmp(Cmp::Ult, id, count);
    b.select(is_counted, size, uncounted_items)
}

fn lane_by_lane(b: &mut Builder, group: Group, x: Value, uncounted_items: Value) -> Value {
    let (size, one) = (size(b, uncounted_items), b.constant(Type::I32, 1));
    match group {
        Group::Reduce(reduction, scan) => reduce(b, reduction, scan, x, size),
        _ => {
            let reduction = if group == Group::All { Reduction::UMin } else { Reduction::UMax };
            let number = b.select(x, one, 0);
            let result = reduce(b, reduction, Scan::Total, number, size);
            b.cmp(Cmp::Ne, result, 0)
        }
    }
}

/// Every sub-group makes as many broadcasts, since each is a barrier of the whole group.
fn reduce(b: &mut Builder, reduction: Reduction, scan: Scan, x: Value, size: Value) -> Value {
    let [own, width] = [BuiltIn::SubgroupLocalInvocationId, BuiltIn::SubgroupMaxSize].map(|it| b.built_in(it, 0));
    let end = match scan {
        Scan::Total => size,
        Scan::Inclusive => b.add(own, 1),
        Scan::Exclusive => own,
    };
    let nothing = Group::Reduce(reduction, scan).neutral(b.ty(x));
    let start = [b.constant(Type::I32, 0), b.constant(b.ty(x), nothing)];
    b.do_while(&start, |b, state| {
        let (lane, so_far) = (state[0], state[1]);
        let (exists, counts) = (b.cmp(Cmp::Ult, lane, size), b.cmp(Cmp::Ult, lane, end));
        let source = b.select(exists, lane, 0);
        let theirs = b.op(Op::Group(Group::Broadcast, Scope::Subgroup), b.ty(x), &[x, source]);
        let (both, next) = (combine(b, reduction, so_far, theirs), b.add(lane, 1));
        (b.cmp(Cmp::Ult, next, width), smallvec![next, b.select(counts, both, so_far)])
    })[1]
}
