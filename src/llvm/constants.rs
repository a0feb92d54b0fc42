//! Constant operands. Undefined values become zero, and constant expressions become instructions.

use super::Result;
use super::function::Body;
use super::sys::{LLVMValueKind::*, Val};
use super::types::{MAX_NESTING, child_count, scalar, too_deep};
use crate::ir::{Type, Values};
use crate::report::Refusal;
use smallvec::smallvec;

/// Bits `64 * index` and up of an integer or float constant.
pub fn limb(constant: Val, ty: Type, index: u32) -> u64 {
    if ty.is_int() && ty.bits() <= 64 { constant.small_int() } else { constant.limb(ty.bits(), index) }
}

pub fn unsupported(constant: Val) -> Refusal {
    let what = match constant.kind() {
        LLVMFunctionValueKind => format!("the address of the function `{}`, for an indirect call", constant.name()),
        _ => "a constant that is only known when a program is linked".to_owned(),
    };
    Refusal::new(what, "OpenCL has no function pointers. Use plain data, and call functions by name.")
}

impl<'m> Body<'m, '_, '_> {
    pub fn zero(&mut self, source: Val<'m>) -> Result<Values> {
        let shape = self.importer.types.shape(source.ty())?;
        Ok(shape.scalars.iter().map(|&ty| self.b.constant(ty, 0)).collect())
    }

    pub fn constant(&mut self, source: Val<'m>) -> Result<Values> {
        let scalars = match source.kind() {
            LLVMConstantIntValueKind | LLVMConstantFPValueKind if child_count(source.ty()).is_none() => {
                let ty = scalar(source.ty())?;
                smallvec![self.b.f.constant_from(ty, |index| limb(source, ty, index))]
            }
            // An instruction is missing if it has no scalars, or was refused.
            LLVMUndefValueValueKind
            | LLVMPoisonValueKind
            | LLVMConstantAggregateZeroValueKind
            | LLVMConstantPointerNullValueKind
            | LLVMInstructionValueKind => return self.zero(source),
            LLVMGlobalVariableValueKind => return Ok(smallvec![self.global(source)?]),
            _ if self.depth >= MAX_NESTING => return Err(too_deep()),
            _ => {
                self.depth += 1;
                let scalars = self.compound(source);
                self.depth -= 1;
                return scalars;
            }
        };
        self.define(source, &scalars);
        Ok(scalars)
    }

    fn compound(&mut self, source: Val<'m>) -> Result<Values> {
        match (source.kind(), child_count(source.ty())) {
            (LLVMGlobalAliasValueKind, _) => self.get(source.aliasee()),
            (LLVMConstantExprValueKind, _) => self.expression(source),
            (_, Some(count)) => {
                let mut scalars = Values::with_capacity(self.importer.types.shape(source.ty())?.scalars.len());
                for index in 0..count as u32 {
                    scalars.extend(self.get(source.element(index).ok_or_else(|| unsupported(source))?)?);
                }
                Ok(scalars)
            }
            _ => Err(unsupported(source)),
        }
    }
}
