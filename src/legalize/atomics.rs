//! Removes the atomics that the target has no instruction for, mostly by compare-and-swap on a whole word.
//!
//! ```text
//! old = atomic fadd p, x      =>         first = atomic load p
//!                                  loop: old = phi first, seen
//!                                        seen = atomic cmpxchg p, old, old + x
//!                                        if seen != old goto loop
//! ```

use crate::ir::*;
use crate::report::Report;
use crate::target::{ATOMIC_FLOAT_ADD, ATOMIC_FLOAT_MIN_MAX, ATOMIC_FLOAT16_ADD, Features, Target};
use crate::transform::arithmetic::extreme;
use smallvec::smallvec;

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    let mut sub_word = false;
    for f in &mut module.functions {
        super::orders::run(f, target, report);
        let count = f.rewrite(
            |_, inst| matches!(inst.op, Op::Atomic(..)),
            |b, value| {
                let inst = b.f[value].clone();
                let ty = inst.args.get(1).map_or(inst.ty, |&operand| b.ty(operand));
                sub_word |= ty.bits() < 32;
                lower(b, &inst, ty, target)
            },
        );
        report.changed("atomics expanded", count);
    }
    if sub_word {
        pad_variables(module);
    }
}

/// The word around a byte must be part of the same variable.
fn pad_variables(module: &mut Module) {
    for global in &mut module.globals {
        (global.size, global.align) = (global.size.next_multiple_of(4), global.align.max(4));
    }
    for inst in module.functions.iter_mut().flat_map(|f| &mut f.values) {
        if let Op::Alloca { element, count, align } = &mut inst.op {
            *count = count.next_multiple_of(4u64.div_ceil(element.size()) as u32);
            *align = Align::new(4).max(*align);
        }
    }
}

/// The value that an atomic leaves in memory that held `old`.
pub fn updated(b: &mut Builder, kind: Atomic, old: Value, operands: &[Value]) -> Value {
    let Some(&operand) = operands.first() else { return old };
    let pair = [old, operand];
    let choose = |b: &mut Builder, cmp, then, otherwise: Value| {
        let holds = b.cmp(cmp, old, operand);
        b.select(holds, then, otherwise)
    };
    match kind {
        Atomic::Load | Atomic::Store | Atomic::Exchange => operand,
        Atomic::CompareExchange => {
            let expected = b.cmp(Cmp::Eq, old, operands[1]);
            b.select(expected, operand, old)
        }
        Atomic::Add => b.add(old, operand),
        Atomic::Sub => b.sub(old, operand),
        Atomic::And => b.and(old, operand),
        Atomic::Or => b.or(old, operand),
        Atomic::Xor => b.xor(old, operand),
        Atomic::Nand => {
            let both = b.and(old, operand);
            b.not(both)
        }
        Atomic::SMin | Atomic::UMin => choose(b, Cmp::less(kind == Atomic::SMin), old, operand),
        Atomic::SMax | Atomic::UMax => choose(b, Cmp::less(kind == Atomic::SMax), operand, old),
        Atomic::FAdd => b.binary(Op::FAdd, old, operand),
        Atomic::FSub => b.binary(Op::FSub, old, operand),
        Atomic::FMin => extreme(b, Intrinsic::MinimumNum, old, operand, Flags::NONE),
        Atomic::FMax => extreme(b, Intrinsic::MaximumNum, old, operand, Flags::NONE),
        Atomic::FMinimum => b.intrinsic(Intrinsic::Minimum, &pair),
        Atomic::FMaximum => b.intrinsic(Intrinsic::Maximum, &pair),
        Atomic::SubSat => b.intrinsic(Intrinsic::SubSat(false), &pair),
        Atomic::SubCond => {
            let difference = b.sub(old, operand);
            choose(b, Cmp::Ult, old, difference)
        }
        Atomic::IncWrap => {
            let (next, zero) = (b.add(old, 1), b.constant(b.ty(old), 0));
            choose(b, Cmp::Ult, next, zero)
        }
        Atomic::DecWrap => {
            // Zero wraps to the largest number, so one comparison covers both reasons to start over.
            let previous = b.sub(old, 1);
            let in_range = b.cmp(Cmp::Ult, previous, operand);
            b.select(in_range, previous, operand)
        }
    }
}

/// Whether the device has an instruction for arithmetic on a float of type `ty` behind a `pointer`.
pub fn has_float_instruction(target: &Target, kind: Atomic, ty: Type, pointer: Type) -> bool {
    let adds = match kind {
        Atomic::FAdd | Atomic::FSub => true,
        Atomic::FMin | Atomic::FMax => false,
        _ => return false,
    };
    let (global, local) = match (ty, adds) {
        (Type::Half, true) => (Features::FP16_GLOBAL_ATOMIC_ADD, Features::FP16_LOCAL_ATOMIC_ADD),
        (Type::Float, true) => (Features::FP32_GLOBAL_ATOMIC_ADD, Features::FP32_LOCAL_ATOMIC_ADD),
        (Type::Double, true) => (Features::FP64_GLOBAL_ATOMIC_ADD, Features::FP64_LOCAL_ATOMIC_ADD),
        (Type::Half, false) => (Features::FP16_GLOBAL_ATOMIC_MIN_MAX, Features::FP16_LOCAL_ATOMIC_MIN_MAX),
        (Type::Float, false) => (Features::FP32_GLOBAL_ATOMIC_MIN_MAX, Features::FP32_LOCAL_ATOMIC_MIN_MAX),
        (Type::Double, false) => (Features::FP64_GLOBAL_ATOMIC_MIN_MAX, Features::FP64_LOCAL_ATOMIC_MIN_MAX),
        _ => return false,
    };
    if target.needs_ptx_library() {
        return adds && ty != Type::Half;
    }
    let spaces = match pointer {
        Type::Ptr(Space::Global) => global,
        Type::Ptr(Space::Local) => local,
        _ => global | local,
    };
    let has_type = ty != Type::Half || (target.has(Features::FP16) && (!adds || target.allows(ATOMIC_FLOAT16_ADD)));
    has_type && target.has(spaces) && target.allows(if adds { ATOMIC_FLOAT_ADD } else { ATOMIC_FLOAT_MIN_MAX })
}

fn lower(b: &mut Builder, inst: &Inst, ty: Type, target: &Target) -> Rewrite {
    use Atomic::*;
    let Op::Atomic(kind, scope, ordering) = inst.op else { return Rewrite::Keep };
    let (pointer, operands) = (inst.args[0], &inst.args[1..]);
    let is_native = has_float_instruction(target, kind, ty, b.ty(pointer));
    let old = match kind {
        FAdd | FSub if is_native && ty == Type::Float && target.needs_ptx_library() => add_without_flushing(b, inst),
        FAdd if is_native => return Rewrite::Keep,
        FSub if is_native => {
            let negated = b.op(Op::FNeg, ty, operands);
            b.op(Op::Atomic(FAdd, scope, ordering), ty, &[pointer, negated])
        }
        // The instructions may leave either of two zeros, where -0 must count as the lesser.
        FMin | FMax if is_native => {
            let is_zero = b.fcmp(FloatCmp::Oeq, operands[0], 0);
            let instruction = |b: &mut Builder| smallvec![b.op(inst.op, ty, &inst.args)];
            b.if_else(is_zero, |b| smallvec![compare_and_swap(b, inst, ty)], instruction)[0]
        }
        _ if ty.bits() < 32 => compare_and_swap(b, inst, ty),
        Load | Store | Exchange | CompareExchange if !ty.is_int() => {
            let args: Values = std::iter::once(pointer).chain(operands.iter().map(|&it| b.bits_of(it))).collect();
            let old = b.op(inst.op, if kind == Store { Type::Void } else { ty.as_int() }, &args);
            if kind == Store { old } else { b.reinterpret(old, ty) }
        }
        Load | Store | Exchange | CompareExchange | Add | Sub | And | Or | Xor | SMin | SMax | UMin | UMax => {
            return Rewrite::Keep;
        }
        _ => compare_and_swap(b, inst, ty),
    };
    if kind == Store { Rewrite::Remove } else { old.into() }
}

/// NVIDIA's instruction takes Float32 denormals for zero. Beside an operand that is not tiny they round away anyhow.
fn add_without_flushing(b: &mut Builder, inst: &Inst) -> Value {
    let Op::Atomic(kind, scope, ordering) = inst.op else { unreachable!("only atomics are offered") };
    let (ty, pointer) = (Type::Float, inst.args[0]);
    let operand = if kind == Atomic::FSub { b.op(Op::FNeg, ty, &inst.args[1..]) } else { inst.args[1] };
    let (magnitude, limit) = (b.math(Math::fabs, &[operand]), b.constant(ty, ty.power_of_two(-101)));
    let (is_tiny, is_zero) = (b.fcmp(FloatCmp::Olt, magnitude, limit), b.fcmp(FloatCmp::Oeq, operand, 0));
    // Zeros are common, and change nothing but a -0. That needs no loop.
    let add_zero = |b: &mut Builder| {
        let (zero, negative_zero) = (b.bits_of(operand), b.sign_bit(Type::I32));
        let swap = Op::Atomic(Atomic::CompareExchange, scope, ordering);
        let old = b.op(swap, Type::I32, &[pointer, zero, negative_zero]);
        smallvec![b.reinterpret(old, ty)]
    };
    let add_tiny = |b: &mut Builder| b.if_else(is_zero, add_zero, |b| smallvec![compare_and_swap(b, inst, ty)]);
    let add = |b: &mut Builder| smallvec![b.op(Op::Atomic(Atomic::FAdd, scope, ordering), ty, &[pointer, operand])];
    b.if_else(is_tiny, add_tiny, add)[0]
}

fn compare_and_swap(b: &mut Builder, inst: &Inst, ty: Type) -> Value {
    let Op::Atomic(kind, scope, ordering) = inst.op else { unreachable!("only atomics are offered") };
    let word = Type::int(ty.bits().max(32));
    let (mut address, mut shift) = (inst.args[0], b.constant(word, 0));
    if ty.bits() < 32 {
        let low_bits = b.op(Op::PtrToInt, Type::I8, &[address]);
        let position = b.and(low_bits, 3);
        let (narrow, wide) = (b.unsigned(position, word), b.unsigned(position, Type::I64));
        let back = b.neg(wide);
        (address, shift) = (b.offset(address, back), b.shl(narrow, 3));
    }
    let extract = |b: &mut Builder, whole: Value| {
        let bits = b.lshr(whole, shift);
        let bits = b.unsigned(bits, ty.as_int());
        b.reinterpret(bits, ty)
    };
    let first_ordering = if kind == Atomic::Load { ordering } else { Ordering::Relaxed };
    let mut whole = b.op(Op::Atomic(Atomic::Load, scope, first_ordering), word, &[address]);
    if kind != Atomic::Load {
        let mask = b.constant(word, ty.mask());
        let mask = b.shl(mask, shift);
        let neighbours = b.not(mask);
        whole = b.do_while(&[whole], |b, state| {
            let old = extract(b, state[0]);
            let new = updated(b, kind, old, &inst.args[1..]);
            let new = b.bits_of(new);
            let new = b.unsigned(new, word);
            let (new, kept) = (b.shl(new, shift), b.and(state[0], neighbours));
            let new = b.or(kept, new);
            let seen = b.op(Op::Atomic(Atomic::CompareExchange, scope, ordering), word, &[address, new, state[0]]);
            (b.cmp(Cmp::Ne, seen, state[0]), smallvec![seen])
        })[0];
    }
    extract(b, whole)
}
