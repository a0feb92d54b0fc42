//! Negation, `abs` and `copysign` as operations on bits. NVIDIA's own are additions, which lose the sign of a NaN.
//!
//! ```text
//! store -x      =>      store bits(x) ^ sign bit
//! ```

use crate::ir::*;

pub fn only_touches_sign(op: Op) -> bool {
    matches!(op, Op::FNeg | Op::Math(Math::fabs | Math::copysign))
}

/// The bits of such an operation's result, given a mask for the sign.
pub fn on_bits(b: &mut Builder, op: Op, args: &[Value], mask: Value) -> Value {
    let bits = b.bits_of(args[0]);
    if op == Op::FNeg {
        return b.xor(bits, mask);
    }
    let others = b.not(mask);
    let magnitude = b.and(bits, others);
    args.get(1).map_or(magnitude, |&other| {
        let other = b.bits_of(other);
        let sign = b.and(other, mask);
        b.or(magnitude, sign)
    })
}

/// Rewrites those whose result may be read as bits, and returns how many. The others cost a GPU nothing.
pub fn keep_in_nans(f: &mut Function) -> usize {
    if !f.has(only_touches_sign) {
        return 0;
    }
    let mut readers: Vec<Value> = f.blocks.iter().flat_map(|block| &block.exit.args).copied().collect();
    readers.extend(f.insts().flat_map(|(_, inst)| read_as_bits(inst)));
    let seen = f.sources(readers, passes_bits_on);
    f.rewrite(
        |_, inst| only_touches_sign(inst.op),
        |b, value| {
            if !seen.contains(value) {
                return Rewrite::Keep;
            }
            let Inst { op, ty, args, .. } = b.f[value].clone();
            let mask = unknown_mask(b, Type::int(ty.bits()));
            let bits = on_bits(b, op, &args, mask);
            b.reinterpret(bits, ty).into()
        },
    )
}

fn passes_bits_on(op: Op) -> bool {
    only_touches_sign(op) || matches!(op, Op::Select | Op::Freeze)
}

/// The operands in which one NaN is not as good as another.
fn read_as_bits(inst: &Inst) -> &[Value] {
    use Intrinsic::*;
    match inst.op {
        Op::Math(Math::copysign) => &inst.args[1..],
        Op::PRINTF => &inst.args,
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FCmp(_) | Op::Math(_) => &[],
        Op::FloatCast | Op::FloatToUInt | Op::FloatToSInt => &[],
        Op::Intrinsic(Minimum | Maximum | MinimumNum | MaximumNum | MulAdd) => &[],
        op if passes_bits_on(op) => &[],
        _ => &inst.args,
    }
}

/// The driver would turn a constant mask back into its own operation. It does not know that a launch has under 4 axes.
fn unknown_mask(b: &mut Builder, ty: Type) -> Value {
    let axes = b.built_in(BuiltIn::WorkDim, 0);
    let axes = b.unsigned(axes, ty);
    let negative = b.sub(axes, 4);
    b.and(negative, ty.sign_bit())
}
