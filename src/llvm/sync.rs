//! Atomics, fences and barriers, in each of their spellings.

use super::Result;
use super::function::Body;
use super::memory::alignment;
use super::sys::{LLVMAtomicOrdering, LLVMAtomicOrdering::*, LLVMAtomicRMWBinOp::*, LLVMOpcode, Val};
use crate::ir::*;
use crate::report::Refusal;
use crate::target::Features;
use smallvec::smallvec;

fn ordering(source: LLVMAtomicOrdering) -> Ordering {
    match source {
        LLVMAtomicOrderingAcquire => Ordering::Acquire,
        LLVMAtomicOrderingRelease => Ordering::Release,
        LLVMAtomicOrderingAcquireRelease => Ordering::AcquireRelease,
        LLVMAtomicOrderingSequentiallyConsistent => Ordering::SeqCst,
        _ => Ordering::Relaxed,
    }
}

/// The weakest ordering that gives all that the bits of SPIR-V's memory semantics ask for.
fn ordering_of_bits(bits: u64) -> Ordering {
    match bits & 0x1e {
        0 => Ordering::Relaxed,
        2 => Ordering::Acquire,
        4 => Ordering::Release,
        6..16 => Ordering::AcquireRelease,
        _ => Ordering::SeqCst,
    }
}

/// A scope that we do not know is taken for the widest. OpenCL has none narrower than a sub-group.
fn sync_scope(source: Val) -> Scope {
    let named = [
        ("device", Scope::Device),
        ("workgroup", Scope::Workgroup),
        ("subgroup", Scope::Workgroup),
        ("singlethread", Scope::Workgroup),
    ];
    named.into_iter().find(|(name, _)| source.has_sync_scope(name)).map_or(Scope::CrossDevice, |(_, scope)| scope)
}

fn operation(source: Val) -> Atomic {
    match source.atomic_operation() {
        LLVMAtomicRMWBinOpXchg => Atomic::Exchange,
        LLVMAtomicRMWBinOpAdd => Atomic::Add,
        LLVMAtomicRMWBinOpSub => Atomic::Sub,
        LLVMAtomicRMWBinOpAnd => Atomic::And,
        LLVMAtomicRMWBinOpNand => Atomic::Nand,
        LLVMAtomicRMWBinOpOr => Atomic::Or,
        LLVMAtomicRMWBinOpXor => Atomic::Xor,
        LLVMAtomicRMWBinOpMax => Atomic::SMax,
        LLVMAtomicRMWBinOpMin => Atomic::SMin,
        LLVMAtomicRMWBinOpUMax => Atomic::UMax,
        LLVMAtomicRMWBinOpUMin => Atomic::UMin,
        LLVMAtomicRMWBinOpFAdd => Atomic::FAdd,
        LLVMAtomicRMWBinOpFSub => Atomic::FSub,
        LLVMAtomicRMWBinOpFMax => Atomic::FMax,
        LLVMAtomicRMWBinOpFMin => Atomic::FMin,
        LLVMAtomicRMWBinOpUIncWrap => Atomic::IncWrap,
        LLVMAtomicRMWBinOpUDecWrap => Atomic::DecWrap,
        LLVMAtomicRMWBinOpUSubCond => Atomic::SubCond,
        LLVMAtomicRMWBinOpUSubSat => Atomic::SubSat,
        LLVMAtomicRMWBinOpFMaximum => Atomic::FMaximum,
        LLVMAtomicRMWBinOpFMinimum => Atomic::FMinimum,
    }
}

/// An operation by SPIR-V's name or OpenCL's.
fn named_operation(name: &str, ty: Type, unsigned: bool) -> Option<Atomic> {
    let kind = match (name, ty.is_float()) {
        ("Load", _) => return Some(Atomic::Load),
        ("Store", _) => return Some(Atomic::Store),
        ("Exchange" | "xchg", _) => return Some(Atomic::Exchange),
        ("CompareExchange" | "CompareExchangeWeak" | "cmpxchg", _) => return Some(Atomic::CompareExchange),
        ("FAddEXT" | "add", true) => Atomic::FAdd,
        ("sub", true) => Atomic::FSub,
        ("FMinEXT" | "min", true) => Atomic::FMin,
        ("FMaxEXT" | "max", true) => Atomic::FMax,
        ("IAdd" | "add" | "IIncrement" | "inc", false) => Atomic::Add,
        ("ISub" | "sub" | "IDecrement" | "dec", false) => Atomic::Sub,
        ("And" | "and", false) => Atomic::And,
        ("Or" | "or", false) => Atomic::Or,
        ("Xor" | "xor", false) => Atomic::Xor,
        ("min" | "max", false) if unsigned => {
            if name == "min" {
                Atomic::UMin
            } else {
                Atomic::UMax
            }
        }
        ("SMin" | "min", false) => Atomic::SMin,
        ("SMax" | "max", false) => Atomic::SMax,
        ("UMin", false) => Atomic::UMin,
        ("UMax", false) => Atomic::UMax,
        _ => return None,
    };
    (!ty.is_ptr()).then_some(kind)
}

impl<'m> Body<'m, '_, '_> {
    /// One of LLVM's atomic instructions.
    pub fn atomic(&mut self, source: Val<'m>, opcode: LLVMOpcode) -> Result<Values> {
        let scope = sync_scope(source);
        let (kind, order, operands): (_, _, &[u32]) = match opcode {
            LLVMOpcode::LLVMFence => {
                self.b.op(Op::Fence(scope, Semantics::all(ordering(source.ordering()))), Type::Void, &[]);
                return Ok(Values::new());
            }
            LLVMOpcode::LLVMLoad => (Atomic::Load, ordering(source.ordering()), &[0]),
            LLVMOpcode::LLVMStore => (Atomic::Store, ordering(source.ordering()), &[1, 0]),
            LLVMOpcode::LLVMAtomicRMW => (operation(source), ordering(source.ordering()), &[0, 1]),
            _ => {
                let both = ordering(source.success_ordering()) as u64 | ordering(source.failure_ordering()) as u64;
                (Atomic::CompareExchange, ordering_of_bits(both), &[0, 2, 1])
            }
        };
        let accessed = operands.get(1).map_or(source.ty(), |&index| source.operand(index).ty());
        let shape = self.importer.types.shape(accessed)?;
        let ty = shape.scalars[0];
        if ty.bits() > 64 || alignment(source) < Align::of(ty) || (shape.scalars.len() > 1 && operands.len() < 2) {
            let what =
                format!("an atomic operation on {} with alignment {}", accessed.spelling(), alignment(source).bytes());
            return Err(Refusal::new(what, "Devices have atomics on aligned scalars of up to 64 bits."));
        }
        let operands = operands.iter().map(|&index| self.get(source.operand(index))).collect::<Result<Vec<_>>>()?;
        if shape.scalars.len() > 1 && kind == Atomic::Store {
            return Err(Refusal::new("an atomic store of a vector", "Store an integer of the same size."));
        }
        // LLVM makes each lane of a vector atomic, and not the whole.
        let mut offset = 0;
        let mut results = self.lanewise(&operands, |b, args| {
            let mut args = Values::from_slice(args);
            args[0] = b.offset(args[0], offset);
            offset += ty.size();
            b.op(Op::Atomic(kind, scope, order), if kind == Atomic::Store { Type::Void } else { ty }, &args)
        });
        match kind {
            Atomic::Store => results.clear(),
            Atomic::CompareExchange => results.push(self.b.cmp(Cmp::Eq, results[0], operands[2][0])),
            _ => {}
        }
        Ok(results)
    }

    /// A memory scope operand. One that is not constant is taken for the widest.
    fn scope(&self, operand: Value) -> Scope {
        match self.b.f.bits(operand).and_then(|bits| Scope::from_u32(bits as u32)) {
            Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation) => Scope::Workgroup,
            Some(Scope::CrossDevice) => Scope::CrossDevice,
            _ => Scope::Device,
        }
    }

    /// Semantics that name no memory are taken to mean all of it: that is what older callers meant.
    /// Those that name no order get `unnamed`.
    fn semantics(&self, operand: Value, unnamed: Ordering) -> Semantics {
        let bits = self.b.f.bits(operand).unwrap_or(Semantics::all(Ordering::SeqCst).bits().into());
        let [local, global, image] = [0x180, 0x200, 0x800].map(|mask| bits & mask != 0);
        match (ordering_of_bits(bits), local || global || image) {
            (Ordering::Relaxed, false) => Semantics::all(unnamed),
            (ordering, false) => Semantics::all(ordering),
            (Ordering::Relaxed, true) => Semantics { ordering: unnamed, local, global, image },
            (ordering, true) => Semantics { ordering, local, global, image },
        }
    }

    /// OpenCL's `cl_mem_fence_flags`.
    fn fence_flags(&self, operand: Value, ordering: Ordering) -> Semantics {
        let flags = self.b.f.bits(operand).filter(|flags| flags & 7 != 0).unwrap_or(3);
        Semantics { ordering, local: flags & 1 != 0, global: flags & 2 != 0, image: flags & 4 != 0 }
    }

    /// OpenCL's `memory_scope`.
    fn opencl_scope(&self, operand: Option<&Value>) -> Scope {
        match operand.map(|&scope| self.b.f.bits(scope)) {
            None | Some(Some(0 | 1 | 4)) => Scope::Workgroup,
            Some(Some(3)) => Scope::CrossDevice,
            Some(_) => Scope::Device,
        }
    }

    pub fn execution_scope(&self, operand: Value) -> Option<Scope> {
        Scope::from_u32(self.b.f.bits(operand)? as u32)
            .filter(|scope| matches!(scope, Scope::Workgroup | Scope::Subgroup))
    }

    /// A built-in call that this file knows, if the name and the operands fit.
    pub fn synchronization(&mut self, name: &str, unsigned: bool, args: &[Value], result: Type) -> Option<Values> {
        let op = match (name, args) {
            ("__spirv_ControlBarrier", &[meet, scope, semantics]) => {
                Op::Barrier(self.execution_scope(meet)?, self.scope(scope), self.semantics(semantics, Ordering::SeqCst))
            }
            ("__spirv_MemoryBarrier", &[scope, semantics]) => {
                Op::Fence(self.scope(scope), self.semantics(semantics, Ordering::AcquireRelease))
            }
            ("barrier" | "work_group_barrier" | "sub_group_barrier", &[flags, ..]) => {
                let meet = if name == "sub_group_barrier" { Scope::Subgroup } else { Scope::Workgroup };
                Op::Barrier(meet, self.opencl_scope(args.get(1)), self.fence_flags(flags, Ordering::SeqCst))
            }
            ("mem_fence" | "read_mem_fence" | "write_mem_fence", &[flags]) => {
                Op::Fence(Scope::Workgroup, self.fence_flags(flags, Ordering::AcquireRelease))
            }
            ("atomic_work_item_fence", &[flags, order, scope]) => {
                // OpenCL C's `memory_order_seq_cst` is 5.
                let is_weaker = self.b.f.bits(order).is_some_and(|order| order < 5);
                let ordering = if is_weaker { Ordering::AcquireRelease } else { Ordering::SeqCst };
                Op::Fence(self.opencl_scope(Some(&scope)), self.fence_flags(flags, ordering))
            }
            _ => {
                return self
                    .atomic_call(name, unsigned, args, result)
                    .or_else(|| self.group_call(name, unsigned, args, result));
            }
        };
        self.b.op(op, Type::Void, &[]);
        Some(Values::new())
    }

    fn atomic_call(&mut self, name: &str, unsigned: bool, args: &[Value], result: Type) -> Option<Values> {
        let pointer = *args.first().filter(|&&pointer| self.b.ty(pointer).is_ptr())?;
        let (name, scope, order, mut operands) = if let Some(name) = name.strip_prefix("__spirv_Atomic") {
            let (semantics, operands) =
                args.get(2..)?.split_at_checked(if name.starts_with("Compare") { 2 } else { 1 })?;
            let bits =
                semantics.iter().fold(0, |bits, &it| bits | self.b.f.bits(it).unwrap_or(Ordering::SeqCst as u64));
            (name, self.scope(args[1]), ordering_of_bits(bits), Values::from_slice(operands))
        } else {
            // OpenCL has the expected value first, and SPIR-V last.
            let name = name.strip_prefix("atomic_").or_else(|| name.strip_prefix("atom_"))?;
            (name, Scope::Workgroup, Ordering::Relaxed, args[1..].iter().rev().copied().collect())
        };
        let ty = operands.first().map_or(result, |&value| self.b.ty(value));
        let kind = named_operation(name, ty, unsigned).filter(|_| matches!(ty.bits(), 8 | 16 | 32 | 64))?;
        if matches!(name, "IIncrement" | "IDecrement" | "inc" | "dec") {
            operands.push(self.b.constant(ty, 1));
        }
        let count = if kind == Atomic::CompareExchange { 2 } else { usize::from(kind != Atomic::Load) };
        (operands.len() == count && operands.iter().all(|&it| self.b.ty(it) == ty)).then_some(())?;
        operands.insert(0, pointer);
        // OpenCL 3.0 and SPIRVIntrinsics.jl give these the work-group's scope, yet people count across groups with them.
        let is_counter = order == Ordering::Relaxed && !matches!(kind, Atomic::Load | Atomic::Store);
        let widens = is_counter && scope == Scope::Workgroup && self.importer.target.has(Features::ATOMIC_SCOPE_DEVICE);
        let scope = if widens { Scope::Device } else { scope };
        let ty = if kind == Atomic::Store { Type::Void } else { ty };
        let old = self.b.op(Op::Atomic(kind, scope, order), ty, &operands);
        Some(if kind == Atomic::Store { Values::new() } else { smallvec![old] })
    }
}
