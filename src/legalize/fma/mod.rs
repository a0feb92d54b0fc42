//! Removes `fma` on a device that has no instruction for it. Rusticl would take it from libclc, whose own does not
//! link for Float32 and crashes the compiler for Float64. Its Float32 `sin`, `cos` and `tan` need it, so they go too.
//!
//! ```text
//! r = fma(x, y, z)      =>      r = round(significand(x) * significand(y) + significand(z)), in integers
//! ```

mod trigonometry;

use super::helpers::Helpers;
use super::intrinsics::bits;
use crate::ir::*;
use crate::report::Report;
use smallvec::smallvec;

pub fn run(module: &mut Module, report: &mut Report) {
    let mut helpers = Helpers::new(module);
    let is_missing = |_: &Function, inst: &Inst| match inst.op {
        Op::Math(Math::fma) => true,
        Op::Math(Math::sin | Math::cos | Math::tan | Math::sincos) => inst.ty != Type::Double,
        _ => false,
    };
    for f in &mut module.functions {
        let count = f.rewrite(is_missing, |b, value| {
            let Inst { op, ty, args, .. } = b.f[value].clone();
            if op != Op::Math(Math::fma) {
                return trigonometry::lower(b, &mut helpers, op, &args).into();
            }
            let body = |b: &mut Builder, args: &[Value]| smallvec![fused(b, args[0], args[1], args[2])];
            let (id, returns) = helpers.get(format!("fma.{ty}"), &[ty; 3], body);
            b.call(id, returns, &args)[0].into()
        });
        report.changed("functions that need fma written out", count);
    }
    helpers.flush(module);
}

/// `significand * 2^exponent`. The significand is at least twice as wide as the float's, and the exponent has 32 bits.
#[derive(Clone, Copy)]
struct Number {
    is_negative: Value,
    significand: Value,
    exponent: Value,
}

fn fused(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    let ty = b.ty(x);
    let [x_size, y_size, z_size] = [x, y, z].map(|it| {
        let bits = b.bits_of(it);
        b.and(bits, ty.sign_bit() - 1)
    });
    // Neither zero nor infinite nor a NaN.
    let [x_is_plain, y_is_plain, z_is_plain] = [x_size, y_size, z_size].map(|size| {
        let less = b.sub(size, 1);
        b.cmp(Cmp::Ult, less, ty.infinity() - 1)
    });
    let product_is_plain = b.and(x_is_plain, y_is_plain);
    let all_are_plain = b.and(product_is_plain, z_is_plain);
    let exact = |b: &mut Builder| {
        let [x, y, z] = [x, y, z].map(|it| Number::of(b, it));
        let product = Number {
            is_negative: b.xor(x.is_negative, y.is_negative),
            significand: b.mul(x.significand, y.significand),
            exponent: b.add(x.exponent, y.exponent),
        };
        smallvec![product.plus(b, z).rounded(b, ty)]
    };
    let special = |b: &mut Builder| {
        // A plain product may overflow or underflow when it is rounded, which must not show in the sum.
        let (product, z_is_zero) = (b.binary(Op::FMul, x, y), b.cmp(Cmp::Eq, z_size, 0));
        let (sum, either) = (b.binary(Op::FAdd, product, z), b.select(z_is_zero, product, z));
        smallvec![b.select(product_is_plain, either, sum)]
    };
    b.if_else(all_are_plain, exact, special)[0]
}

/// Shifts right, and sets the last bit if any that was set is lost.
fn shift_to_odd(b: &mut Builder, x: Value, distance: Value) -> Value {
    let ty = b.ty(x);
    let most = u64::from(ty.bits() - 1);
    let is_near = b.cmp(Cmp::Ult, distance, most);
    let distance = b.select(is_near, distance, most);
    let distance = b.unsigned(distance, ty);
    let kept = b.lshr(x, distance);
    let back = b.shl(kept, distance);
    let is_inexact = b.cmp(Cmp::Ne, back, x);
    let sticky = b.unsigned(is_inexact, ty);
    b.or(kept, sticky)
}

impl Number {
    fn of(b: &mut Builder, x: Value) -> Self {
        let (ty, bits) = (b.ty(x), b.bits_of(x));
        let fraction_bits = u64::from(ty.fraction_bits());
        let (field, fraction) = (b.and(bits, ty.infinity()), b.and(bits, (1 << fraction_bits) - 1));
        let field = b.lshr(field, fraction_bits);
        let field = b.unsigned(field, Type::I32);
        let (is_normal, with_one) = (b.cmp(Cmp::Ne, field, 0), b.or(fraction, 1 << fraction_bits));
        let (significand, biased) = (b.select(is_normal, with_one, fraction), b.select(is_normal, field, 1));
        Self {
            is_negative: b.is_negative(bits),
            significand: b.unsigned(significand, Type::int(2 * ty.bits())),
            exponent: b.sub(biased, ty.exponent_bias() + fraction_bits),
        }
    }

    /// The same number with exactly `zeros` leading zeros. It must have had as many.
    fn normalized(self, b: &mut Builder, zeros: u64) -> Self {
        let count = bits::count(b, Intrinsic::LeadingZeros, self.significand);
        let count = b.sub(count, zeros);
        let (wide, narrow) = (b.unsigned(count, b.ty(self.significand)), b.unsigned(count, Type::I32));
        Self { significand: b.shl(self.significand, wide), exponent: b.sub(self.exponent, narrow), ..self }
    }

    fn or(self, b: &mut Builder, condition: Value, other: Self) -> Self {
        Self {
            is_negative: b.select(condition, other.is_negative, self.is_negative),
            significand: b.select(condition, other.significand, self.significand),
            exponent: b.select(condition, other.exponent, self.exponent),
        }
    }

    /// Rounded to odd. Bits are lost only if the two are so far apart that at most one cancels.
    fn plus(self, b: &mut Builder, other: Self) -> Self {
        let (x, y) = (self.normalized(b, 2), other.normalized(b, 2));
        let is_level = b.cmp(Cmp::Eq, x.exponent, y.exponent);
        let (is_lower, is_less) =
            (b.cmp(Cmp::Slt, x.exponent, y.exponent), b.cmp(Cmp::Ult, x.significand, y.significand));
        let swaps = b.select(is_level, is_less, is_lower);
        let (large, small) = (x.or(b, swaps, y), y.or(b, swaps, x));
        let distance = b.sub(large.exponent, small.exponent);
        let addend = shift_to_odd(b, small.significand, distance);
        let (sum, difference) = (b.add(large.significand, addend), b.sub(large.significand, addend));
        let is_opposite = b.xor(x.is_negative, y.is_negative);
        Self { significand: b.select(is_opposite, difference, sum), ..large }
    }

    /// The nearest float, and +0 for zero.
    fn rounded(self, b: &mut Builder, ty: Type) -> Value {
        let (word, fraction_bits) = (ty.as_int(), u64::from(ty.fraction_bits()));
        let Self { significand, exponent, .. } = self.normalized(b, 1);
        // One less than the exponent's field, since the significand's leading bit adds one.
        let field = b.add(exponent, u64::from(2 * ty.bits() - 2) + ty.exponent_bias() - 1);
        let (is_tiny, depth, zero) = (b.is_negative(field), b.neg(field), b.constant(Type::I32, 0));
        let (depth, field) = (b.select(is_tiny, depth, 0), b.select(is_tiny, zero, field));
        // Two more bits than the float has: the half, and whether anything is below it.
        let distance = b.add(depth, u64::from(2 * ty.bits() - 4) - fraction_bits);
        let short = shift_to_odd(b, significand, distance);
        let short = b.unsigned(short, word);
        let truncated = b.lshr(short, 2);
        let (is_odd, nudged) = (b.and(truncated, 1), b.add(short, 1));
        let nudged = b.add(nudged, is_odd);
        let (fraction, high) = (b.lshr(nudged, 2), b.unsigned(field, word));
        let high = b.shl(high, fraction_bits);
        let (finite, fits) = (b.add(high, fraction), b.cmp(Cmp::Ult, field, 2 * ty.exponent_bias()));
        let (size, sign_bit) = (b.select(fits, finite, ty.infinity()), b.sign_bit(word));
        let sign = b.select(self.is_negative, sign_bit, 0);
        let (signed, is_not_zero) = (b.or(sign, size), b.cmp(Cmp::Ne, self.significand, 0));
        let bits = b.select(is_not_zero, signed, 0);
        b.reinterpret(bits, ty)
    }
}
