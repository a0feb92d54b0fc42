//! LLVM's types as lists of scalars.

use super::Result;
use super::sys::{DataLayout, LLVMTypeKind::*, Ty};
use crate::ir::{Space, Type};
use crate::report::Refusal;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

pub const MAX_WIDTH: u32 = 4096;
pub const MAX_NESTING: usize = 256;
const MAX_SCALARS: u64 = 1 << 16;
/// Far above any device's memory, and far enough below 2^64 that sizes in bits cannot overflow.
const MAX_SIZE: u64 = 1 << 48;

/// Scalars that memory holds as a unit: one, or the lanes of a vector that share bytes.
#[derive(Clone, Copy)]
pub struct Piece {
    pub offset: u64,
    pub ty: Type,
    pub lanes: u32,
}

#[derive(Default)]
pub struct Shape {
    pub scalars: SmallVec<[Type; 4]>,
    pub pieces: SmallVec<[Piece; 2]>,
}

#[derive(Clone, Copy)]
struct Measure {
    scalars: u64,
    depth: usize,
    size: u64,
}

pub struct Types<'m> {
    pub layout: DataLayout<'m>,
    measures: FxHashMap<Ty<'m>, Measure>,
    shapes: FxHashMap<Ty<'m>, Rc<Shape>>,
}

pub fn too_deep() -> Refusal {
    let what = format!("a type or constant nested deeper than the limit of {MAX_NESTING}");
    Refusal::new(what, "Flatten the data structure.")
}

/// The type of a scalar, or of a vector's lanes.
pub fn scalar(ty: Ty) -> Result<Type> {
    Ok(match ty.kind() {
        LLVMIntegerTypeKind if ty.width() <= MAX_WIDTH => Type::int(ty.width()),
        LLVMIntegerTypeKind => {
            let what = format!("the type i{}: the limit is {MAX_WIDTH} bits", ty.width());
            return Err(Refusal::new(what, "Split the number into narrower integers."));
        }
        LLVMPointerTypeKind => Type::Ptr(match ty.address_space() {
            // 7 holds the built-in variables, and 10 to 13 are Julia's marks for its garbage collector.
            0 | 7 | 10..=13 => Space::Private,
            1 | 5 | 6 => Space::Global,
            2 => Space::Constant,
            3 => Space::Local,
            4 => Space::Generic,
            other => return Err(Refusal::new(format!("address space {other}"), "OpenCL has the spaces 0 to 4.")),
        }),
        LLVMFloatTypeKind => Type::Float,
        LLVMDoubleTypeKind => Type::Double,
        LLVMHalfTypeKind => Type::Half,
        LLVMBFloatTypeKind => Type::BFloat,
        LLVMVectorTypeKind => return scalar(ty.element()),
        _ => return Err(unsupported(ty)),
    })
}

fn unsupported(ty: Ty) -> Refusal {
    Refusal::new(format!("the type {}", ty.spelling()), "Use integers, pointers, and floats of up to 64 bits.")
}

/// The number of an aggregate's fields or elements, or `None` for any other type.
pub fn child_count(ty: Ty) -> Option<u64> {
    match ty.kind() {
        LLVMStructTypeKind => Some(ty.field_count().into()),
        LLVMArrayTypeKind => Some(ty.array_length()),
        LLVMVectorTypeKind => Some(ty.lanes().into()),
        _ => None,
    }
}

pub fn child(ty: Ty<'_>, index: u64) -> Ty<'_> {
    if ty.kind() == LLVMStructTypeKind { ty.field(index as u32) } else { ty.element() }
}

/// Whether a vector's lanes are not whole bytes.
pub fn is_bit_packed(ty: Ty) -> bool {
    ty.kind() == LLVMVectorTypeKind && scalar(ty).is_ok_and(|lane| lane.bits() % 8 != 0)
}

impl<'m> Types<'m> {
    pub fn new(layout: DataLayout<'m>) -> Self {
        let shapes = FxHashMap::with_capacity_and_hasher(14, Default::default());
        Self { layout, measures: FxHashMap::with_capacity_and_hasher(28, Default::default()), shapes }
    }

    /// Checks the limits that make it safe to recurse on a type and to ask LLVM for its layout.
    fn measure(&mut self, ty: Ty<'m>, above: usize) -> Result<Measure> {
        if let Some(&known) = self.measures.get(&ty) {
            return Ok(known);
        }
        let (scalars, depth) = match child_count(ty) {
            Some(count) => self.measure_children(ty, count, above)?,
            None => (1, 0),
        };
        if matches!(ty.kind(), LLVMScalableVectorTypeKind | LLVMTargetExtTypeKind) || !ty.is_sized() {
            return Err(unsupported(ty));
        }
        Ok(*self.measures.entry(ty).or_insert(Measure { scalars, depth, size: self.layout.size(ty) }))
    }

    /// An aggregate's number of scalars, and its depth.
    fn measure_children(&mut self, ty: Ty<'m>, count: u64, above: usize) -> Result<(u64, usize)> {
        let (kinds, repeats) = if ty.kind() == LLVMStructTypeKind { (count, 1) } else { (1, count) };
        let (mut scalars, mut depth, mut size) = (0u64, 1, 0u64);
        for index in 0..kinds {
            let inner =
                if above < MAX_NESTING { self.measure(child(ty, index), above + 1)? } else { return Err(too_deep()) };
            scalars = scalars.saturating_add(inner.scalars.saturating_mul(repeats));
            depth = depth.max(inner.depth + 1);
            size = size.saturating_add(inner.size.saturating_mul(repeats));
        }
        match () {
            () if depth > MAX_NESTING => Err(too_deep()),
            () if size > MAX_SIZE => Err(Refusal::new("a type larger than any device's memory", "Use a smaller type.")),
            () => Ok((scalars, depth)),
        }
    }

    pub fn size(&mut self, ty: Ty<'m>) -> Result<u64> {
        Ok(self.measure(ty, 0)?.size)
    }

    /// Where a measured aggregate's field or element starts.
    pub fn child_offset(&self, ty: Ty<'m>, index: u64) -> u64 {
        match ty.kind() {
            LLVMStructTypeKind => self.layout.field_offset(ty, index as u32),
            LLVMVectorTypeKind => index * scalar(ty).map_or(0, Type::size),
            _ => index * self.measures[&ty.element()].size,
        }
    }

    pub fn shape(&mut self, ty: Ty<'m>) -> Result<Rc<Shape>> {
        if let Some(known) = self.shapes.get(&ty) {
            return Ok(known.clone());
        }
        let mut shape = Shape::default();
        if ty.kind() != LLVMVoidTypeKind {
            if self.measure(ty, 0)?.scalars > MAX_SCALARS {
                let what = format!("a value of more scalars than the limit of {MAX_SCALARS}");
                return Err(Refusal::new(what, "Keep the data in an array."));
            }
            self.flatten(ty, 0, &mut shape)?;
        }
        Ok(self.shapes.entry(ty).or_insert(Rc::new(shape)).clone())
    }

    fn flatten(&mut self, ty: Ty<'m>, offset: u64, shape: &mut Shape) -> Result<()> {
        match child_count(ty) {
            Some(_) if self.measure(ty, 0)?.scalars == 0 => {}
            Some(count) if !is_bit_packed(ty) => {
                for index in 0..count {
                    self.flatten(child(ty, index), offset + self.child_offset(ty, index), shape)?;
                }
            }
            lanes => {
                let piece = Piece { offset, ty: scalar(ty)?, lanes: lanes.unwrap_or(1) as u32 };
                shape.scalars.extend((0..piece.lanes).map(|_| piece.ty));
                shape.pieces.push(piece);
            }
        }
        Ok(())
    }

    /// Which of an aggregate's scalars make up the member at `path`.
    pub fn member(&mut self, mut ty: Ty<'m>, path: &[u32]) -> Result<std::ops::Range<usize>> {
        let mut start = 0;
        for &index in path {
            start += match ty.kind() {
                LLVMStructTypeKind => {
                    (0..index).map(|field| Ok(self.measure(ty.field(field), 0)?.scalars)).sum::<Result<u64>>()?
                }
                _ => u64::from(index) * self.measure(ty.element(), 0)?.scalars,
            };
            ty = child(ty, index.into());
        }
        Ok(start as usize..(start + self.measure(ty, 0)?.scalars) as usize)
    }

    /// The scalar that a variable of this measured type is best declared an array of.
    pub fn storage_element(&self, ty: Ty<'m>, size: u64) -> Type {
        let mut first = ty;
        while child_count(first).is_some_and(|count| count > 0) {
            first = child(first, 0);
        }
        let align = u64::from(self.layout.align(ty)).min(8);
        match scalar(first) {
            Ok(it) if (it.is_native_int() || it == Type::Float) && it.size() == align && size.is_multiple_of(align) => {
                it
            }
            _ => Type::int(8 << (size | align).trailing_zeros()),
        }
    }
}
