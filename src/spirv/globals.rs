//! Module-scope variables, their initializers, and built-in variables.

use super::Emitter;
use super::writer::{Id, storage_class};
use crate::ir::{BuiltIn, EntityRef, Global, Part, Relocation, Space, Type, built_in_shape};
use rspirv::spirv::{Decoration, Op, StorageClass};

/// An instruction holds fewer than 65,536 words, so a longer initializer is made of several arrays.
const MAX_ELEMENTS: u64 = 1 << 15;
/// From the specification's table of universal limits.
const MAX_FIELDS: usize = 16_383;

impl Emitter<'_> {
    pub(super) fn write_globals(&mut self) {
        // What an initializer points to comes before it.
        for id in self.module.used_globals() {
            let global = &self.module[id];
            let (ty, contents) = self.contents(global);
            let class = storage_class(global.space);
            let pointer = self.out.pointer(ty, class);
            let operands: Vec<u32> = std::iter::once(class as u32).chain(contents).collect();
            let variable = self.out.declare_value(Op::Variable, pointer, &operands);
            self.out.name(variable, &global.name);
            self.out.decorate(variable, Decoration::Alignment, &[global.align]);
            if global.read_only && global.space != Space::Local {
                self.out.decorate(variable, Decoration::Constant, &[]);
            }
            self.globals[id.index()] = variable;
        }
    }

    /// A variable's type and initializer.
    fn contents(&mut self, global: &Global) -> (Id, Option<Id>) {
        let size = global.size.max(global.element.size());
        if global.space == Space::Local {
            let element = self.out.ty(global.element);
            return (self.out.array(element, size / global.element.size()), None);
        }
        let (element, composite) = match global.pointers[..] {
            [] => (global.element, Op::ConstantComposite),
            _ => (Type::I8, Op::SpecConstantComposite),
        };
        let mut fields = Vec::new();
        for part in global.parts(size) {
            match part {
                Part::Bytes(range) => self.arrays(global, element, range, &mut fields),
                Part::Pointer(pointer) => fields.push(self.address(pointer)),
                Part::Zeros(length) => {
                    let element_id = self.out.ty(element);
                    let ty = self.out.array(element_id, length / element.size());
                    fields.push((ty, self.out.declare_value(Op::ConstantNull, ty, &[])));
                }
            }
        }
        while fields.len() > 1 {
            fields = fields.chunks(MAX_FIELDS).map(|fields| self.packed(composite, fields)).collect();
        }
        (fields[0].0, Some(fields[0].1))
    }

    fn address(&mut self, Relocation { target, addend, .. }: Relocation) -> (Id, Id) {
        let ty = self.out.ty(Type::Ptr(self.module[target].space));
        let start = self.out.declare_value(Op::SpecConstantOp, ty, &[Op::Bitcast as u32, self.globals[target.index()]]);
        if addend == 0 {
            return (ty, start);
        }
        let addend = self.out.constant(Type::I64, addend as u64);
        (ty, self.out.declare_value(Op::SpecConstantOp, ty, &[Op::PtrAccessChain as u32, start, addend]))
    }

    fn packed(&mut self, composite: Op, fields: &[(Id, Id)]) -> (Id, Id) {
        let (types, values): (Vec<Id>, Vec<Id>) = fields.iter().copied().unzip();
        let ty = self.out.id();
        self.out.declarations.joined(Op::TypeStruct, &[ty], &types);
        self.out.decorate(ty, Decoration::CPacked, &[]);
        (ty, self.out.declare_value(composite, ty, &values))
    }

    /// Appends the types and values of the arrays that hold a range of a variable's bytes.
    fn arrays(&mut self, global: &Global, element: Type, range: std::ops::Range<u64>, fields: &mut Vec<(Id, Id)>) {
        let (size, element_id) = (element.size(), self.out.ty(element));
        for start in range.clone().step_by((MAX_ELEMENTS * size) as usize) {
            let offsets = (start..range.end.min(start + MAX_ELEMENTS * size)).step_by(size as usize);
            let values: Vec<Id> = offsets.map(|offset| self.out.constant(element, global.read(offset, size))).collect();
            let ty = self.out.array(element_id, values.len() as u64);
            fields.push((ty, self.out.declare_value(Op::ConstantComposite, ty, &values)));
        }
    }

    /// A built-in variable, its type, and whether that is a vector.
    pub(super) fn built_in(&mut self, which: BuiltIn) -> (Id, Id, bool) {
        let (component, has_three) = built_in_shape(which).expect("the importer knows the variable");
        let component = self.out.ty(component);
        let ty = if has_three { self.out.declare_type(Op::TypeVector, &[component, 3]) } else { component };
        let known = self.built_ins.iter().find(|known| known.0 == which).map(|known| known.1);
        let variable = known.unwrap_or_else(|| {
            let pointer = self.out.pointer(ty, StorageClass::Input);
            let variable = self.out.declare_value(Op::Variable, pointer, &[StorageClass::Input as u32]);
            self.out.name(variable, &format!("__spirv_BuiltIn{which:?}"));
            self.out.decorate(variable, Decoration::BuiltIn, &[which as u32]);
            self.out.decorate(variable, Decoration::Constant, &[]);
            self.built_ins.push((which, variable));
            variable
        });
        (variable, ty, has_three)
    }
}
