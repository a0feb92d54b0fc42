//! Removes LLVM's intrinsics. The expansions hold for any width, and leave that to the `integers` pass.
//!
//! ```text
//! z = llvm.smax(x, y)      =>      z = select (x < y), y, x
//! ```

pub mod bits;
mod float;
pub mod signs;

use crate::ir::{Intrinsic::*, *};
use crate::report::Report;
use crate::target::{Features, Target};
use crate::transform::arithmetic::{combine, extreme};

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    let has_fma = target.has(Features::FMA);
    for f in &mut module.functions {
        if !target.keeps_signs_of_nans() {
            report.changed("changes of sign made on the bits", signs::keep_in_nans(f));
        }
        let count = f.rewrite(
            |_, inst| matches!(inst.op, Op::Intrinsic(_)),
            |b, value| {
                let Inst { op: Op::Intrinsic(intrinsic), ty, flags, args, .. } = b.f[value].clone() else {
                    return Rewrite::Keep;
                };
                if intrinsic == MulAdd && has_fma && ty.bits() > 16 {
                    return b.math(Math::fma, &args).into();
                }
                if matches!(intrinsic, Minimum | Maximum) && ty.bits() > 16 && target.has_quick_bit_merges() {
                    return float::extreme_by_choice(b, intrinsic == Minimum, args[0], args[1]).into();
                }
                expand(b, intrinsic, ty, &args, flags).into()
            },
        );
        report.changed("intrinsics expanded", count);
        report.changed("multiplications fused", if has_fma { float::fuse(f) } else { 0 });
    }
}

fn expand(b: &mut Builder, intrinsic: Intrinsic, ty: Type, args: &[Value], flags: Flags) -> Value {
    let (x, y) = (args[0], args[args.len().min(2) - 1]);
    match intrinsic {
        Abs => magnitude(b, x).0,
        Min(signed) => combine(b, if signed { Reduction::SMin } else { Reduction::UMin }, x, y),
        Max(signed) => combine(b, if signed { Reduction::SMax } else { Reduction::UMax }, x, y),
        Compare(signed) => {
            let (less, greater) = (b.cmp(Cmp::less(signed), x, y), b.cmp(Cmp::less(signed), y, x));
            let (minus_one, one_or_zero) = (b.ones(ty), b.unsigned(greater, ty));
            b.select(less, minus_one, one_or_zero)
        }
        AddOverflows(signed) => checked(b, Op::Add, signed, x, y).1,
        SubOverflows(signed) => checked(b, Op::Sub, signed, x, y).1,
        MulOverflows(signed) => multiplication_overflows(b, signed, x, y),
        AddSat(signed) => saturate(b, Op::Add, signed, x, y),
        SubSat(signed) => saturate(b, Op::Sub, signed, x, y),
        ShlSat(signed) => saturate(b, Op::Shl, signed, x, y),
        FunnelLeft | FunnelRight => bits::funnel(b, intrinsic == FunnelLeft, x, y, args[2]),
        LeadingZeros | TrailingZeros | CountOnes => {
            let count = bits::count(b, intrinsic, x);
            b.unsigned(count, ty)
        }
        ByteSwap => bits::reverse(b, x, 8),
        BitReverse => bits::reverse(b, x, 1),
        FloatToIntSat(signed) => float::to_int_saturating(b, x, ty, signed),
        Minimum | Maximum | MinimumNum | MaximumNum => extreme(b, intrinsic, x, y, flags),
        MulAdd => {
            let product = b.binary(Op::FMul, x, y);
            b.binary(Op::FAdd, product, args[2])
        }
        PowI => float::integer_power(b, x, y),
        Ldexp => float::scale(b, x, y),
        IsClass(classes) => float::is_class(b, x, classes),
    }
}

/// An integer's absolute value, and whether it was negative.
pub fn magnitude(b: &mut Builder, x: Value) -> (Value, Value) {
    let (negative, negated) = (b.is_negative(x), b.neg(x));
    (b.select(negative, negated, x), negative)
}

/// The wrapped result of an addition, subtraction or left shift, and whether it overflowed.
fn checked(b: &mut Builder, op: Op, signed: bool, x: Value, y: Value) -> (Value, Value) {
    let result = b.binary(op, x, y);
    let overflowed = match (op, signed) {
        (Op::Add, false) => b.cmp(Cmp::Ult, result, x),
        (Op::Sub, false) => b.cmp(Cmp::Ult, x, y),
        (Op::Add | Op::Sub, true) => {
            // The result lies on the side of `x` that the sign of `y` says, unless it wrapped.
            let moved_back = if op == Op::Add { b.cmp(Cmp::Slt, result, x) } else { b.cmp(Cmp::Slt, x, result) };
            let negative = b.is_negative(y);
            b.xor(moved_back, negative)
        }
        _ => {
            let back = b.binary(if signed { Op::AShr } else { Op::LShr }, result, y);
            b.cmp(Cmp::Ne, back, x)
        }
    };
    (result, overflowed)
}

fn saturate(b: &mut Builder, op: Op, signed: bool, x: Value, y: Value) -> Value {
    let (ty, (result, overflowed)) = (b.ty(x), checked(b, op, signed, x, y));
    let limit = match (op, signed) {
        (_, true) => {
            let (negative, lowest, highest) = (b.is_negative(x), b.sign_bit(ty), b.low_ones(ty, ty.bits() - 1));
            b.select(negative, lowest, highest)
        }
        (Op::Sub, false) => b.constant(ty, 0),
        (_, false) => b.ones(ty),
    };
    b.select(overflowed, limit, result)
}

fn multiplication_overflows(b: &mut Builder, signed: bool, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    let double = Type::int((2 * ty.bits()).max(32));
    let (x, y) = (b.resize(x, double, signed), b.resize(y, double, signed));
    let exact = b.mul(x, y);
    let wrapped = b.unsigned(exact, ty);
    let wrapped = b.resize(wrapped, double, signed);
    b.cmp(Cmp::Ne, exact, wrapped)
}
