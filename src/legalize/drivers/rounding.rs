//! Rusticl's CPU device can round a Float64 tie toward zero where `rint` must take it to the even number.

use crate::ir::*;

/// Returns how many calls it replaced.
pub fn spell_out_ties(f: &mut Function) -> usize {
    f.rewrite(
        |_, inst| (inst.op, inst.ty) == (Op::Math(Math::rint), Type::Double),
        |b, call| nearest(b, b.f[call].args[0]).into(),
    )
}

/// Each step is exact.
fn nearest(b: &mut Builder, x: Value) -> Value {
    let [half, one] = [-1, 0].map(|power| b.constant(Type::Double, Type::Double.power_of_two(power)));
    let magnitude = b.math(Math::fabs, &[x]);
    let below = b.math(Math::floor, &[magnitude]);
    let (rest, halved) = (b.binary(Op::FSub, magnitude, below), b.binary(Op::FMul, below, half));
    let pairs = b.math(Math::floor, &[halved]);
    let is_odd = b.fcmp(FloatCmp::Olt, pairs, halved);
    let (reaches_half, passes_half) = (b.fcmp(FloatCmp::Ole, half, rest), b.fcmp(FloatCmp::Olt, half, rest));
    let (goes_up, above) = (b.select(is_odd, reaches_half, passes_half), b.binary(Op::FAdd, below, one));
    let rounded = b.select(goes_up, above, below);
    b.math(Math::copysign, &[rounded, x])
}
