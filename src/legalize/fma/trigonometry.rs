//! Float32's sine, cosine and tangent: the argument reduction of Payne and Hanek (1983) in integers, and Taylor's
//! series up to an eighth of a turn.

use crate::ir::*;
use crate::legalize::helpers::Helpers;
use smallvec::smallvec;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

/// The first 256 bits of 2/π, lowest word first.
const TWO_OVER_PI: [u64; 4] =
    [0xfe51_63ab_debb_c561, 0xdb62_9599_3c43_9041, 0xfc27_57d1_f534_ddc0, 0xa2f9_836e_4e44_1529];

pub fn lower(b: &mut Builder, helpers: &mut Helpers, op: Op, args: &[Value]) -> Value {
    let (ty, x) = (b.ty(args[0]), b.op(Op::FloatCast, Type::Float, &args[..1]));
    let (id, returns) = helpers.get("sincos".into(), &[Type::Float], |b, args| sine_and_cosine(b, args[0]));
    let both = b.call(id, returns, &[x]);
    let result = match op {
        Op::Math(Math::cos) => both[1],
        Op::Math(Math::tan) => b.binary(Op::FDiv, both[0], both[1]),
        _ => both[0],
    };
    if let Some(&place) = args.get(1) {
        let cosine = b.op(Op::FloatCast, ty, &both[1..]);
        b.store(place, cosine, Align::of(ty), Flags::NONE);
    }
    b.op(Op::FloatCast, ty, &[result])
}

fn constant(b: &mut Builder, number: f32) -> Value {
    b.constant(Type::Float, number.to_bits().into())
}

/// The number of quarter turns nearest to the float with the bits `size`, and the rest in radians.
fn reduce(b: &mut Builder, size: Value) -> Values {
    let (wide, window_type) = (Type::int(256), Type::int(128));
    let (field, fraction) = (b.lshr(size, 23), b.and(size, (1 << 23) - 1));
    let significand = b.or(fraction, 1 << 23);
    // The number is `significand * 2^(field - 150)`. The product below is in units of 2^-126 quarter turns, so whole
    // turns fall off its top.
    let (digits, most) = (b.f.constant_from(wide, |limb| TWO_OVER_PI[limb as usize]), b.constant(Type::I32, 280));
    let distance = b.sub(most, field);
    let distance = b.unsigned(distance, wide);
    let window = b.lshr(digits, distance);
    let (window, significand) = (b.unsigned(window, window_type), b.unsigned(significand, window_type));
    let product = b.mul(window, significand);
    let high = b.lshr(product, 64);
    let turned = b.unsigned(high, Type::I64);
    let (nudged, rest) = (b.add(turned, 1 << 61), b.shl(turned, 2));
    let (quarters, rest) = (b.lshr(nudged, 62), b.op(Op::SIntToFloat, Type::Float, &[rest]));
    let unit = constant(b, FRAC_PI_2 / 2f32.powi(64));
    smallvec![b.unsigned(quarters, Type::I32), b.binary(Op::FMul, rest, unit)]
}

/// `first * (1 - x²/(n(n+1)) * (1 - ...))`, where `n` starts at `start`.
fn series(b: &mut Builder, first: Value, square: Value, start: u32) -> Value {
    let coefficient =
        |term: u32| (0..term).map(|k| -1.0 / f64::from((start + 2 * k) * (start + 2 * k + 1))).product::<f64>();
    let mut sum = constant(b, coefficient(5) as f32);
    for term in (1..5).rev() {
        let (product, next) = (b.binary(Op::FMul, sum, square), constant(b, coefficient(term) as f32));
        sum = b.binary(Op::FAdd, product, next);
    }
    let factor = b.binary(Op::FMul, first, square);
    let correction = b.binary(Op::FMul, factor, sum);
    b.binary(Op::FAdd, first, correction)
}

fn sine_and_cosine(b: &mut Builder, x: Value) -> Values {
    let (float, bits) = (Type::Float, b.bits_of(x));
    let (sign, size) = (b.and(bits, float.sign_bit()), b.and(bits, float.sign_bit() - 1));
    let is_small = b.cmp(Cmp::Ult, size, u64::from(FRAC_PI_4.to_bits()));
    let unreduced = |b: &mut Builder| smallvec![b.constant(Type::I32, 0), b.reinterpret(size, float)];
    let [quarters, rest] = b.if_else(is_small, unreduced, |b| reduce(b, size))[..] else { unreachable!("two results") };
    let is_finite = b.cmp(Cmp::Ult, size, float.infinity());
    let rest = b.select(is_finite, rest, u64::from(f32::NAN.to_bits()));
    let (square, one) = (b.binary(Op::FMul, rest, rest), constant(b, 1.0));
    let (sine, cosine) = (series(b, rest, square, 2), series(b, one, square, 1));
    // The cosine is the sine a quarter turn later.
    let (later, even) = (b.add(quarters, 1), b.constant(Type::I32, 0));
    let at = |(quarters, sign): (Value, Value)| {
        let (is_odd, half_turns) = (b.unsigned(quarters, Type::BOOL), b.lshr(quarters, 1));
        let (value, flips) = (b.select(is_odd, cosine, sine), b.shl(half_turns, 31));
        let (bits, sign) = (b.bits_of(value), b.xor(sign, flips));
        let bits = b.xor(bits, sign);
        b.reinterpret(bits, float)
    };
    [(quarters, sign), (later, even)].into_iter().map(at).collect()
}
