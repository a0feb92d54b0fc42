//! What the host passes to a kernel, and the sizes that the kernel asks for.

use super::function::Body;
use super::sys::{Ty, Val};
use super::types::{child_count, scalar};
use super::{ATTRIBUTES, Importer, Result, SPIR_KERNEL};
use crate::ir::*;
use crate::report::Refusal;
use crate::target::Features;
use smallvec::smallvec;

impl<'m> Body<'m, '_, '_> {
    pub fn kernel_params(&mut self, source: Val<'m>) -> Result<()> {
        let sizes = |name| {
            source.metadata_numbers(name).map(|sizes| [0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&it| it as u32)))
        };
        let mut kernel = Kernel {
            group_size: sizes("reqd_work_group_size"),
            group_size_hint: sizes("work_group_size_hint"),
            ..Kernel::default()
        };
        self.b.f.kernel = Some(Kernel::default());
        if source.name().is_empty() || source.name().contains(['\0', char::REPLACEMENT_CHARACTER]) {
            return Err(Refusal::new("a kernel whose name is empty or not text", "Give the kernel a UTF-8 name."));
        }
        for index in 0..source.param_count() {
            let param = source.param(index);
            let by_value = source.attribute(index + 1, ATTRIBUTES.by_value).map(|attribute| attribute.ty());
            let ty = by_value.unwrap_or(param.ty());
            let size = self.importer.types.size(ty)?;
            let direct =
                if by_value.is_some() || child_count(ty).is_some() { None } else { self.passed_as(scalar(ty)?, size) };
            let argument = Argument {
                name: param.name().replace('\0', ""),
                source_type: if self.importer.describe { ty.spelling() } else { String::new() },
                size,
                align: self.importer.types.layout.align(ty),
                by_value: direct.is_none().then(|| self.struct_layout(ty, size)).transpose()?,
                no_alias: direct.is_some() && source.attribute(index + 1, ATTRIBUTES.no_alias).is_some(),
                read_only: direct.is_some() && source.attribute(index + 1, ATTRIBUTES.read_only).is_some(),
            };
            let passed = self.b.f.add_param(Function::ENTRY, direct.unwrap_or(Type::Ptr(Space::Private)));
            let scalars = match direct {
                None if by_value.is_none() => {
                    self.load_value(ty, passed, Align::new(argument.align.into()), Flags::NONE)?
                }
                _ => match scalar(param.ty())? {
                    wanted @ Type::Int(_) => smallvec![self.b.unsigned(passed, wanted)],
                    wanted => smallvec![self.b.reinterpret(passed, wanted)],
                },
            };
            self.define(param, &scalars);
            self.b.f.param_names.push(argument.name.clone());
            kernel.arguments.push(argument);
        }
        self.b.f.kernel = Some(kernel);
        Ok(())
    }

    /// The legal type that carries the `size` bytes of a scalar, if there is one.
    fn passed_as(&self, ty: Type, size: u64) -> Option<Type> {
        let has = |feature| self.importer.target.has(feature);
        match ty {
            // The host can only pass a device address.
            Type::Ptr(Space::Private | Space::Generic) => Some(Type::Ptr(Space::Global)),
            Type::Ptr(_) | Type::Float => Some(ty),
            Type::Half if has(Features::FP16) => Some(ty),
            Type::Double if has(Features::FP64) => Some(ty),
            _ => matches!(size, 1 | 2 | 4 | 8).then(|| Type::int(8 * size as u32)),
        }
    }

    /// A struct that OpenCL lays out in the same `size` bytes as the module's data layout does `ty`.
    fn struct_layout(&mut self, ty: Ty<'m>, size: u64) -> Result<Layout> {
        let widest = Align::new(size | u64::from(self.importer.types.layout.align(ty))).bytes();
        let (mut layout, mut end) = (Layout::default(), 0);
        for piece in self.importer.types.shape(ty)?.pieces.iter().filter(|piece| piece.lanes == 1) {
            let (field, count) = match piece.ty {
                Type::Ptr(_) => (Type::Ptr(Space::Global), 1),
                Type::Int(bits) if bits.is_multiple_of(64) => (Type::I64, u64::from(bits / 64)),
                other => (self.passed_as(other, other.size()).unwrap_or(Type::I8), 1),
            };
            // Anything else is covered by bytes.
            if field.size() <= widest && piece.offset.is_multiple_of(field.size()) {
                layout.push(Type::I8, piece.offset - end);
                layout.push(field, count);
                end = piece.offset + field.size() * count;
            }
        }
        layout.push(Type::I8, size - end);
        if size == 0 {
            // OpenCL cannot set an argument of no bytes, so the host passes one.
            layout.push(Type::I8, 1);
        }
        Ok(layout)
    }
}

impl<'m> Importer<'m, '_> {
    /// GPUCompiler can leave the size on the module's other functions alone. It counts if a kernel can tell.
    pub(super) fn set_sub_group_sizes(&mut self, functions: impl Iterator<Item = Val<'m>>) {
        let size = |function: Val| Some(*function.metadata_numbers("intel_reqd_sub_group_size")?.first()? as u32);
        let can_tell = self.module.functions.iter().any(|f| f.has(Op::is_for_sub_group));
        let inherited = functions.filter(|f| can_tell && f.calling_convention() != SPIR_KERNEL).find_map(size);
        for (f, &(source, _)) in self.module.functions.iter_mut().zip(&self.needed) {
            if let Some(kernel) = &mut f.kernel {
                kernel.sub_group_size = size(source).or(inherited);
            }
        }
    }
}
