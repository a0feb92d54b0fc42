//! Removes BFloat16, and Float16 on a target without it: they are kept as 16 bits and computed in Float32.
//!
//! ```text
//! z = fadd half x, y      =>      z = narrow(fadd float widen(x), widen(y))
//! ```
//!
//! Float32 has more than twice their precision, so rounding its sum or product again is right. OpenCL lets its quotient
//! and root be 3 ulp off, so those are corrected first. A device's own Float16 quotient and root may be off too.

use super::helpers::Helpers;
use super::intrinsics::{bits, magnitude, signs};
use crate::ir::*;
use crate::report::Report;
use crate::target::{Features, Target};

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    let has_half = target.has(Features::FP16);
    let is_soft = move |ty: Type| ty == Type::BFloat || (ty == Type::Half && !has_half);
    let mut helpers = Helpers::new(module);
    for f in &mut module.functions {
        if !f.may_hold(|inst| matches!(inst.ty, Type::Half | Type::BFloat)) && !f.returns.iter().any(|&ty| is_soft(ty))
        {
            continue;
        }
        let count = f.rewrite(
            |f, inst| {
                // Drivers narrow Float64 to their own Float16 through Float32, which rounds twice.
                let narrows_twice =
                    (inst.op, inst.ty) == (Op::FloatCast, Type::Half) && f[inst.args[0]].ty == Type::Double;
                computes(inst.op)
                    && (narrows_twice || is_soft(inst.ty) || inst.args.iter().any(|&arg| is_soft(f[arg].ty)))
            },
            |b, value| lower(b, &mut helpers, value).into(),
        );
        report.changed("16-bit float operations widened", count + round_native_halves(f));
        [Type::Half, Type::BFloat].into_iter().filter(|&ty| is_soft(ty)).for_each(|ty| f.retype(ty, Type::I16));
    }
    helpers.flush(module);
}

fn round_native_halves(f: &mut Function) -> usize {
    let may_be_off = |inst: &Inst| inst.ty == Type::Half && matches!(inst.op, Op::FDiv | Op::Math(Math::sqrt));
    f.rewrite(
        |_, inst| may_be_off(inst) && !inst.flags.contains(Flags::FAST),
        |b, value| {
            let Inst { op, args, .. } = b.f[value].clone();
            let wide: Values = args.iter().map(|&arg| b.op(Op::FloatCast, Type::Float, &[arg])).collect();
            let result = quotient_or_root(b, op, &wide, Type::Half);
            b.op(Op::FloatCast, Type::Half, &[result]).into()
        },
    )
}

/// Whether an operation reads its operands as numbers, and does not just move them.
fn computes(op: Op) -> bool {
    use Op::*;
    matches!(op, FAdd | FSub | FMul | FDiv | FNeg | FCmp(_) | Math(_))
        || matches!(op, FloatCast | FloatToUInt | FloatToSInt | UIntToFloat | SIntToFloat)
}

fn name(ty: Type) -> String {
    format!("{ty:?}").to_lowercase()
}

fn lower(b: &mut Builder, helpers: &mut Helpers, value: Value) -> Value {
    let Inst { op, ty, args, .. } = b.f[value].clone();
    let is_short = |ty: Type| ty.is_float() && ty.bits() == 16;
    if signs::only_touches_sign(op) {
        let mask = b.sign_bit(Type::I16);
        let bits = signs::on_bits(b, op, &args, mask);
        return b.reinterpret(bits, ty);
    }
    let mut widened = |arg: Value| match b.ty(arg) {
        from if is_short(from) => {
            let bits = b.bits_of(arg);
            let is_short_code = from == Type::BFloat || b.f.bits(bits).is_some();
            if is_short_code {
                widen(b, bits, from)
            } else {
                helpers.call(b, "widen.half".into(), bits, |b, bits| widen(b, bits, from))
            }
        }
        _ => arg,
    };
    let wide: Values = args.iter().map(|&arg| widened(arg)).collect();
    if !is_short(ty) {
        return b.op(op, ty, &wide);
    }
    let result = match op {
        Op::FloatCast => wide[0],
        Op::Math(Math::fma) => fused_to_odd(b, &wide),
        Op::FDiv | Op::Math(Math::sqrt) => quotient_or_root(b, op, &wide, ty),
        Op::Math(Math::nextafter) => return next_after(b, &args, &wide),
        // An integer that Float32 must round is beyond the range of Float16.
        Op::UIntToFloat | Op::SIntToFloat if ty == Type::BFloat && b.ty(args[0]).bits() > 24 => {
            integer_to_odd(b, args[0], op == Op::SIntToFloat)
        }
        _ => b.op(op, Type::Float, &wide),
    };
    let helper = format!("narrow.{}.{}", name(b.ty(result)), name(ty));
    let bits = helpers.call(b, helper, result, |b, x| narrow(b, x, ty));
    b.reinterpret(bits, ty)
}

fn widen(b: &mut Builder, bits: Value, from: Type) -> Value {
    let bits = b.unsigned(bits, Type::I32);
    let high = b.shl(bits, 16);
    if from == Type::BFloat {
        return b.reinterpret(high, Type::Float);
    }
    let (sign, magnitude) = (b.and(high, Type::Float.sign_bit()), b.and(bits, 0x7fff));
    let shifted = b.shl(magnitude, 13);
    let (normal, special) = (b.add(shifted, (127 - 15) << 23), b.or(shifted, Type::Float.infinity()));
    let units = b.op(Op::UIntToFloat, Type::Float, &[magnitude]);
    let tiny = b.binary(Op::FMul, units, Type::Float.power_of_two(-24));
    let tiny = b.bits_of(tiny);
    let (is_tiny, is_finite) = (b.cmp(Cmp::Ult, magnitude, 0x400), b.cmp(Cmp::Ult, magnitude, from.infinity()));
    let large = b.select(is_finite, normal, special);
    let magnitude = b.select(is_tiny, tiny, large);
    let bits = b.or(sign, magnitude);
    b.reinterpret(bits, Type::Float)
}

/// Rounds to nearest, ties to even, in integers: the device's rounding and denormals play no part.
fn narrow(b: &mut Builder, x: Value, to: Type) -> Value {
    let from = b.ty(x);
    let (word, fraction) = (from.as_int(), u64::from(from.fraction_bits()));
    let (dropped, rebias) = (fraction - u64::from(to.fraction_bits()), from.exponent_bias() - to.exponent_bias());
    let bits = b.bits_of(x);
    let magnitude = b.and(bits, from.sign_bit() - 1);
    let (mut value, mut shift) = (b.sub(magnitude, rebias << fraction), b.constant(word, dropped));
    if rebias > 0 {
        let (exponent, stored) = (b.lshr(magnitude, fraction), b.and(magnitude, (1 << fraction) - 1));
        let (is_tiny, significand) = (b.cmp(Cmp::Ule, exponent, rebias), b.or(stored, 1 << fraction));
        let most = b.constant(word, dropped + 1 + rebias);
        let tiny_shift = b.sub(most, exponent);
        let fits = b.cmp(Cmp::Ult, tiny_shift, fraction + 2);
        let tiny_shift = b.select(fits, tiny_shift, fraction + 2);
        (value, shift) = (b.select(is_tiny, significand, value), b.select(is_tiny, tiny_shift, shift));
    }
    let (one, kept) = (b.constant(word, 1), b.lshr(value, shift));
    let (unit, odd) = (b.shl(one, shift), b.and(kept, 1));
    let half = b.lshr(unit, 1);
    let nudge = b.add(half, odd);
    let nudge = b.sub(nudge, 1);
    let nudged = b.add(value, nudge);
    let rounded = b.lshr(nudged, shift);
    let is_finite = b.cmp(Cmp::Ult, rounded, to.infinity());
    let number = b.select(is_finite, rounded, to.infinity());
    let payload = b.lshr(magnitude, dropped);
    let payload = b.and(payload, 0x7fff);
    let nan = b.or(payload, to.infinity() | 1 << (to.fraction_bits() - 1));
    let (is_number, top) = (b.cmp(Cmp::Ule, magnitude, from.infinity()), b.lshr(bits, u64::from(from.bits() - 16)));
    let (magnitude, sign) = (b.select(is_number, number, nan), b.and(top, 0x8000));
    let bits = b.or(sign, magnitude);
    b.unsigned(bits, Type::I16)
}

/// `x * y + z` with an odd last bit if it is inexact, so that narrowing it rounds as the exact value would.
fn fused_to_odd(b: &mut Builder, args: &[Value]) -> Value {
    // The product of two short significands is exact, so Knuth's two-sum gives the error.
    let (product, addend, sum) = (b.binary(Op::FMul, args[0], args[1]), args[2], b.math(Math::fma, args));
    let addend_part = b.binary(Op::FSub, sum, product);
    let product_part = b.binary(Op::FSub, sum, addend_part);
    let (first, second) = (b.binary(Op::FSub, product, product_part), b.binary(Op::FSub, addend, addend_part));
    let error = b.binary(Op::FAdd, first, second);
    let (inexact, sum_bits, error_bits) = (b.fcmp(FloatCmp::One, error, 0), b.bits_of(sum), b.bits_of(error));
    let finite = b.math(Math::fabs, &[error]);
    let finite = b.fcmp(FloatCmp::Olt, finite, Type::Float.infinity());
    let inexact = b.and(inexact, finite);
    let signs = b.xor(sum_bits, error_bits);
    let overshot = b.lshr(signs, 31);
    let truncated = b.sub(sum_bits, overshot);
    let odd = b.or(truncated, 1);
    let bits = b.select(inexact, odd, sum_bits);
    b.reinterpret(bits, Type::Float)
}

/// A Float32 that narrows to the type `short` as the exact result does.
///
/// With one bit more than `short` has, the numbers are its own and the ties between them. The one nearest to the
/// device's estimate multiplies back exactly, which tells on which side of it the exact result lies.
fn quotient_or_root(b: &mut Builder, op: Op, args: &[Value], short: Type) -> Value {
    let (x, divisor, estimate) = (args[0], args.get(1).copied(), b.op(op, Type::Float, args));
    let (float, bits) = (Type::Float, b.bits_of(estimate));
    let unit = 1u64 << (float.fraction_bits() - short.fraction_bits() - 1);
    let (sign, magnitude) = (b.and(bits, float.sign_bit()), b.and(bits, float.sign_bit() - 1));
    let nudged = b.add(magnitude, unit / 2);
    let nearest = b.and(nudged, !(unit - 1));
    let candidate = b.reinterpret(nearest, float);
    let factor = divisor.map_or(candidate, |divisor| b.math(Math::fabs, &[divisor]));
    let (product, wanted) = (b.binary(Op::FMul, candidate, factor), b.math(Math::fabs, &[x]));
    let (is_low, is_high) = (b.fcmp(FloatCmp::Olt, product, wanted), b.fcmp(FloatCmp::Olt, wanted, product));
    let (up, down) = (b.unsigned(is_low, Type::I32), b.unsigned(is_high, Type::I32));
    let moved = b.add(nearest, up);
    let moved = b.sub(moved, down);
    let (signed, is_finite) = (b.or(sign, moved), b.cmp(Cmp::Ult, magnitude, float.infinity()));
    let bits = b.select(is_finite, signed, bits);
    b.reinterpret(bits, float)
}

/// An integer as a Float32 whose last bit is odd if it is inexact.
fn integer_to_odd(b: &mut Builder, x: Value, signed: bool) -> Value {
    let ty = b.ty(x);
    let (x, negative) = if signed { magnitude(b, x) } else { (x, b.bool(false)) };
    let zeros = bits::count(b, Intrinsic::LeadingZeros, x);
    let zeros = b.unsigned(zeros, ty);
    let (is_long, low) = (b.cmp(Cmp::Ult, zeros, u64::from(ty.bits() - 24)), b.low_ones(ty, ty.bits() - 24));
    let low = b.lshr(low, zeros);
    let low = b.select(is_long, low, 0);
    // Adding the mask carries into the lowest kept bit exactly if a dropped bit is set.
    let dropped = b.and(x, low);
    let (sticky, high) = (b.add(dropped, low), b.not(low));
    let marked = b.or(x, sticky);
    let exact = b.and(marked, high);
    let float = b.op(Op::UIntToFloat, Type::Float, &[exact]);
    let negated = b.op(Op::FNeg, Type::Float, &[float]);
    b.select(negative, negated, float)
}

/// `wide` has the same two numbers as `short`, in a type that the device can compare.
pub fn next_after(b: &mut Builder, short: &[Value], wide: &[Value]) -> Value {
    let (from, toward) = (b.bits_of(short[0]), b.bits_of(short[1]));
    let (up, negative) = (b.fcmp(FloatCmp::Olt, wide[0], wide[1]), b.is_negative(from));
    let (grows, larger, smaller) = (b.xor(up, negative), b.add(from, 1), b.sub(from, 1));
    let stepped = b.select(grows, larger, smaller);
    let (is_zero, sign) = (b.fcmp(FloatCmp::Oeq, wide[0], 0), b.and(toward, b.ty(toward).sign_bit()));
    let least = b.or(sign, 1);
    let stepped = b.select(is_zero, least, stepped);
    let (stays, is_nan) = (b.fcmp(FloatCmp::Ueq, wide[0], wide[1]), b.fcmp(FloatCmp::Uno, wide[0], wide[0]));
    let bits = b.select(stays, toward, stepped);
    let bits = b.select(is_nan, from, bits);
    b.reinterpret(bits, b.ty(short[0]))
}
