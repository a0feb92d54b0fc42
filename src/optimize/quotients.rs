//! Divides ids in 32 bits. Julia makes Cartesian indices of linear ones by 64-bit divisions, each of which is some
//! 700 bytes more code on an Intel GPU.
//!
//!     group_id / n      →      sign(n) * (u32(group_id) / u32(min(abs(n), 2^32 - 1)))

use crate::analysis::range::at_most;
use crate::ir::*;

const LARGEST_DIVISOR: u64 = u32::MAX as u64;
const MAX_DEPTH: usize = 8;

/// The device must count its groups in 32 bits. Returns how many divisions it changed.
pub fn run(f: &mut Function) -> usize {
    // A driver multiplies for a constant divisor.
    let is_wide =
        |f: &Function, inst: &Inst| inst.op.is_division() && inst.ty == Type::I64 && f.bits(inst.args[1]).is_none();
    let divisions = f.find(Op::is_division).filter(|(_, inst)| is_wide(f, inst));
    let narrow = walk::set_of(divisions.filter(|(_, inst)| fits(f, inst, MAX_DEPTH)).map(|(value, _)| value));
    f.rewrite(is_wide, |b, value| if narrow.contains(value) { divide(b, value).into() } else { Rewrite::Keep })
}

fn is_signed(division: Op) -> bool {
    matches!(division, Op::SDiv | Op::SRem)
}

/// Whether the dividend of a division is less than [`LARGEST_DIVISOR`] in magnitude. Then so is its result.
fn fits(f: &Function, division: &Inst, depth: usize) -> bool {
    let dividend = &f[division.args[0]];
    // A signed result may be negative, which an unsigned division reads as a large number.
    let is_result = dividend.op.is_division() && (is_signed(division.op) || !is_signed(dividend.op));
    matches!(dividend.op, Op::BuiltIn(BuiltIn::WorkgroupId, _))
        || at_most(f, division.args[0]).is_some_and(|bound| bound < LARGEST_DIVISOR)
        || (is_result && depth > 0 && fits(f, dividend, depth - 1))
}

fn divide(b: &mut Builder, value: Value) -> Value {
    let Inst { op, args, .. } = b.f[value].clone();
    let negate_if = |b: &mut Builder, condition: Value, x: Value| {
        let negated = b.neg(x);
        b.select(condition, negated, x)
    };
    let [(dividend_is_negative, dividend), (divisor_is_negative, divisor)] = [args[0], args[1]].map(|x| {
        let is_negative = if is_signed(op) { b.is_negative(x) } else { b.bool(false) };
        (is_negative, negate_if(b, is_negative, x))
    });
    let largest = b.constant(Type::I64, LARGEST_DIVISOR);
    let divisor = b.minimum(divisor, largest);
    let [dividend, divisor] = [dividend, divisor].map(|x| b.unsigned(x, Type::I32));
    let (narrow, is_negative) = match op {
        Op::SDiv | Op::UDiv => (Op::UDiv, b.xor(dividend_is_negative, divisor_is_negative)),
        _ => (Op::URem, dividend_is_negative),
    };
    let magnitude = b.binary(narrow, dividend, divisor);
    let magnitude = b.unsigned(magnitude, Type::I64);
    negate_if(b, is_negative, magnitude)
}
