//! Global variables and their first contents.

use super::constants::{limb, unsupported};
use super::function::Body;
use super::sys::{LLVMOpcode::*, LLVMTypeKind, LLVMValueKind::*, Val};
use super::types::{MAX_NESTING, child, child_count, is_bit_packed, scalar};
use super::{Importer, Result};
use crate::ir::*;
use crate::report::Refusal;

const MAX_GLOBAL_BYTES: u64 = 256 << 20;

/// The built-in variable that a global is, in whatever address space it was declared.
pub fn built_in(global: Val) -> Option<(BuiltIn, Type, u8)> {
    let variable = global.name().strip_prefix("__spirv_BuiltIn")?.parse().ok()?;
    let (ty, has_three) = built_in_shape(variable)?;
    Some((variable, ty, if has_three { 3 } else { 1 }))
}

fn is_zero(constant: Val) -> bool {
    matches!(
        constant.kind(),
        LLVMUndefValueValueKind
            | LLVMPoisonValueKind
            | LLVMConstantAggregateZeroValueKind
            | LLVMConstantPointerNullValueKind
    )
}

pub fn small_int(value: Val) -> Option<i64> {
    let ty = Some(value).filter(|it| it.kind() == LLVMConstantIntValueKind)?.ty();
    (ty.kind() == LLVMTypeKind::LLVMIntegerTypeKind && ty.width() <= 64).then(|| value.signed_int())
}

impl<'m> Body<'m, '_, '_> {
    pub fn global(&mut self, source: Val<'m>) -> Result<Value> {
        let pointer = scalar(source.ty())?;
        let Some((variable, ty, count)) = built_in(source) else {
            let id = self.importer.need_global(source, self.b.loc)?;
            return Ok(self.b.f.global(id, pointer.space().expect("a global is a pointer")));
        };
        // A use other than a plain load gets a private copy, which any pointer arithmetic works on.
        let copy = self.b.alloca(ty, 4, Align::new(32));
        for component in 0..count {
            let value = self.b.op(Op::BuiltIn(variable, component), ty, &[]);
            let address = self.b.offset(copy, u64::from(component) * ty.size());
            self.b.store(address, value, Align::of(ty), Flags::NONE);
        }
        Ok(self.b.reinterpret(copy, pointer))
    }
}

impl<'m> Importer<'m, '_> {
    fn need_global(&mut self, source: Val<'m>, loc: Loc) -> Result<GlobalId> {
        if let Some(&known) = self.globals.get(&source) {
            return Ok(known);
        }
        let (ty, read_only) = (source.value_type(), source.is_read_only());
        let space = match scalar(source.ty())?.space() {
            Some(space @ (Space::Local | Space::Constant | Space::Global)) => space,
            _ if read_only => Space::Constant,
            _ => Space::Global,
        };
        if scalar(source.ty())? == Type::Ptr(Space::Private) {
            self.report.changed("variables taken out of address space 0", 1);
        }
        let size = self.types.size(ty);
        // Julia declares its local arrays of length zero.
        if source.is_declaration() && (space, &size) != (Space::Local, &Ok(0)) {
            let what = format!("the external variable `{}`", source.name());
            return Err(Refusal::new(what, "A kernel cannot use the host's variables. Pass the value as an argument."));
        }
        let size = size?;
        self.global_bytes += size;
        if self.global_bytes > MAX_GLOBAL_BYTES {
            let what = format!(
                "the variable `{}`: the limit for all together is {} MB",
                source.name(),
                MAX_GLOBAL_BYTES >> 20
            );
            self.global_bytes -= size;
            return Err(Refusal::new(what, "Pass the data as a device array."));
        }
        // PoCL takes a variable whose name is a kernel's and a dot for local memory.
        let name =
            if space == Space::Global && !read_only { source.name().replace('.', "_").into() } else { source.name() };
        let mut global = Global::zeroed(&self.stable_name(&name), space, size, self.types.storage_element(ty, size));
        global.align =
            Align::new(source.alignment().max(self.types.layout.align(ty)).max(global.align).into()).bytes() as u32;
        (global.read_only, global.loc) = (read_only || space == Space::Constant, loc);
        let id = self.module.add_global(global);
        self.globals.insert(source, id);
        self.uninitialized.push((source, id));
        Ok(id)
    }

    pub(super) fn initialize_globals(&mut self) {
        while let Some((source, id)) = self.uninitialized.pop() {
            let written = source.initializer().map_or(Ok(()), |contents| self.write(id, 0, contents));
            let global = &self.module[id];
            if let Err(refusal) = written {
                self.report.refuse(refusal, global.loc);
            } else if global.space == Space::Local && !(global.contents.is_zero() && global.pointers.is_empty()) {
                let what = format!("the initial value of the local variable `{}`", source.name());
                let hint = "Local memory starts undefined. Store the value in the kernel, before a barrier.";
                self.report.refuse(Refusal::new(what, hint), global.loc);
            }
        }
    }

    fn write_bytes(&mut self, id: GlobalId, offset: u64, data: &[u8]) {
        self.module[id].contents.append(offset, data);
    }

    fn write(&mut self, id: GlobalId, offset: u64, constant: Val<'m>) -> Result<()> {
        let ty = constant.ty();
        let element = |index: u64| constant.element(index as u32).ok_or_else(|| unsupported(constant));
        match (constant.kind(), child_count(ty)) {
            _ if is_zero(constant) => {}
            (LLVMConstantDataArrayValueKind | LLVMConstantDataVectorValueKind, _)
                if self.types.child_offset(ty, 1) == scalar(ty.element())?.size() =>
            {
                self.write_bytes(id, offset, constant.raw_data());
            }
            (_, Some(lanes)) if is_bit_packed(ty) => {
                let lane = scalar(ty)?;
                for index in 0..lanes {
                    let value = element(index)?;
                    if !is_zero(value) && value.kind() != LLVMConstantIntValueKind {
                        return Err(unsupported(value));
                    }
                    for bit in (0..lane.bits())
                        .filter(|bit| !is_zero(value) && limb(value, lane, bit / 64) >> (bit % 64) & 1 == 1)
                    {
                        let position = index * u64::from(lane.bits()) + u64::from(bit);
                        self.write_bytes(id, offset + position / 8, &[1 << (position % 8)]);
                    }
                }
            }
            (_, Some(count)) => {
                for index in 0..count {
                    self.write(id, offset + self.types.child_offset(ty, index), element(index)?)?;
                }
            }
            (LLVMConstantIntValueKind | LLVMConstantFPValueKind, _) => {
                let ty = scalar(ty)?;
                let limbs = (0..ty.bits().div_ceil(64)).flat_map(|index| limb(constant, ty, index).to_le_bytes());
                self.write_bytes(id, offset, &limbs.take(ty.size() as usize).collect::<Vec<_>>());
            }
            _ => match self.address(constant).filter(|_| scalar(ty).is_ok_and(|ty| ty.bits() == 64)) {
                Some((None, address)) => self.write_bytes(id, offset, &address.to_le_bytes()),
                Some((Some(target), addend)) => {
                    let target = self.need_global(target, self.module[id].loc)?;
                    self.module[id].pointers.push(Relocation { offset, target, addend });
                }
                None => return Err(unsupported(constant)),
            },
        }
        Ok(())
    }

    /// A constant address as a global variable, if any, plus a number of bytes.
    pub(super) fn address(&mut self, mut value: Val<'m>) -> Option<(Option<Val<'m>>, i64)> {
        let mut offset = 0i64;
        for _ in 0..MAX_NESTING {
            let opcode = match value.kind() {
                LLVMGlobalVariableValueKind => return Some((Some(value), offset)),
                LLVMConstantPointerNullValueKind => return Some((None, offset)),
                LLVMConstantIntValueKind => return Some((None, offset.wrapping_add(small_int(value)?))),
                LLVMGlobalAliasValueKind => LLVMBitCast,
                LLVMConstantExprValueKind if scalar(value.operand(0).ty()).ok()?.bits() == 64 => {
                    value.constant_opcode()
                }
                _ => return None,
            };
            offset = offset.wrapping_add(match opcode {
                LLVMBitCast | LLVMAddrSpaceCast | LLVMIntToPtr | LLVMPtrToInt => 0,
                LLVMAdd => small_int(value.operand(1))?,
                LLVMSub => small_int(value.operand(1))?.wrapping_neg(),
                LLVMGetElementPtr => self.constant_offset(value)?,
                _ => return None,
            });
            value = value.operand(0);
        }
        None
    }

    fn constant_offset(&mut self, gep: Val<'m>) -> Option<i64> {
        let (mut ty, mut offset) = (gep.source_element(), 0i64);
        for position in 1..gep.operand_count() {
            let index = small_int(gep.operand(position))?;
            let outer = ty;
            self.types.size(outer).ok()?;
            ty = if position == 1 { outer } else { child(outer, index as u64) };
            offset = offset.wrapping_add(match outer.kind() {
                LLVMTypeKind::LLVMStructTypeKind if position > 1 => self.types.child_offset(outer, index as u64) as i64,
                _ => index.wrapping_mul(self.types.size(ty).ok()? as i64),
            });
        }
        Some(offset)
    }
}
