//! Module-scope variables, their initializers, and built-in variables.

use super::Emitter;
use super::writer::{Id, storage_class};
use crate::ir::{BuiltIn, EntityRef, Global, Space, Type, built_in_shape};
use rspirv::spirv::{Decoration, Op, StorageClass};

/// An instruction holds fewer than 65,536 words, so a longer initializer is made of several arrays.
const MAX_ELEMENTS: u64 = 1 << 15;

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
        if global.space == Space::Local || (global.bytes.is_empty() && global.pointers.is_empty()) {
            let element = self.out.ty(global.element);
            let ty = self.out.array(element, size / global.element.size());
            return (ty, (global.space != Space::Local).then(|| self.out.declare_value(Op::ConstantNull, ty, &[])));
        }
        let element = if global.pointers.is_empty() { global.element } else { Type::I8 };
        let (mut fields, mut end) = (Vec::new(), 0);
        for pointer in &global.pointers {
            self.arrays(global, element, end..pointer.offset, &mut fields);
            let ty = self.out.ty(Type::Ptr(self.module[pointer.target].space));
            let mut address = self.out.declare_value(
                Op::SpecConstantOp,
                ty,
                &[Op::Bitcast as u32, self.globals[pointer.target.index()]],
            );
            if pointer.addend != 0 {
                let addend = self.out.constant(Type::I64, pointer.addend as u64);
                address = self.out.declare_value(Op::SpecConstantOp, ty, &[Op::PtrAccessChain as u32, address, addend]);
            }
            fields.push((ty, address));
            end = pointer.offset + 8;
        }
        self.arrays(global, element, end..size, &mut fields);
        if let [(ty, value)] = fields[..] {
            return (ty, Some(value));
        }
        let (types, values): (Vec<Id>, Vec<Id>) = fields.into_iter().unzip();
        let ty = self.out.id();
        self.out.declarations.joined(Op::TypeStruct, &[ty], &types);
        self.out.decorate(ty, Decoration::CPacked, &[]);
        let op = if global.pointers.is_empty() { Op::ConstantComposite } else { Op::SpecConstantComposite };
        (ty, Some(self.out.declare_value(op, ty, &values)))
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
