//! The sections of a module, and the types and constants that must each be declared once.

use crate::ir::{Layout, Space, Type};
use rspirv::spirv::{Capability, Decoration, Op, StorageClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub type Id = u32;

#[derive(Default)]
pub struct Section(pub Vec<u32>);

impl Section {
    #[inline]
    pub fn put(&mut self, op: Op, operands: &[u32]) {
        self.joined(op, operands, &[]);
    }

    #[inline]
    pub fn joined(&mut self, op: Op, first: &[u32], rest: &[u32]) {
        let length = u16::try_from(1 + first.len() + rest.len()).unwrap_or_else(|_| crate::ir::too_large());
        self.0.reserve(length.into());
        self.0.push(u32::from(length) << 16 | op as u32);
        // Word by word: most lists are too short to pay for a call to `memcpy`.
        first.iter().chain(rest).for_each(|&word| self.0.push(word));
    }

    pub fn with_text(&mut self, op: Op, before: &[u32], text: &str, after: &[u32]) {
        let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        let mut rest: SmallVec<[u32; 32]> = text.as_bytes().chunks(4).map(word).collect();
        rest.extend(text.len().is_multiple_of(4).then_some(0));
        rest.extend_from_slice(after);
        self.joined(op, before, &rest);
    }
}

pub fn storage_class(space: Space) -> StorageClass {
    match space {
        Space::Private => StorageClass::Function,
        Space::Global => StorageClass::CrossWorkgroup,
        Space::Constant => StorageClass::UniformConstant,
        Space::Local => StorageClass::Workgroup,
        Space::Generic => StorageClass::Generic,
    }
}

#[derive(Default)]
pub struct Writer {
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<&'static str>,
    pub strings: Section,
    pub names: Section,
    pub decorations: Section,
    pub declarations: Section,
    pub imports: Section,
    pub code: Section,
    last_id: Id,
    /// The ids of the scalar types, by [`slot`], and of the pointers to them in each space.
    scalars: [Id; 16],
    pointers: [[Id; 5]; 16],
    constants: FxHashMap<(Id, u64), Id>,
    declared: FxHashMap<(Op, SmallVec<[u32; 4]>), Id>,
    files: FxHashMap<String, Id>,
}

fn slot(ty: Type) -> usize {
    match ty {
        Type::Void | Type::Tuple | Type::BFloat => 0,
        Type::Int(bits) => 1 + bits.ilog2() as usize,
        Type::Half => 8,
        Type::Float => 9,
        Type::Double => 10,
        Type::Ptr(space) => 11 + space as usize,
        Type::Vector { .. } => unreachable!("vectors are too many for a table"),
    }
}

impl Writer {
    pub const OPENCL_STD: Id = 1;

    pub fn new(values: usize) -> Self {
        let mut writer = Self { last_id: Self::OPENCL_STD, ..Self::default() };
        writer.capabilities.extend([Capability::Addresses, Capability::Kernel]);
        writer.code.0.reserve(5 * values);
        writer.names.0.reserve(128);
        writer.decorations.0.reserve(128);
        writer.declarations.0.reserve(512);
        writer.constants.reserve(100);
        writer.declared.reserve(24);
        writer
    }

    /// The first of `count` new ids.
    pub fn ids(&mut self, count: usize) -> Id {
        self.last_id += count as u32;
        self.last_id + 1 - count as u32
    }

    pub fn id(&mut self) -> Id {
        self.ids(1)
    }

    pub fn bound(&self) -> Id {
        self.last_id + 1
    }

    pub fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub fn extension(&mut self, name: &'static str) {
        if !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
    }

    pub fn name(&mut self, id: Id, name: &str) {
        // Only a kernel's name must be whole, and that is in its entry point.
        const MAX_LENGTH: usize = 4096;
        let end = (0..=name.len().min(MAX_LENGTH)).rfind(|&end| name.is_char_boundary(end)).unwrap_or(0);
        if end > 0 {
            self.names.with_text(Op::Name, &[id], &name[..end], &[]);
        }
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.decorations.joined(Op::Decorate, &[id, decoration as u32], operands);
    }

    pub fn file(&mut self, path: String) -> Id {
        if let Some(&known) = self.files.get(&path) {
            return known;
        }
        let id = self.id();
        self.strings.with_text(Op::String, &[id], &path.replace('\0', ""), &[]);
        *self.files.entry(path).or_insert(id)
    }

    pub fn declare_type(&mut self, op: Op, operands: &[u32]) -> Id {
        let next = self.last_id + 1;
        let id = *self.declared.entry((op, operands.into())).or_insert(next);
        if id == next {
            self.last_id = id;
            self.declarations.joined(op, &[id], operands);
        }
        id
    }

    /// A constant or variable that is not shared.
    pub fn declare_value(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        self.declarations.joined(op, &[ty, id], operands);
        id
    }

    /// Every pointer value points to bytes, and is cast where it is used.
    #[inline]
    pub fn ty(&mut self, ty: Type) -> Id {
        if ty.is_vector() {
            return self.vector(ty);
        }
        match self.scalars[slot(ty)] {
            0 => self.declare_scalar(ty),
            known => known,
        }
    }

    fn vector(&mut self, ty: Type) -> Id {
        self.require(if ty.lanes() > 4 { Capability::Vector16 } else { Capability::Kernel });
        let lane = self.ty(ty.lane());
        self.declare_type(Op::TypeVector, &[lane, ty.lanes().into()])
    }

    fn declare_scalar(&mut self, ty: Type) -> Id {
        let capability = match ty {
            Type::I8 => Capability::Int8,
            Type::I16 => Capability::Int16,
            Type::I64 => Capability::Int64,
            Type::Half => Capability::Float16,
            Type::Double => Capability::Float64,
            _ => Capability::Kernel,
        };
        self.require(capability);
        let id = match ty {
            Type::BOOL => self.declare_type(Op::TypeBool, &[]),
            Type::Int(bits) => self.declare_type(Op::TypeInt, &[bits.into(), 0]),
            Type::Ptr(space) => self.pointer_to(Type::I8, space),
            _ if ty.is_float() => self.declare_type(Op::TypeFloat, &[ty.bits()]),
            _ => self.declare_type(Op::TypeVoid, &[]),
        };
        self.scalars[slot(ty)] = id;
        id
    }

    pub fn pointer_to(&mut self, pointee: Type, space: Space) -> Id {
        if pointee.is_vector() {
            let vector = self.vector(pointee);
            return self.pointer(vector, storage_class(space));
        }
        if self.pointers[slot(pointee)][space as usize] == 0 {
            let pointee_id = self.ty(pointee);
            self.pointers[slot(pointee)][space as usize] = self.pointer(pointee_id, storage_class(space));
        }
        self.pointers[slot(pointee)][space as usize]
    }

    /// A pointer to some type of this size.
    pub fn pointer_to_bytes(&mut self, size: u16, space: Space) -> Id {
        let unit = Type::int(8 << (size | 8).trailing_zeros());
        match u64::from(size) / unit.size() {
            1 => self.pointer_to(unit, space),
            count => {
                let array = self.run_of(unit, count);
                self.pointer(array, storage_class(space))
            }
        }
    }

    pub fn pointer(&mut self, pointee: Id, class: StorageClass) -> Id {
        if class == StorageClass::Generic {
            self.require(Capability::GenericPointer);
        }
        self.declare_type(Op::TypePointer, &[class as u32, pointee])
    }

    pub fn array(&mut self, element: Id, count: u64) -> Id {
        let length = self.constant(Type::I64, count);
        self.declare_type(Op::TypeArray, &[element, length])
    }

    /// `count` scalars: an array, unless it is one.
    pub fn run_of(&mut self, element: Type, count: u64) -> Id {
        let element = self.ty(element);
        if count == 1 { element } else { self.array(element, count) }
    }

    pub fn structure(&mut self, layout: &Layout) -> Id {
        let fields: SmallVec<[Id; 16]> = layout.runs.iter().map(|&(ty, count)| self.run_of(ty, count)).collect();
        self.declare_type(Op::TypeStruct, &fields)
    }

    /// What a function with these results returns.
    pub fn results(&mut self, types: &[Type]) -> Id {
        match *types {
            [] => self.ty(Type::Void),
            [ty] => self.ty(ty),
            _ => self.structure(&Layout { runs: types.iter().map(|&ty| (ty, 1)).collect() }),
        }
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Id {
        let type_id = self.ty(ty);
        if let Some(&known) = self.constants.get(&(type_id, bits)) {
            return known;
        }
        let words = [bits as u32, (bits >> 32) as u32];
        let lanes = if ty.is_vector() { vec![self.constant(ty.lane(), bits); ty.lanes().into()] } else { Vec::new() };
        let (op, operands): (_, &[u32]) = match ty {
            Type::Vector { .. } => (Op::ConstantComposite, &lanes),
            Type::BOOL => (if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, &[]),
            Type::Ptr(_) => (Op::ConstantNull, &[]),
            _ => (Op::Constant, &words[..ty.bits().div_ceil(32) as usize]),
        };
        let id = self.declare_value(op, type_id, operands);
        self.constants.insert((type_id, bits), id);
        id
    }

    pub fn word(&mut self, value: u32) -> Id {
        self.constant(Type::I32, value.into())
    }
}
