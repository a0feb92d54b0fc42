//! Floating-point intrinsics whose OpenCL look-alikes mean something else.

use crate::ir::{FloatCmp::*, *};
use smallvec::smallvec;

pub fn to_int_saturating(b: &mut Builder, x: Value, ty: Type, signed: bool) -> Value {
    let from = b.ty(x);
    let magnitude_bits = ty.bits() - u32::from(signed);
    let limit = from.power_of_two(magnitude_bits.into());
    let upper = b.constant(from, limit);
    let lower = b.constant(from, if signed { limit | from.sign_bit() } else { 0 });
    let (too_high, too_low, is_nan) = (b.fcmp(Ole, upper, x), b.fcmp(Ole, x, lower), b.fcmp(Uno, x, x));
    let (zero, highest) = (b.constant(ty, 0), b.low_ones(ty, magnitude_bits));
    let lowest = if signed { b.sign_bit(ty) } else { zero };
    let converted = b.op(if signed { Op::FloatToSInt } else { Op::FloatToUInt }, ty, &[x]);
    [(too_high, highest), (too_low, lowest), (is_nan, zero)]
        .into_iter()
        .fold(converted, |rest, (when, then)| b.select(when, then, rest))
}

/// By repeated squaring, as the host does it. OpenCL's `pown` does not build on every driver.
pub fn integer_power(b: &mut Builder, x: Value, exponent: Value) -> Value {
    let ty = b.ty(x);
    let wide = if ty.bits() == 16 { Type::Float } else { ty };
    let (one, x) = (b.constant(wide, wide.power_of_two(0)), b.op(Op::FloatCast, wide, &[x]));
    let (count, negative) = super::magnitude(b, exponent);
    let step = |b: &mut Builder, state: &[Value]| -> (Value, Values) {
        let [power, square, count] = *state else { unreachable!("the state has three values") };
        let (odd, product) = (b.unsigned(count, Type::BOOL), b.binary(Op::FMul, power, square));
        let rest = b.lshr(count, 1);
        (b.cmp(Cmp::Ne, rest, 0), smallvec![b.select(odd, product, power), b.binary(Op::FMul, square, square), rest])
    };
    let mut state: Values = smallvec![one, x, count];
    while matches!(b.f[state[2]].op, Op::Const(1..)) && b.ty(count).bits() > 1 {
        state = step(b, &state).1;
    }
    if b.f[state[2]].op != Op::Const(0) {
        state = b.do_while(&state, step);
    }
    let inverse = b.binary(Op::FDiv, one, state[0]);
    let power = b.select(negative, inverse, state[0]);
    b.op(Op::FloatCast, ty, &[power])
}

/// `ldexp` for an exponent of any width.
pub fn scale(b: &mut Builder, x: Value, exponent: Value) -> Value {
    // Enough to take any number to zero or infinity, and small enough for a driver's own arithmetic.
    let limit = 2 * b.ty(x).exponent_bias() + 64;
    let exponent = b.resize(exponent, Type::int(b.ty(exponent).bits().max(32)), true);
    let highest = b.constant(b.ty(exponent), limit);
    let lowest = b.neg(highest);
    let (too_low, too_high) = (b.cmp(Cmp::Slt, exponent, lowest), b.cmp(Cmp::Slt, highest, exponent));
    let exponent = b.select(too_low, lowest, exponent);
    let exponent = b.select(too_high, highest, exponent);
    let exponent = b.unsigned(exponent, Type::I32);
    b.math(Math::ldexp, &[x, exponent])
}

pub fn is_class(b: &mut Builder, x: Value, classes: u16) -> Value {
    let ty = b.ty(x);
    let (infinity, normal, sign) = (ty.infinity(), 1 << ty.fraction_bits(), ty.sign_bit());
    let bits = b.bits_of(x);
    let magnitude = b.and(bits, sign - 1);
    // Each class is a range of bit patterns. They stand in the order of LLVM's mask.
    let positive = [(0, 1), (1, normal), (normal, infinity), (infinity, infinity + 1)];
    let nans = [(magnitude, infinity + 1, infinity + normal / 2), (magnitude, infinity + normal / 2, sign)];
    let negative = positive.iter().rev().map(|&(start, end)| (bits, sign + start, sign + end));
    let ranges = nans.into_iter().chain(negative).chain(positive.map(|(start, end)| (bits, start, end)));
    let none = b.bool(false);
    ranges.enumerate().filter(|(class, _)| classes >> class & 1 == 1).fold(none, |found, (_, (value, start, end))| {
        let distance = b.sub(value, start);
        let inside = b.cmp(Cmp::Ult, distance, end - start);
        b.or(found, inside)
    })
}

/// Fuses the pairs that LLVM's flags allow, since the driver is told to fuse none.
pub fn fuse(f: &mut Function) -> usize {
    let may_fuse = |inst: &Inst| inst.flags.contains(Flags::CONTRACT) && inst.ty.bits() > 16;
    let is_sum = |inst: &Inst| may_fuse(inst) && matches!(inst.op, Op::FAdd | Op::FSub);
    if !f.may_hold(is_sum) {
        return 0;
    }
    let mut uses = SecondaryMap::<Value, u32>::new();
    f.for_each_use(|value| uses[value] += 1);
    f.rewrite(
        |_, inst| is_sum(inst),
        |b, sum| {
            let Inst { op, ty, args, .. } = b.f[sum].clone();
            let is_product = |&arg: &Value| b.f[arg].op == Op::FMul && may_fuse(&b.f[arg]) && uses[arg] == 1;
            let Some(side) = args.iter().position(is_product) else { return Rewrite::Keep };
            let mut operands = [b.f[args[side]].args[0], b.f[args[side]].args[1], args[1 - side]];
            if op == Op::FSub {
                let negated = if side == 0 { 2 } else { 0 };
                operands[negated] = b.op(Op::FNeg, ty, &[operands[negated]]);
            }
            b.math(Math::fma, &operands).into()
        },
    )
}

/// The minimum or maximum that keeps a NaN. Of two zeros it chooses `x`, and then merges the sign of `y` in.
pub fn extreme_by_choice(b: &mut Builder, wants_least: bool, x: Value, y: Value) -> Value {
    let x_suits = if wants_least { b.fcmp(Ule, x, y) } else { b.fcmp(Ule, y, x) };
    // If `y` is a NaN then `x` suits, so `xor` does for `and not`, of which the driver would make two choices.
    let y_is_nan = b.fcmp(Uno, y, y);
    let takes_x = b.xor(x_suits, y_is_nan);
    let chosen = b.select(takes_x, x, y);
    let [bits, y_bits] = [chosen, y].map(|it| b.bits_of(it));
    let sign = b.ty(bits).sign_bit();
    let bits = if wants_least {
        // Julia's `NaN` stays positive: of all bits without a sign, only zero gets one when 1 is subtracted.
        let (y_sign, below) = (b.and(y_bits, sign), b.sub(bits, 1));
        let missing = b.and(y_sign, below);
        b.or(bits, missing)
    } else {
        let kept = b.or(y_bits, !sign);
        b.and(bits, kept)
    };
    b.reinterpret(bits, b.ty(x))
}
