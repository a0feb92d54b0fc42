//! Removes the atomics that the target has no instruction for, mostly by compare-and-swap on a whole word.

use crate::ir::*;
use crate::report::Report;
use crate::target::Target;
use smallvec::smallvec;

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    let mut sub_word = false;
    for f in &mut module.functions {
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
        Atomic::FMin => b.math(Math::fmin, &pair),
        Atomic::FMax => b.math(Math::fmax, &pair),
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

fn lower(b: &mut Builder, inst: &Inst, ty: Type, target: &Target) -> Rewrite {
    use Atomic::*;
    let Op::Atomic(kind, scope, ordering) = inst.op else { return Rewrite::Keep };
    let (pointer, operands) = (inst.args[0], &inst.args[1..]);
    let old = match kind {
        _ if ty.bits() < 32 => compare_and_swap(b, inst, ty),
        Load | Store | Exchange | CompareExchange if !ty.is_int() => {
            let args: Values = std::iter::once(pointer).chain(operands.iter().map(|&it| b.bits_of(it))).collect();
            let old = b.op(inst.op, if kind == Store { Type::Void } else { ty.as_int() }, &args);
            if kind == Store { old } else { b.reinterpret(old, ty) }
        }
        Load | Store | Exchange | CompareExchange | Add | Sub | And | Or | Xor | SMin | SMax | UMin | UMax => {
            return Rewrite::Keep;
        }
        FAdd if target.has_atomic_float_add() => return Rewrite::Keep,
        FMin | FMax if target.has_atomic_float_min_max() => return Rewrite::Keep,
        FSub if target.has_atomic_float_add() => {
            let negated = b.op(Op::FNeg, ty, operands);
            b.op(Op::Atomic(FAdd, scope, ordering), ty, &[pointer, negated])
        }
        _ => compare_and_swap(b, inst, ty),
    };
    if kind == Store { Rewrite::Remove } else { old.into() }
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
