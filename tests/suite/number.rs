//! LLVM's scalar types. A value of any of them is its bits, as a big integer that is not negative.

use std::fmt;

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
}

pub const FLOATS: [Type; 4] = [Type::Half, Type::BFloat, Type::Float, Type::Double];

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(width) => write!(out, "i{width}"),
            Self::Half => out.write_str("half"),
            Self::BFloat => out.write_str("bfloat"),
            Self::Float => out.write_str("float"),
            Self::Double => out.write_str("double"),
        }
    }
}

pub fn power(exponent: u32) -> BigInt {
    BigInt::from(1) << exponent
}

fn convert<From: FloatConvert<To>, To: Float>(value: From) -> To {
    value.convert(&mut false).value
}

/// A result that was cut toward zero, with its last bit set if that lost anything. Rounding it again is rounding once.
pub fn to_odd(cut: StatusAnd<Quad>) -> Quad {
    Quad::from_bits(cut.value.to_bits() | u128::from(cut.status.contains(Status::INEXACT)))
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(width) => width,
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
        }
    }

    pub fn wrap(self, value: &BigInt) -> BigInt {
        value & (power(self.bits()) - 1)
    }

    /// The number that the bits stand for.
    pub fn value(self, bits: &BigInt, signed: bool) -> BigInt {
        if signed && bits.bit(u64::from(self.bits()) - 1) { bits - power(self.bits()) } else { bits.clone() }
    }

    pub fn saturate(self, value: BigInt, signed: bool) -> BigInt {
        let end = power(self.bits() - u32::from(signed));
        value.clamp(if signed { -&end } else { 0.into() }, end - 1)
    }

    pub fn fits(self, value: &BigInt, signed: bool) -> bool {
        self.saturate(value.clone(), signed) == *value
    }

    /// The bits of a float's significand, the hidden one included.
    pub fn precision(self) -> u32 {
        match self {
            Self::Half => 11,
            Self::BFloat => 8,
            Self::Float => 24,
            Self::Double => 53,
            Self::Int(_) => panic!("{self} is no float"),
        }
    }

    pub fn widen(self, bits: &BigInt) -> Quad {
        let bits = bits.to_u128().expect("the bits of a float");
        match self {
            Self::Half => convert(Half::from_bits(bits)),
            Self::BFloat => convert(BFloat::from_bits(bits)),
            Self::Float => convert(Single::from_bits(bits)),
            Self::Double => convert(Double::from_bits(bits)),
            Self::Int(_) => panic!("{self} is no float"),
        }
    }

    pub fn round(self, value: Quad) -> BigInt {
        BigInt::from(match self {
            Self::Half => convert::<_, Half>(value).to_bits(),
            Self::BFloat => convert::<_, BFloat>(value).to_bits(),
            Self::Float => convert::<_, Single>(value).to_bits(),
            Self::Double => convert::<_, Double>(value).to_bits(),
            Self::Int(_) => panic!("{self} is no float"),
        })
    }

    pub fn decode(self, bits: &BigInt) -> f64 {
        f64::from_bits(convert::<_, Double>(self.widen(bits)).to_bits() as u64)
    }

    pub fn encode(self, value: f64) -> BigInt {
        self.round(Self::Double.widen(&value.to_bits().into()))
    }

    pub fn round_integer(self, value: &BigInt) -> BigInt {
        let dropped = value.bits().saturating_sub(128);
        let sticky = value.trailing_zeros().is_some_and(|zeros| zeros < dropped);
        let top = (value.abs() >> dropped).to_u128().expect("128 bits") | u128::from(sticky);
        let magnitude = to_odd(Quad::from_u128_r(top, Round::TowardZero)).scalbn(dropped as i32);
        self.round(if value.is_negative() { -magnitude } else { magnitude })
    }

    pub fn random(self, random: &mut fastrand::Rng) -> BigInt {
        self.wrap(&(0..self.bits().div_ceil(64)).fold(BigInt::ZERO, |bits, _| (bits << 64) + random.u64(..)))
    }

    /// The values at which carries, signs and words go wrong, and a few random ones.
    pub fn edges(self) -> Vec<BigInt> {
        let (mut random, width) = (fastrand::Rng::with_seed(self.bits().into()), self.bits());
        let mut values: Vec<BigInt> = (0..3).map(|_| self.random(&mut random)).collect();
        if let Self::Int(_) = self {
            values.extend([0, 1, 2, 3, 10, -1, -2, -7].map(BigInt::from));
            values.extend([self.random(&mut random) >> (width / 2), self.random(&mut random) >> (width / 3)]);
            for exponent in [width / 2, width - 1, 32, 63, 64, 128, 192].into_iter().filter(|&it| it < width) {
                values.extend([power(exponent) - 1, power(exponent), power(exponent) + 1, -power(exponent)]);
            }
        } else {
            let ordinary = [0.0, 0.1, 0.5, 1.0, 1.5, 2.5, 3.0, 1000.7, f64::INFINITY, f64::NAN];
            values.extend(ordinary.map(|value| self.encode(value)));
            let (smallest_normal, infinity) = (power(self.precision() - 1), self.encode(f64::INFINITY));
            values.extend([1.into(), &smallest_normal - 1, smallest_normal, infinity - 1]);
            values.extend([self.encode(0.5) - 1, self.encode(1.0) + 1]);
            values.push(self.round_integer(&power(self.precision() - 1)) + 1);
            // A signaling NaN leaves too much open.
            values.retain(|bits| !self.decode(bits).is_nan() || bits.bit(u64::from(self.precision()) - 2));
            values.extend(values.clone().into_iter().map(|bits| bits ^ power(width - 1)));
        }
        values = values.iter().map(|value| self.wrap(value)).collect();
        values.sort();
        values.dedup();
        values
    }
}
