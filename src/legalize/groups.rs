//! Removes the group operations and operand types that drivers lack. What is left is a plain or xor shuffle
//! of an integer, a vote, a ballot, and a reduction of at least 32 bits.
//!
//! ```text
//! y = shuffle_down double x, d      =>      y = bitcast (shuffle (bitcast x to i64), lane + d) to double
//! y = broadcast i32 x, from         =>      y = reduce add (lane == from ? x : 0)
//! y = non-uniform any x             =>      y = ballot(x) != 0
//! ```

use crate::ir::*;
use crate::report::Report;
use crate::target::{Features, Target};
use crate::transform::arithmetic::combine;
use smallvec::smallvec;

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    for f in &mut module.functions {
        let count = f.rewrite(
            |_, inst| matches!(inst.op, Op::Group(..) | Op::BuiltIn(BuiltIn::NumEnqueuedSubgroups, _)),
            |b, value| match b.f[value].op {
                Op::Group(Group::ReduceActive(reduction, scan), _) => {
                    reduce_active(b, reduction, scan, b.f[value].args[0], target).into()
                }
                Op::Group(..) => lower(b, value, target),
                _ => enqueued_sub_groups(b).into(),
            },
        );
        report.changed("group operations rewritten", count);
    }
}

fn lower(b: &mut Builder, value: Value, target: &Target) -> Rewrite {
    let Inst { op: op @ Op::Group(group, scope), ty, args, .. } = b.f[value].clone() else { return Rewrite::Keep };
    let own_lane = |b: &mut Builder| match scope {
        Scope::Subgroup => query(b, BuiltIn::SubgroupLocalInvocationId),
        _ => {
            let id = b.op(Op::BuiltIn(BuiltIn::LocalInvocationId, 0), Type::I64, &[]);
            b.unsigned(id, Type::I32)
        }
    };
    let (group, lane) = match group {
        Group::Reduce(..) if ty.bits() < 32 => return widen_reduction(b, op, args[0]).into(),
        Group::All | Group::Any | Group::Ballot(_) | Group::Reduce(..) => return Rewrite::Keep,
        Group::ShuffleUp | Group::ShuffleDown => {
            let lane = own_lane(b);
            (Group::Shuffle, b.binary(if group == Group::ShuffleUp { Op::Sub } else { Op::Add }, lane, args[1]))
        }
        Group::Broadcast if scope == Scope::Subgroup && target.surely_has_shuffles() => (Group::Shuffle, args[1]),
        _ => (group, args[1]),
    };
    let word = exchanged_word(ty, target);
    let exchange = |b: &mut Builder, part: Value| {
        if group != Group::Broadcast {
            return b.op(Op::Group(group, scope), word, &[part, lane]);
        }
        // As a sum, it does not need failed work-items to agree on the lane.
        let own = own_lane(b);
        let sends = b.cmp(Cmp::Eq, own, lane);
        let share = b.select(sends, part, 0);
        b.op(Op::Group(Group::Reduce(Reduction::IAdd, Scan::Total), scope), word, &[share])
    };
    word_by_word(b, args[0], word, exchange).into()
}

fn exchanged_word(ty: Type, target: &Target) -> Type {
    if ty.bits() <= 32 || target.needs_ptx_library() { Type::I32 } else { Type::I64 }
}

/// PoCL always answers 1. Only a group at the edge of the range, which PoCL does not have, needs to ask.
fn enqueued_sub_groups(b: &mut Builder) -> Value {
    let mut is_whole = b.bool(true);
    for axis in 0..3 {
        let [size, enqueued] = [BuiltIn::WorkgroupSize, BuiltIn::EnqueuedWorkgroupSize]
            .map(|variable| b.op(Op::BuiltIn(variable, axis), Type::I64, &[]));
        let same = b.cmp(Cmp::Eq, size, enqueued);
        is_whole = b.and(is_whole, same);
    }
    let [count, enqueued] = [BuiltIn::NumSubgroups, BuiltIn::NumEnqueuedSubgroups].map(|it| query(b, it));
    b.select(is_whole, count, enqueued)
}

fn query(b: &mut Builder, variable: BuiltIn) -> Value {
    b.op(Op::BuiltIn(variable, 0), Type::I32, &[])
}

fn ballot(b: &mut Builder, holds: Value) -> [Value; 4] {
    [0, 1, 2, 3].map(|word| b.op(Op::Group(Group::Ballot(word), Scope::Subgroup), Type::I32, &[holds]))
}

/// On a device that has non-uniform votes or reductions, all of a sub-group's are written as such.
/// Otherwise only a ballot and a shuffle may leave lanes out.
fn reduce_active(b: &mut Builder, reduction: Reduction, scan: Scan, x: Value, target: &Target) -> Value {
    let (ty, wants_all) = (b.ty(x), reduction == Reduction::UMin);
    let op = Op::Group(Group::Reduce(reduction, scan), Scope::Subgroup);
    match ty {
        Type::BOOL if target.has(Features::SUBGROUP_NON_UNIFORM_VOTE) => {
            b.op(Op::Group(if wants_all { Group::All } else { Group::Any }, Scope::Subgroup), ty, &[x])
        }
        Type::BOOL => {
            let counted = if wants_all { b.not(x) } else { x };
            let [first, rest @ ..] = ballot(b, counted);
            let lanes = rest.into_iter().fold(first, |lanes, word| b.or(lanes, word));
            b.cmp(if wants_all { Cmp::Eq } else { Cmp::Ne }, lanes, 0)
        }
        _ if !target.has(Features::SUBGROUP_NON_UNIFORM_ARITHMETIC) => {
            reduce_lane_by_lane(b, reduction, scan, x, exchanged_word(ty, target))
        }
        _ if ty.bits() < 32 => widen_reduction(b, op, x),
        _ => b.op(op, ty, &[x]),
    }
}

/// The loop visits every lane, so that all sub-groups go round it equally often.
fn reduce_lane_by_lane(b: &mut Builder, reduction: Reduction, scan: Scan, x: Value, word: Type) -> Value {
    let (ty, yes) = (b.ty(x), b.bool(true));
    let active = ballot(b, yes);
    let (own, size) = (query(b, BuiltIn::SubgroupLocalInvocationId), query(b, BuiltIn::SubgroupMaxSize));
    let start = [b.constant(Type::I32, 0), b.constant(ty, Group::Reduce(reduction, scan).neutral(ty))];
    b.do_while(&start, |b, state| {
        let (lane, total) = (state[0], state[1]);
        let mask = (1..4).fold(active[0], |mask, index| {
            let is_below = b.cmp(Cmp::Ult, lane, 32 * index as u64);
            b.select(is_below, mask, active[index])
        });
        let position = b.and(lane, 31);
        let bit = b.lshr(mask, position);
        let is_active = b.unsigned(bit, Type::BOOL);
        let is_in_reach = match scan {
            Scan::Total => yes,
            Scan::Inclusive => b.cmp(Cmp::Ule, lane, own),
            Scan::Exclusive => b.cmp(Cmp::Ult, lane, own),
        };
        let shuffle = |b: &mut Builder, part| b.op(Op::Group(Group::Shuffle, Scope::Subgroup), word, &[part, lane]);
        let theirs = word_by_word(b, x, word, shuffle);
        let (counts, more, next) =
            (b.and(is_active, is_in_reach), combine(b, reduction, total, theirs), b.add(lane, 1));
        (b.cmp(Cmp::Ult, next, size), smallvec![next, b.select(counts, more, total)])
    })[1]
}

/// Applies `exchange` to each word of a value's bits.
pub fn word_by_word(b: &mut Builder, x: Value, word: Type, exchange: impl Fn(&mut Builder, Value) -> Value) -> Value {
    let (ty, bits) = (b.ty(x), b.bits_of(x));
    let mut result = b.constant(ty.as_int(), 0);
    for start in (0..u64::from(ty.bits())).step_by(word.bits() as usize) {
        let part = b.lshr(bits, start);
        let part = b.unsigned(part, word);
        let part = exchange(b, part);
        let part = b.unsigned(part, ty.as_int());
        let part = b.shl(part, start);
        result = b.or(result, part);
    }
    b.reinterpret(result, ty)
}

fn widen_reduction(b: &mut Builder, op: Op, x: Value) -> Value {
    let ty = b.ty(x);
    if ty.is_float() {
        let wide = b.op(Op::FloatCast, Type::Float, &[x]);
        let result = b.op(op, Type::Float, &[wide]);
        return b.op(Op::FloatCast, ty, &[result]);
    }
    // In the top bits, the order is the same and an empty scan gives the right neutral value.
    let (wide, spare) = (b.unsigned(x, Type::I32), u64::from(32 - ty.bits()));
    let top = b.shl(wide, spare);
    let result = b.op(op, Type::I32, &[top]);
    let result = b.lshr(result, spare);
    b.unsigned(result, ty)
}
