//! Removes the group operations and operand types that drivers lack. What is left is a plain or xor shuffle
//! of an integer, a vote, a ballot, and a reduction of at least 32 bits.

use crate::ir::*;
use crate::report::Report;
use crate::target::Target;

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    for f in &mut module.functions {
        let count = f.rewrite(|_, inst| matches!(inst.op, Op::Group(..)), |b, value| lower(b, value, target));
        report.changed("group operations rewritten", count);
    }
}

fn lower(b: &mut Builder, value: Value, target: &Target) -> Rewrite {
    let Inst { op: op @ Op::Group(group, scope), ty, args, .. } = b.f[value].clone() else { return Rewrite::Keep };
    let own_lane = |b: &mut Builder| match scope {
        Scope::Subgroup => b.op(Op::BuiltIn(BuiltIn::SubgroupLocalInvocationId, 0), Type::I32, &[]),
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
        Group::Broadcast if scope == Scope::Subgroup && target.has_non_uniform_groups() => (Group::Shuffle, args[1]),
        _ => (group, args[1]),
    };
    let word = if ty.bits() <= 32 || target.needs_ptx_library() { Type::I32 } else { Type::I64 };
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
