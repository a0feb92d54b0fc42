//! Builds what the library of PoCL's CUDA device lacks or gets wrong from functions that it gets right.

use crate::ir::*;
use crate::legalize::floats::next_after;
use crate::report::{Refusal, Report};

/// The driver would fail to link these, and not say why.
pub fn refuse_missing(f: &Function, report: &mut Report) {
    for (_, inst) in f.insts() {
        if let Op::Math(math @ (Math::erf | Math::erfc)) = inst.op {
            let what = format!("`{math:?}`: PoCL's CUDA device does not have it");
            report.refuse(Refusal::new(what, "Call a version that is written in Julia."), inst.loc);
        }
    }
}

pub fn run(f: &mut Function) -> usize {
    let widened = f.rewrite(lacks_half, |b, value| widen(b, value, Type::Half, Type::Float).into());
    let is_broken = |_: &Function, inst: &Inst| match inst.op {
        // For Float16 it does not link, and for Float32 it skips the denormals.
        Op::Math(Math::nextafter) => inst.ty != Type::Double,
        op => matches!(op, Op::Math(Math::fmod | Math::frexp | Math::pown | Math::rootn | Math::exp10)),
    };
    widened + f.rewrite(is_broken, |b, value| replace(b, value).into())
}

/// Those that write a second result are computed in Float32 from the start.
fn lacks_half(f: &Function, inst: &Inst) -> bool {
    // Through Float32 these two would give another result.
    let widens = matches!(inst.op, Op::Math(math) if !matches!(math, Math::fma | Math::nextafter));
    widens && f[inst.args[0]].ty == Type::Half
}

/// The same operation in a wider type.
pub fn widen(b: &mut Builder, value: Value, narrow: Type, wide: Type) -> Value {
    let Inst { op, ty, args, .. } = b.f[value].clone();
    let extend = |&arg: &Value| if b.ty(arg) == narrow { b.op(Op::FloatCast, wide, &[arg]) } else { arg };
    let args: Values = args.iter().map(extend).collect();
    if ty != narrow {
        return b.op(op, ty, &args);
    }
    let result = b.op(op, wide, &args);
    b.op(Op::FloatCast, ty, &[result])
}

fn replace(b: &mut Builder, value: Value) -> Value {
    let Inst { op, ty, args, .. } = b.f[value].clone();
    match op {
        Op::Math(Math::nextafter) => next_after(b, &args, &args),
        Op::Math(Math::fmod) => fmod(b, args[0], args[1]),
        Op::Math(Math::frexp) => frexp(b, args[0], args[1]),
        Op::Math(math @ (Math::pown | Math::rootn)) => power(b, math, args[0], args[1]),
        _ => {
            let ten = b.constant(ty, if ty == Type::Float { 10f32.to_bits().into() } else { 10f64.to_bits() });
            b.math(Math::pow, &[ten, args[0]])
        }
    }
}

/// The library's rounds the quotient. Its `remainder` is exact, and so is this sum.
fn fmod(b: &mut Builder, x: Value, y: Value) -> Value {
    let [dividend, divisor] = [x, y].map(|it| b.math(Math::fabs, &[it]));
    let (nearest, zero) = (b.math(Math::remainder, &[dividend, divisor]), b.constant(b.ty(x), 0));
    let (overshot, raised) = (b.fcmp(FloatCmp::Olt, nearest, zero), b.binary(Op::FAdd, nearest, divisor));
    let magnitude = b.select(overshot, raised, nearest);
    b.math(Math::copysign, &[magnitude, x])
}

/// The library's does not link for Float64, and silently ends the kernel for Float32.
fn frexp(b: &mut Builder, x: Value, exponent_at: Value) -> Value {
    let ty = b.ty(x);
    let (magnitude, zero, infinity) = (b.math(Math::fabs, &[x]), b.constant(ty, 0), b.constant(ty, ty.infinity()));
    let (is_nonzero, is_finite) = (b.fcmp(FloatCmp::One, x, zero), b.fcmp(FloatCmp::Olt, magnitude, infinity));
    let (has_exponent, logarithm) = (b.and(is_nonzero, is_finite), b.op(Op::Math(Math::ilogb), Type::I32, &[x]));
    let raised = b.add(logarithm, 1);
    let exponent = b.select(has_exponent, raised, 0);
    b.store(exponent_at, exponent, Align::of(Type::I32), Flags::NONE);
    let down = b.neg(exponent);
    b.math(Math::ldexp, &[x, down])
}

/// The library's `pown` does not build, and its `rootn` takes no negative number.
fn power(b: &mut Builder, math: Math, x: Value, exponent: Value) -> Value {
    let lowest = b.and(exponent, 1);
    let (is_odd, magnitude) = (b.cmp(Cmp::Ne, lowest, 0), b.math(Math::fabs, &[x]));
    let power = if math == Math::pown {
        let real = b.op(Op::SIntToFloat, b.ty(x), &[exponent]);
        b.math(Math::pow, &[magnitude, real])
    } else {
        let radicand = b.select(is_odd, magnitude, x);
        b.math(math, &[radicand, exponent])
    };
    let signed = b.math(Math::copysign, &[power, x]);
    b.select(is_odd, signed, power)
}
