//! Removes accesses of odd sizes or low alignment, `memset`, `memmove`, `memcpy` of unknown length, and writes
//! to by-value arguments.
//!
//! ```text
//! store i24 x, p, align 2      =>      store i16 trunc(x), p
//!                                      store i8 trunc(x >> 16), p + 2
//! ```

use crate::analysis::memory::Memory;
use crate::ir::*;
use crate::report::Report;
use crate::target::Target;
use smallvec::smallvec;

/// Up to this many units, a bulk operation is written out.
const MAX_UNROLLED: u64 = 32;

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    let any_alignment = target.has_unaligned_access();
    for id in module.kernels().collect::<Vec<_>>() {
        let written = Memory::with_callees(module, &module[id]).written_arguments();
        report.changed("by-value arguments copied", written.len());
        written.into_iter().for_each(|param| copy_argument(&mut module[id], param));
    }
    for f in &mut module.functions {
        f.hoist_allocas();
        let is_illegal = |f: &Function, inst: &Inst| {
            let (ty, align) = match inst.op {
                Op::Load(align) => (inst.ty, align),
                Op::Store(align) => (f[inst.args[1]].ty, align),
                _ => return false,
            };
            (ty.is_int() && !ty.is_native_int()) || (align < Align::of(ty) && !any_alignment)
        };
        let count = f.rewrite(is_illegal, |b, value| split(b, value, &module.globals, any_alignment));
        report.changed("accesses split by size or alignment", count);
        let count = f.rewrite(|_, inst| matches!(inst.op, Op::MemCopy(..) | Op::MemMove(..) | Op::MemSet(_)), bulk);
        report.changed("bulk operations expanded", count);
    }
}

/// PoCL gives all work-items of a group the same memory for a by-value argument, so it must not be written.
fn copy_argument(f: &mut Function, param: Value) {
    let position = f.params().iter().position(|&it| it == param).expect("a parameter");
    let Argument { size, align, .. } = f.kernel.as_ref().expect("a kernel").arguments[position];
    let (passed, align) = (f.new_param(f[param].ty), Align::new(align.into()));
    f[Function::ENTRY].params[position] = passed;
    let rest = std::mem::take(&mut f[Function::ENTRY].insts);
    let mut b = f.at(Function::ENTRY);
    let (copy, length) =
        (b.alloca(Type::I64, size.div_ceil(8).max(1) as u32, align.max(Align::new(8))), b.constant(Type::I64, size));
    b.op(Op::MemCopy(align, align), Type::Void, &[copy, passed, length]);
    f[Function::ENTRY].insts.extend(rest);
    f.replace(param, copy);
    f.apply_replacements();
}

fn known_alignment(f: &Function, mut pointer: Value, globals: &[Global]) -> Align {
    const MAX_OFFSETS: usize = 16;
    let mut offsets = 0;
    for _ in 0..MAX_OFFSETS {
        match f[pointer].op {
            Op::Alloca { align, .. } => return align.at(offsets),
            Op::Global(id) => return Align::new(globals[id.index()].align.into()).at(offsets),
            Op::PtrAdd => offsets |= factor(f, f[pointer].args[1]),
            Op::SpaceCast => {}
            _ => break,
        }
        pointer = f[pointer].args[0];
    }
    Align::new(1)
}

fn split(b: &mut Builder, access: Value, globals: &[Global], any_alignment: bool) -> Rewrite {
    let Inst { op: Op::Load(align) | Op::Store(align), ty, flags, args, .. } = b.f[access].clone() else {
        return Rewrite::Keep;
    };
    let (pointer, stored) = (args[0], args.get(1).copied());
    let (ty, align) = (stored.map_or(ty, |value| b.ty(value)), align.max(known_alignment(b.f, pointer, globals)));
    if !ty.is_int() && align >= Align::of(ty) {
        b.f[access].op = if stored.is_some() { Op::Store(align) } else { Op::Load(align) };
        return Rewrite::Keep;
    }
    let mut bits = match stored {
        Some(value) => b.bits_of(value),
        None => b.constant(ty.as_int(), 0),
    };
    let mut offset = 0;
    while offset < ty.size() {
        let aligned = if any_alignment { 8 } else { align.at(offset).bytes().min(8) };
        let size = aligned.min(1 << (ty.size() - offset).ilog2());
        let (unit, address) = (Type::int(8 * size as u32), b.offset(pointer, offset));
        if stored.is_some() {
            let part = b.lshr(bits, 8 * offset);
            let part = b.unsigned(part, unit);
            b.store(address, part, align.at(offset), flags);
        } else {
            let part = b.load(unit, address, align.at(offset), flags);
            let part = b.unsigned(part, ty.as_int());
            let part = b.shl(part, 8 * offset);
            bits = b.or(bits, part);
        }
        offset += size;
    }
    if stored.is_some() { Rewrite::Remove } else { b.reinterpret(bits, ty).into() }
}

/// A number whose lowest set bit `length` is a multiple of.
fn factor(f: &Function, length: Value) -> u64 {
    let Inst { op, ref args, .. } = f[length];
    match (op, args.get(1).and_then(|&right| f.bits(right))) {
        (Op::Const(bytes), _) | (Op::Mul | Op::And, Some(bytes)) => bytes,
        (Op::Shl, Some(shift)) => 1 << shift.min(3),
        _ => 1,
    }
}

fn bulk(b: &mut Builder, value: Value) -> Rewrite {
    let Inst { op, flags, args, .. } = b.f[value].clone();
    let [to, from, length] = args[..] else { unreachable!("a bulk operation has three arguments") };
    let align = match op {
        _ if b.f.bits(length) == Some(0) => return Rewrite::Remove,
        // A driver sees through a whole copy better than through its parts, and pointers in it stay pointers.
        Op::MemCopy(..) if b.f.bits(length).is_some() => return Rewrite::Keep,
        Op::MemCopy(first, second) | Op::MemMove(first, second) => first.min(second),
        Op::MemSet(align) => align,
        _ => unreachable!("only bulk operations are offered"),
    };
    let align = align.at(8).at(factor(b.f, length));
    let (size, unit) = (align.bytes(), Type::int(8 * align.bytes() as u32));
    let fill = matches!(op, Op::MemSet(_)).then(|| {
        let byte = b.unsigned(from, unit);
        b.mul(byte, 0x0101_0101_0101_0101)
    });
    let read = |b: &mut Builder, offset: Value| {
        fill.unwrap_or_else(|| {
            let address = b.offset(from, offset);
            b.load(unit, address, align, flags)
        })
    };
    let write = |b: &mut Builder, offset: Value, value: Value| {
        let address = b.offset(to, offset);
        b.store(address, value, align, flags);
    };
    if let Some(count) = b.f.bits(length).map(|bytes| bytes / size).filter(|&count| count <= MAX_UNROLLED) {
        let offsets: Values = (0..count).map(|index| b.constant(Type::I64, index * size)).collect();
        let values: Values = offsets.iter().map(|&offset| read(b, offset)).collect();
        offsets.into_iter().zip(values).for_each(|(offset, value)| write(b, offset, value));
        return Rewrite::Remove;
    }
    let backward = if matches!(op, Op::MemMove(..)) {
        let (to, from) = (b.bits_of(to), b.bits_of(from));
        b.cmp(Cmp::Ult, from, to)
    } else {
        b.bool(false)
    };
    let (zero, any, last) = (b.constant(Type::I64, 0), b.cmp(Cmp::Ne, length, 0), b.sub(length, size));
    b.if_then(any, |b| {
        b.do_while(&[zero], |b, done| {
            let from_end = b.sub(last, done[0]);
            let offset = b.select(backward, from_end, done[0]);
            let value = read(b, offset);
            write(b, offset, value);
            let done = b.add(done[0], size);
            (b.cmp(Cmp::Ult, done, length), smallvec![done])
        });
    });
    Rewrite::Remove
}
