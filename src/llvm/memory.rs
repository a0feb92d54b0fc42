//! Variables, addresses, loads and stores, by the module's data layout.

use super::Result;
use super::function::Body;
use super::globals::{built_in, small_int};
use super::instructions::lane;
use super::sys::{LLVMAtomicOrdering, LLVMTypeKind, Ty, Val};
use super::types::{Piece, child, scalar};
use crate::ir::*;
use crate::report::Refusal;
use smallvec::smallvec;

const MAX_VARIABLE_SIZE: u64 = 1 << 30;

/// LLVM's C API gives its largest alignment, 2^32, as zero.
pub fn alignment(source: Val) -> Align {
    Align::new(u64::from(source.alignment()) | 1 << 32)
}

fn is_atomic(source: Val) -> bool {
    source.ordering() != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
}

impl Piece {
    fn bytes(&self) -> u64 {
        (u64::from(self.ty.bits()) * u64::from(self.lanes)).div_ceil(8)
    }
}

impl<'m> Body<'m, '_, '_> {
    /// Private memory for `count` values of a type.
    pub fn variable(&mut self, ty: Ty<'m>, count: u64, align: Align) -> Result<Value> {
        let size = self.importer.types.size(ty)?.saturating_mul(count);
        if size > MAX_VARIABLE_SIZE {
            return Err(Refusal::new("a private variable over the limit of 1 GB", "Keep the data in a device array."));
        }
        let element = self.importer.types.storage_element(ty, size);
        Ok(self.b.alloca(element, (size / element.size()).max(1) as u32, align.max(Align::of(element))))
    }

    pub fn alloca(&mut self, source: Val<'m>) -> Result<Values> {
        let count = self.scalar(source, 0)?;
        let Some(count) = self.b.f.bits(count) else {
            let hint = "Private memory must have a size that is known at compile time. Use a tuple or a static array.";
            return Err(Refusal::new("a dynamic `alloca`", hint));
        };
        let variable = self.variable(source.allocated(), count, alignment(source))?;
        if self.may_repeat {
            self.late_allocas.push(variable);
        }
        Ok(smallvec![self.b.reinterpret(variable, scalar(source.ty())?)])
    }

    pub fn element_pointer(&mut self, gep: Val<'m>) -> Result<Values> {
        let mut pointers = self.get(gep.operand(0))?;
        if gep.ty().kind() == LLVMTypeKind::LLVMVectorTypeKind {
            pointers.resize(gep.ty().lanes() as usize, pointers[0]);
        }
        let in_bounds = gep.is_in_bounds();
        let mut ty = gep.source_element();
        let size = self.importer.types.size(ty)?;
        // Constant steps in a row make one addition.
        let mut pending = 0u64;
        for position in 1..gep.operand_count() {
            let source = gep.operand(position);
            let known = small_int(source).map(|index| index as u64);
            if position > 1 && ty.kind() == LLVMTypeKind::LLVMStructTypeKind {
                // In a GEP of vectors, it is one constant in every lane.
                let field =
                    known.or_else(|| Some(source.element(0)?.small_int())).expect("a field's index is constant");
                pending = pending.wrapping_add(self.importer.types.child_offset(ty, field));
                ty = child(ty, field);
                continue;
            }
            let stride = if position == 1 { size } else { self.importer.types.child_offset(ty, 1) };
            ty = if position == 1 { ty } else { ty.element() };
            if let Some(index) = known {
                pending = pending.wrapping_add(index.wrapping_mul(stride));
                continue;
            }
            let (indices, stride) = (self.get(source)?, self.b.constant(Type::I64, stride));
            for (number, pointer) in pointers.iter_mut().enumerate() {
                let index = self.b.resize(lane(&indices, number), Type::I64, true);
                let bytes = self.b.flagged(Op::Mul, Type::I64, &[index, stride], Flags::NO_SIGNED_WRAP.when(in_bounds));
                *pointer = self.step(*pointer, pending, in_bounds);
                *pointer = self.b.flagged(
                    Op::PtrAdd,
                    self.b.ty(*pointer),
                    &[*pointer, bytes],
                    Flags::IN_BOUNDS.when(in_bounds),
                );
            }
            pending = 0;
        }
        Ok(pointers.iter().map(|&pointer| self.step(pointer, pending, in_bounds)).collect())
    }

    fn step(&mut self, pointer: Value, bytes: u64, in_bounds: bool) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.b.constant(Type::I64, bytes);
        self.b.flagged(Op::PtrAdd, self.b.ty(pointer), &[pointer, bytes], Flags::IN_BOUNDS.when(in_bounds))
    }

    pub fn load(&mut self, source: Val<'m>) -> Result<Values> {
        if let Some(components) = self.load_built_in(source) {
            return Ok(components);
        }
        if is_atomic(source) {
            return self.atomic(source, source.instruction_opcode());
        }
        let pointer = self.scalar(source, 0)?;
        self.load_value(source.ty(), pointer, alignment(source), Flags::VOLATILE.when(source.is_volatile()))
    }

    fn load_built_in(&mut self, load: Val<'m>) -> Option<Values> {
        let (global, start) = self.importer.address(load.operand(0))?;
        let (variable, ty, count) = built_in(global?)?;
        let shape = self.importer.types.shape(load.ty()).ok()?;
        let component = |piece: &Piece| {
            let offset = piece.offset.wrapping_add_signed(start);
            let fits = (piece.ty, piece.lanes) == (ty, 1)
                && offset.is_multiple_of(ty.size())
                && offset / ty.size() < count.into();
            fits.then(|| self.b.op(Op::BuiltIn(variable, (offset / ty.size()) as u8), ty, &[]))
        };
        shape.pieces.iter().map(component).collect()
    }

    pub fn load_value(&mut self, ty: Ty<'m>, pointer: Value, align: Align, flags: Flags) -> Result<Values> {
        let mut scalars = Values::new();
        for piece in &self.importer.types.shape(ty)?.pieces {
            let (start, align) = (self.step(pointer, piece.offset, true), align.at(piece.offset));
            if piece.lanes == 1 {
                scalars.push(self.b.load(piece.ty, start, align, flags));
                continue;
            }
            let byte = |index| {
                let address = self.step(start, index, true);
                self.b.load(Type::I8, address, align.at(index), flags)
            };
            let bytes: Values = (0..piece.bytes()).map(byte).collect();
            scalars.extend(self.regroup(&bytes, piece.ty, piece.lanes as usize));
        }
        Ok(scalars)
    }

    pub fn store(&mut self, source: Val<'m>) -> Result<Values> {
        if is_atomic(source) {
            return self.atomic(source, source.instruction_opcode());
        }
        let (scalars, pointer) = (self.get(source.operand(0))?, self.scalar(source, 1)?);
        let (align, flags) = (alignment(source), Flags::VOLATILE.when(source.is_volatile()));
        let mut rest = &scalars[..];
        for piece in &self.importer.types.shape(source.operand(0).ty())?.pieces {
            let lanes;
            (lanes, rest) = rest.split_at(piece.lanes as usize);
            let units =
                if let [one] = *lanes { smallvec![one] } else { self.regroup(lanes, Type::I8, piece.bytes() as usize) };
            for (unit, offset) in units.into_iter().zip(piece.offset..) {
                let address = self.step(pointer, offset, true);
                self.b.store(address, unit, align.at(offset), flags);
            }
        }
        Ok(Values::new())
    }

    /// `memcpy`, `memmove` and `memset`.
    pub fn bulk(&mut self, call: Val<'m>, op: impl Fn(Align, Align) -> Op) -> Result<Values> {
        let [to, from, length, volatile] = [0, 1, 2, 3].map(|index| self.scalar(call, index));
        let length = self.b.unsigned(length?, Type::I64);
        let flags = Flags::VOLATILE.when(self.b.f.bits(volatile?) == Some(1));
        self.b.flagged(
            op(param_alignment(call, 0), param_alignment(call, 1)),
            Type::Void,
            &[to?, from?, length],
            flags,
        );
        Ok(Values::new())
    }
}

pub fn param_alignment(call: Val, index: u32) -> Align {
    Align::new(call.attribute(index + 1, super::ATTRIBUTES.align).map_or(1, |align| align.number()))
}
