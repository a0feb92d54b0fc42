//! Multiplication, division, shifts and conversions of several limbs. The long ones become helpers.

use super::limbs;
use crate::ir::*;
use crate::legalize::helpers::Helpers;
use crate::legalize::intrinsics::{bits, magnitude};
use smallvec::smallvec;

/// Up to this many limbs, a multiplication is straight-line code.
const MAX_SCHOOLBOOK: usize = 4;

pub fn compute(b: &mut Builder, helpers: &mut Helpers, op: Op, ty: Type, x: &[Value], y: &[Value]) -> Values {
    let used = |limbs: &[Value]| limbs.iter().rposition(|&limb| !limbs::is_zero(b, limb)).map_or(1, |top| top + 1);
    let is_short = x.len() <= 2 || b.f.is_helper;
    let wide = Type::int(64 * x.len().max(super::limb_shape(ty).1) as u32);
    let (params, args): (&[Type], _) = match op {
        Op::Mul if used(x).min(used(y)) == 1 || (is_short && x.len() <= MAX_SCHOOLBOOK) => {
            return limbs::multiply(b, x, y);
        }
        Op::Shl | Op::LShr | Op::AShr if is_short || b.f.bits(y[0]).is_some() => return limbs::shift(b, op, x, y[0]),
        Op::UDiv | Op::URem if used(x).max(used(y)) == 1 => {
            let mut result = Values::from_slice(x);
            result[0] = b.binary(op, x[0], y[0]);
            return result;
        }
        Op::Shl | Op::LShr | Op::AShr => (&[wide, Type::I64], [x, &y[..1]].concat()),
        Op::FloatToUInt | Op::FloatToSInt => (&[b.ty(x[0])], x.to_vec()),
        Op::UIntToFloat | Op::SIntToFloat => (&[wide], x.to_vec()),
        _ => (&[wide, wide], [x, y].concat()),
    };
    let float = [ty, params[0]].into_iter().find(|ty| ty.is_float()).map_or(String::new(), |ty| format!(".{ty:?}"));
    let name = format!("{op:?}.i{}{float}", wide.bits()).to_lowercase();
    let (id, returns) = helpers.get(name, params, |b, params| smallvec![body(b, op, ty, wide, params)]);
    super::call(b, id, returns, &args).remove(0)
}

fn body(b: &mut Builder, op: Op, ty: Type, wide: Type, params: &[Value]) -> Value {
    match op {
        Op::Mul if wide.bits() as usize <= 64 * MAX_SCHOOLBOOK => b.mul(params[0], params[1]),
        Op::Mul => multiply_by_rows(b, params[0], params[1]),
        Op::UDiv | Op::URem => divide(b, params[0], params[1])[usize::from(op == Op::URem)],
        Op::SDiv | Op::SRem => {
            let ((x, x_negative), (y, y_negative)) = (magnitude(b, params[0]), magnitude(b, params[1]));
            let result = divide(b, x, y)[usize::from(op == Op::SRem)];
            let (negative, negated) =
                (if op == Op::SRem { x_negative } else { b.xor(x_negative, y_negative) }, b.neg(result));
            b.select(negative, negated, result)
        }
        Op::FloatToUInt | Op::FloatToSInt => from_float(b, params[0], wide),
        Op::UIntToFloat | Op::SIntToFloat => to_float(b, params[0], ty, op == Op::SIntToFloat),
        _ => {
            let amount = b.unsigned(params[1], wide);
            b.binary(op, params[0], amount)
        }
    }
}

fn multiply_by_rows(b: &mut Builder, x: Value, y: Value) -> Value {
    let zero = b.constant(b.ty(x), 0);
    b.do_while(&[zero, x, y], |b, state| {
        let factor = b.and(state[2], u64::MAX);
        let (row, rest) = (b.mul(state[1], factor), b.lshr(state[2], 64));
        (b.cmp(Cmp::Ne, rest, 0), smallvec![b.add(state[0], row), b.shl(state[1], 64), rest])
    })[0]
}

/// The quotient and the remainder. A zero divisor gives some value, and no fault.
fn divide(b: &mut Builder, x: Value, y: Value) -> Values {
    let ty = b.ty(x);
    let both = b.or(x, y);
    let high = b.lshr(both, 64);
    let (is_short, is_defined) = (b.cmp(Cmp::Eq, high, 0), b.cmp(Cmp::Ne, y, 0));
    let is_native = b.and(is_short, is_defined);
    let native = |b: &mut Builder| {
        let (x, y) = (b.and(x, u64::MAX), b.and(y, u64::MAX));
        smallvec![b.binary(Op::UDiv, x, y), b.binary(Op::URem, x, y)]
    };
    let bit_by_bit = |b: &mut Builder| {
        let (x_zeros, y_zeros) =
            (bits::count(b, Intrinsic::LeadingZeros, x), bits::count(b, Intrinsic::LeadingZeros, y));
        let (is_smaller, steps) = (b.cmp(Cmp::Ult, x_zeros, y_zeros), b.sub(y_zeros, x_zeros));
        let steps = b.select(is_smaller, steps, 0);
        let (zero, amount) = (b.constant(ty, 0), b.unsigned(steps, ty));
        let aligned = b.shl(y, amount);
        let mut state = b.do_while(&[zero, x, aligned, steps], |b, state| {
            let [quotient, rest, divisor, steps] = *state else { unreachable!("the state has four values") };
            let (fits, reduced) = (b.cmp(Cmp::Ule, divisor, rest), b.sub(rest, divisor));
            let (doubled, bit) = (b.shl(quotient, 1), b.unsigned(fits, ty));
            let next =
                smallvec![b.or(doubled, bit), b.select(fits, reduced, rest), b.lshr(divisor, 1), b.sub(steps, 1)];
            (b.cmp(Cmp::Ne, steps, 0), next)
        });
        state.truncate(2);
        state
    };
    b.if_else(is_native, native, bit_by_bit)
}

/// Converts the top 64 bits, with the lowest set if any below them is, and scales the result.
fn to_float(b: &mut Builder, x: Value, ty: Type, signed: bool) -> Value {
    let (wide, float) = (b.ty(x), if ty == Type::Half { Type::Float } else { ty });
    let (x, negative) = if signed { magnitude(b, x) } else { (x, b.bool(false)) };
    let (zeros, most) =
        (bits::count(b, Intrinsic::LeadingZeros, x), b.constant(Type::I64, u64::from(wide.bits() - 64)));
    let (is_long, dropped) = (b.cmp(Cmp::Ult, zeros, most), b.sub(most, zeros));
    let dropped = b.select(is_long, dropped, 0);
    let amount = b.unsigned(dropped, wide);
    let top = b.lshr(x, amount);
    let back = b.shl(top, amount);
    let inexact = b.cmp(Cmp::Ne, back, x);
    let (top, sticky) = (b.unsigned(top, Type::I64), b.unsigned(inexact, Type::I64));
    let top = b.or(top, sticky);
    let rounded = b.op(Op::UIntToFloat, float, &[top]);
    // The largest finite scale overflows just as well as a larger one.
    let in_range = b.cmp(Cmp::Ult, dropped, float.exponent_bias());
    let exponent = b.select(in_range, dropped, float.exponent_bias());
    let exponent = b.add(exponent, float.exponent_bias());
    let scale = b.shl(exponent, u64::from(float.fraction_bits()));
    let scale = b.unsigned(scale, float.as_int());
    let scale = b.reinterpret(scale, float);
    let result = b.binary(Op::FMul, rounded, scale);
    let negated = b.op(Op::FNeg, float, &[result]);
    let result = b.select(negative, negated, result);
    b.op(Op::FloatCast, ty, &[result])
}

fn from_float(b: &mut Builder, x: Value, wide: Type) -> Value {
    let float = b.ty(x);
    let fraction = u64::from(float.fraction_bits());
    let bits = b.bits_of(x);
    let (negative, bits) = (b.is_negative(bits), b.unsigned(bits, Type::I64));
    let (stored, exponent) = (b.and(bits, (1 << fraction) - 1), b.and(bits, float.infinity()));
    let (significand, exponent) = (b.or(stored, 1 << fraction), b.lshr(exponent, fraction));
    let up = b.sub(exponent, float.exponent_bias() + fraction);
    let (has_fraction, down) = (b.is_negative(up), b.neg(up));
    let keeps_some = b.cmp(Cmp::Ult, down, 63);
    let down = b.select(keeps_some, down, 63);
    let (small, significand, up) = (b.lshr(significand, down), b.unsigned(significand, wide), b.unsigned(up, wide));
    let (small, large) = (b.unsigned(small, wide), b.shl(significand, up));
    let result = b.select(has_fraction, small, large);
    let negated = b.neg(result);
    b.select(negative, negated, result)
}
