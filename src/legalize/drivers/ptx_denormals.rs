//! The library of PoCL's CUDA device takes a Float32 denormal for zero, as an operand and as a result.
//!
//! ```text
//! y = log(x)      =>      y = log(x); if x is a denormal or y is zero { y = Float32(log(Float64(x))) }
//! ```

use super::ptx_math::widen;
use crate::ir::*;
use smallvec::smallvec;

/// Returns how many calls it changed.
pub fn run(f: &mut Function) -> usize {
    use Math::*;
    f.rewrite(
        |f, inst| matches!(inst.op, Op::Math(math) if f[inst.args[0]].ty == Type::Float && may_flush(math)),
        |b, value| match b.f[value].op {
            // Too common for a branch.
            Op::Math(math @ (sqrt | ceil | floor)) => with_denormal_scaled(b, math, b.f[value].args[0]).into(),
            // These meet denormals on the way too. Their results are exact, so they are the same through Float64.
            Op::Math(fmod | remainder | remquo | frexp | ldexp | ilogb | logb) => in_double(b, value).into(),
            _ => again_if_flushed(b, value).into(),
        },
    )
}

fn may_flush(math: Math) -> bool {
    use Math::*;
    // Whoever asks for the `half_` or `native_` form leaves the result to the device.
    let is_rough = (half_cos as u32..=native_tan as u32).contains(&(math as u32));
    !is_rough && !matches!(math, fabs | copysign | fma | mad | fmin | fmax | trunc | rint | round | nextafter)
}

fn is_below_normal(b: &mut Builder, x: Value) -> Value {
    let (magnitude, least) = (b.math(Math::fabs, &[x]), b.constant(Type::Float, Type::Float.power_of_two(-126)));
    b.fcmp(FloatCmp::Olt, magnitude, least)
}

/// Scaled up, a denormal is normal and still below one.
fn with_denormal_scaled(b: &mut Builder, math: Math, x: Value) -> Value {
    let [up, down] = [64, -32].map(|power| b.constant(Type::Float, Type::Float.power_of_two(power)));
    let (is_tiny, scaled) = (is_below_normal(b, x), b.binary(Op::FMul, x, up));
    let normal = b.select(is_tiny, scaled, x);
    let result = b.math(math, &[normal]);
    if math != Math::sqrt {
        return result;
    }
    let unscaled = b.binary(Op::FMul, result, down);
    b.select(is_tiny, unscaled, result)
}

fn again_if_flushed(b: &mut Builder, value: Value) -> Value {
    let Inst { op, ty, flags, args, .. } = b.f[value].clone();
    let result = b.flagged(op, ty, &args, flags);
    let mut is_doubtful = b.fcmp(FloatCmp::Oeq, result, 0);
    for arg in args {
        if b.ty(arg) == Type::Float {
            let (is_tiny, is_nonzero) = (is_below_normal(b, arg), b.fcmp(FloatCmp::One, arg, 0));
            let is_denormal = b.and(is_tiny, is_nonzero);
            is_doubtful = b.or(is_doubtful, is_denormal);
        }
    }
    b.if_else(is_doubtful, |b| smallvec![in_double(b, value)], |_| smallvec![result])[0]
}

fn in_double(b: &mut Builder, value: Value) -> Value {
    let Op::Math(math @ (Math::sincos | Math::modf | Math::fract)) = b.f[value].op else {
        return widen(b, value, Type::Float, Type::Double);
    };
    let (x, second_at) = (b.f[value].args[0], b.f[value].args[1]);
    let (x, place) = (b.op(Op::FloatCast, Type::Double, &[x]), b.alloca(Type::Double, 1, Align::of(Type::Double)));
    let first = b.math(math, &[x, place]);
    let second = b.load(Type::Double, place, Align::of(Type::Double), Flags::NONE);
    let [first, second] = [first, second].map(|it| b.op(Op::FloatCast, Type::Float, &[it]));
    b.store(second_at, second, Align::of(Type::Float), Flags::NONE);
    if math != Math::fract {
        return first;
    }
    // Rounding must not take a fraction up to one.
    let (is_one, below_one) =
        (b.fcmp(FloatCmp::Oeq, first, Type::Float.power_of_two(0)), Type::Float.power_of_two(0) - 1);
    let below_one = b.constant(Type::Float, below_one);
    b.select(is_one, below_one, first)
}
