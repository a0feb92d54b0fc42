//! LLVM's instructions, lane by lane and field by field.

use super::Result;
use super::function::Body;
use super::sys::{LLVMIntPredicate::*, LLVMOpcode, LLVMOpcode::*, LLVMRealPredicate::*, Val};
use super::types::scalar;
use crate::ir::*;
use crate::report::Refusal;
use smallvec::smallvec;

pub fn fast_math(instruction: Val) -> Flags {
    if instruction.takes_fast_math() {
        Flags::from_bits_retain(instruction.fast_math() as u16) & Flags::FAST
    } else {
        Flags::NONE
    }
}

/// The operations whose operands and result map one to one.
fn plain(opcode: LLVMOpcode) -> Option<Op> {
    Some(match opcode {
        LLVMAdd => Op::Add,
        LLVMSub => Op::Sub,
        LLVMMul => Op::Mul,
        LLVMUDiv => Op::UDiv,
        LLVMSDiv => Op::SDiv,
        LLVMURem => Op::URem,
        LLVMSRem => Op::SRem,
        LLVMShl => Op::Shl,
        LLVMLShr => Op::LShr,
        LLVMAShr => Op::AShr,
        LLVMAnd => Op::And,
        LLVMOr => Op::Or,
        LLVMXor => Op::Xor,
        LLVMFAdd => Op::FAdd,
        LLVMFSub => Op::FSub,
        LLVMFMul => Op::FMul,
        LLVMFDiv => Op::FDiv,
        // OpenCL's `fmod` is exact, and drivers disagree about `OpFRem`.
        LLVMFRem => Op::Math(Math::fmod),
        LLVMFNeg => Op::FNeg,
        LLVMTrunc => Op::Trunc,
        LLVMZExt => Op::ZExt,
        LLVMSExt => Op::SExt,
        LLVMFPTrunc | LLVMFPExt => Op::FloatCast,
        LLVMFPToUI => Op::FloatToUInt,
        LLVMFPToSI => Op::FloatToSInt,
        LLVMUIToFP => Op::UIntToFloat,
        LLVMSIToFP => Op::SIntToFloat,
        LLVMAddrSpaceCast => Op::SpaceCast,
        _ => return None,
    })
}

/// The comparison, and whether its operands are swapped.
fn int_compare(source: Val) -> (Op, bool) {
    let predicate = source.int_predicate();
    let cmp = match predicate {
        LLVMIntEQ => Cmp::Eq,
        LLVMIntNE => Cmp::Ne,
        LLVMIntULT | LLVMIntUGT => Cmp::Ult,
        LLVMIntULE | LLVMIntUGE => Cmp::Ule,
        LLVMIntSLT | LLVMIntSGT => Cmp::Slt,
        LLVMIntSLE | LLVMIntSGE => Cmp::Sle,
    };
    (Op::ICmp(cmp), matches!(predicate, LLVMIntUGT | LLVMIntUGE | LLVMIntSGT | LLVMIntSGE))
}

fn float_compare(source: Val) -> (Op, bool) {
    let predicate = source.float_predicate();
    let cmp = match predicate {
        LLVMRealPredicateFalse | LLVMRealPredicateTrue => {
            return (Op::Const((predicate == LLVMRealPredicateTrue).into()), false);
        }
        LLVMRealOEQ => FloatCmp::Oeq,
        LLVMRealONE => FloatCmp::One,
        LLVMRealOLT | LLVMRealOGT => FloatCmp::Olt,
        LLVMRealOLE | LLVMRealOGE => FloatCmp::Ole,
        LLVMRealUEQ => FloatCmp::Ueq,
        LLVMRealUNE => FloatCmp::Une,
        LLVMRealULT | LLVMRealUGT => FloatCmp::Ult,
        LLVMRealULE | LLVMRealUGE => FloatCmp::Ule,
        LLVMRealORD => FloatCmp::Ord,
        LLVMRealUNO => FloatCmp::Uno,
    };
    (Op::FCmp(cmp), matches!(predicate, LLVMRealOGT | LLVMRealOGE | LLVMRealUGT | LLVMRealUGE))
}

/// Lane `index` of a vector. A scalar stands for all lanes.
pub fn lane(values: &[Value], index: usize) -> Value {
    values[if values.len() == 1 { 0 } else { index }]
}

impl<'m> Body<'m, '_, '_> {
    /// Applies `build` to each lane of the operands.
    pub fn lanewise(&mut self, operands: &[Values], mut build: impl FnMut(&mut Builder, &[Value]) -> Value) -> Values {
        let lanes = operands.iter().map(Values::len).max().unwrap_or(1);
        let args = |index| operands.iter().map(|operand| lane(operand, index)).collect::<Values>();
        (0..lanes).map(|index| build(&mut self.b, &args(index))).collect()
    }

    fn map(&mut self, source: Val<'m>, op: Op, flags: Flags, swap: bool) -> Result<Values> {
        let ty = scalar(source.ty())?;
        let build = |b: &mut Builder, args: &[Value]| match op {
            Op::Const(bits) => b.constant(ty, bits),
            _ => b.flagged(op, ty, args, flags),
        };
        let first = self.get(source.operand(swap.into()))?;
        if source.operand_count() == 1 {
            return Ok(first.iter().map(|&value| build(&mut self.b, &[value])).collect());
        }
        let second = self.get(source.operand((!swap).into()))?;
        Ok(match (&first[..], &second[..]) {
            (&[left], &[right]) => smallvec![build(&mut self.b, &[left, right])],
            _ => self.lanewise(&[first, second], build),
        })
    }

    pub fn instruction(&mut self, source: Val<'m>, opcode: LLVMOpcode) -> Result<Values> {
        if let Some(op) = plain(opcode) {
            let flags = match op {
                Op::Add | Op::Sub | Op::Mul | Op::Shl => {
                    Flags::NO_SIGNED_WRAP.when(source.no_signed_wrap())
                        | Flags::NO_UNSIGNED_WRAP.when(source.no_unsigned_wrap())
                }
                Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FNeg => fast_math(source),
                _ => Flags::NONE,
            };
            return self.map(source, op, flags, false);
        }
        match opcode {
            LLVMICmp | LLVMFCmp => {
                let (op, swap) = if opcode == LLVMICmp { int_compare(source) } else { float_compare(source) };
                self.map(source, op, Flags::NONE, swap)
            }
            LLVMSelect => {
                let [condition, then, otherwise] = [0, 1, 2].map(|index| self.get(source.operand(index)));
                let (condition, pairs) = (condition?, then?.into_iter().zip(otherwise?));
                Ok(pairs
                    .enumerate()
                    .map(|(index, (yes, no))| self.b.select(lane(&condition, index), yes, no))
                    .collect())
            }
            LLVMFreeze => {
                let scalars = self.get(source.operand(0))?;
                Ok(scalars.iter().map(|&value| self.b.op(Op::Freeze, self.b.ty(value), &[value])).collect())
            }
            LLVMExtractValue | LLVMInsertValue => {
                let member = self.importer.types.member(source.operand(0).ty(), source.indices())?;
                let mut scalars = self.get(source.operand(0))?;
                if opcode == LLVMExtractValue {
                    return Ok(Values::from_slice(&scalars[member]));
                }
                scalars[member].copy_from_slice(&self.get(source.operand(1))?);
                Ok(scalars)
            }
            LLVMCall => self.call(source),
            LLVMAlloca => self.alloca(source),
            LLVMLoad => self.load(source),
            LLVMStore => self.store(source),
            LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence => self.atomic(source, opcode),
            LLVMShuffleVector => self.shuffle(source),
            _ => self.shared_with_constants(source, opcode),
        }
    }

    /// A constant expression. It has no flags to read.
    pub fn expression(&mut self, source: Val<'m>) -> Result<Values> {
        match plain(source.constant_opcode()) {
            Some(op) => self.map(source, op, Flags::NONE, false),
            None => self.shared_with_constants(source, source.constant_opcode()),
        }
    }

    fn shared_with_constants(&mut self, source: Val<'m>, opcode: LLVMOpcode) -> Result<Values> {
        match opcode {
            LLVMGetElementPtr => self.element_pointer(source),
            LLVMBitCast => {
                let (shape, operand) = (self.importer.types.shape(source.ty())?, self.get(source.operand(0))?);
                Ok(self.regroup(&operand, shape.scalars[0], shape.scalars.len()))
            }
            LLVMPtrToInt | LLVMPtrToAddr | LLVMIntToPtr => {
                let (ty, operand) = (scalar(source.ty())?, self.get(source.operand(0))?);
                Ok(self.lanewise(&[operand], |b, args| {
                    if ty.is_ptr() {
                        let address = b.unsigned(args[0], Type::I64);
                        return b.op(Op::IntToPtr, ty, &[address]);
                    }
                    let address = b.op(Op::PtrToInt, Type::I64, args);
                    b.unsigned(address, ty)
                }))
            }
            LLVMExtractElement => {
                let (lanes, index) = (self.get(source.operand(0))?, self.scalar(source, 1)?);
                Ok(smallvec![self.pick(&lanes, index)])
            }
            LLVMInsertElement => self.insert_lane(source),
            _ => {
                let name = format!("{opcode:?}").trim_start_matches("LLVM").to_lowercase();
                let hint = "OpenCL has no exceptions, computed jumps or variadic functions. Remove `try`, and use plain branches.";
                Err(Refusal::new(format!("the instruction `{name}`"), hint))
            }
        }
    }
}
