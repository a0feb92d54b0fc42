//! Arithmetic on limbs. Carries come from comparisons, since drivers lack `OpIAddCarry` and `OpUMulExtended`.

use crate::ir::*;
use smallvec::smallvec;

pub fn one_if(b: &mut Builder, condition: Value, ty: Type) -> Value {
    let one = b.constant(ty, 1);
    b.select(condition, one, 0)
}

/// The bits of the top limb that are not part of a value of type `ty`.
fn spare_bits(b: &Builder, limbs: &[Value], ty: Type) -> u64 {
    (b.ty(limbs[0]).bits() * limbs.len() as u32 - ty.bits()).into()
}

pub fn truncate(b: &mut Builder, mut limbs: Values, ty: Type) -> Values {
    let (top, mask) = (limbs.len() - 1, b.ty(limbs[0]).mask() >> spare_bits(b, &limbs, ty));
    limbs[top] = b.and(limbs[top], mask);
    limbs
}

pub fn sign_extend(b: &mut Builder, limbs: &[Value], ty: Type) -> Values {
    let (mut limbs, top, spare) = (Values::from_slice(limbs), limbs.len() - 1, spare_bits(b, limbs, ty));
    let shifted = b.shl(limbs[top], spare);
    limbs[top] = b.ashr(shifted, spare);
    limbs
}

/// The 64-bit limb that would follow the last.
pub fn fill(b: &mut Builder, limbs: &[Value], signed: bool) -> Value {
    if signed { b.ashr(limbs[limbs.len() - 1], 63) } else { b.constant(Type::I64, 0) }
}

pub fn select(b: &mut Builder, condition: Value, then: &[Value], otherwise: &[Value]) -> Values {
    then.iter().zip(otherwise).map(|(&then, &otherwise)| b.select(condition, then, otherwise)).collect()
}

pub fn compare(b: &mut Builder, cmp: Cmp, x: &[Value], y: &[Value]) -> Value {
    let lowest = match cmp {
        Cmp::Slt if x.len() > 1 => Cmp::Ult,
        Cmp::Sle if x.len() > 1 => Cmp::Ule,
        _ => cmp,
    };
    let mut holds = b.cmp(lowest, x[0], y[0]);
    for index in 1..x.len() {
        let equal = b.cmp(if cmp == Cmp::Ne { Cmp::Ne } else { Cmp::Eq }, x[index], y[index]);
        holds = match cmp {
            Cmp::Eq => b.and(holds, equal),
            Cmp::Ne => b.or(holds, equal),
            _ => {
                let less = b.cmp(Cmp::less(cmp.is_signed() && index == x.len() - 1), x[index], y[index]);
                b.select(equal, holds, less)
            }
        };
    }
    holds
}

/// `x + y` or `x - y` on one limb, and whether it wrapped.
fn step(b: &mut Builder, op: Op, x: Value, y: Value) -> (Value, Value) {
    let result = b.binary(op, x, y);
    let wrapped =
        if op == Op::Sub { b.cmp(Cmp::Ult, x, y) } else { b.cmp(Cmp::Ult, result, if result == x { x } else { y }) };
    (result, wrapped)
}

pub fn add_or_subtract(b: &mut Builder, op: Op, x: &[Value], y: &[Value]) -> Values {
    let mut carry = b.constant(Type::I64, 0);
    let limb = |(&x, &y): (&Value, &Value)| {
        let (partial, first) = step(b, op, x, y);
        let (result, second) = step(b, op, partial, carry);
        let either = b.or(first, second);
        carry = one_if(b, either, Type::I64);
        result
    };
    x.iter().zip(y).map(limb).collect()
}

pub fn is_zero(b: &Builder, limb: Value) -> bool {
    b.f[limb].op == Op::Const(0)
}

/// Whether two limbs hold a sign-extended 64-bit number.
fn is_sign_extended(b: &Builder, limbs: &[Value]) -> bool {
    let [low, high] = *limbs else { return false };
    match (b.f.bits(low), &b.f[high]) {
        (Some(low), high) => high.op == Op::Const((low as i64 >> 63) as u64),
        (None, high) => high.op == Op::AShr && high.args[0] == low && b.f.bits(high.args[1]) == Some(63),
    }
}

pub fn multiply(b: &mut Builder, x: &[Value], y: &[Value]) -> Values {
    if is_sign_extended(b, x) && is_sign_extended(b, y) {
        return smallvec![b.mul(x[0], y[0]), b.math(Math::s_mul_hi, &[x[0], y[0]])];
    }
    let zero = b.constant(Type::I64, 0);
    let mut product: Values = smallvec![zero; x.len()];
    for (row, &factor) in y.iter().enumerate() {
        let mut carry = zero;
        for (column, &limb) in x[..x.len() - row].iter().enumerate().filter(|_| factor != zero) {
            let low = b.mul(limb, factor);
            let high = if is_zero(b, limb) { zero } else { b.math(Math::u_mul_hi, &[limb, factor]) };
            let (partial, first) = step(b, Op::Add, low, carry);
            let (sum, second) = step(b, Op::Add, product[row + column], partial);
            product[row + column] = sum;
            carry = [first, second].into_iter().fold(high, |carry, wrapped| {
                let one = one_if(b, wrapped, Type::I64);
                b.add(carry, one)
            });
        }
    }
    product
}

pub fn shift(b: &mut Builder, op: Op, x: &[Value], amount: Value) -> Values {
    let fill = fill(b, x, op == Op::AShr);
    // In this order, bits move from each limb into the one before it.
    let mut limbs: Values = if op == Op::Shl { x.iter().rev().copied().collect() } else { x.into() };
    for log in 0..x.len().next_power_of_two().ilog2() {
        let bit = b.and(amount, 64 << log);
        let moves = b.cmp(Cmp::Ne, bit, 0);
        let moved: Values = (0..x.len()).map(|index| *limbs.get(index + (1 << log)).unwrap_or(&fill)).collect();
        limbs = select(b, moves, &moved, &limbs);
    }
    let (along, against) = if op == Op::Shl { (Op::Shl, Op::LShr) } else { (Op::LShr, Op::Shl) };
    let within = b.and(amount, 63);
    let rest = b.xor(within, 63);
    for index in 0..x.len() {
        let Some(&next) = limbs.get(index + 1) else {
            limbs[index] = b.binary(op, limbs[index], within);
            break;
        };
        let incoming = match b.f.bits(within) {
            Some(0) => continue,
            Some(known) => b.binary(against, next, 64 - known),
            // Two steps, since a shift by 64 is undefined.
            None => {
                let first = b.binary(against, next, 1);
                b.binary(against, first, rest)
            }
        };
        let staying = b.binary(along, limbs[index], within);
        limbs[index] = b.or(staying, incoming);
    }
    if op == Op::Shl {
        limbs.reverse();
    }
    limbs
}
