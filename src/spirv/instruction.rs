//! One instruction of the IR as SPIR-V.

use super::function::{Body, Words};
use super::writer::{Id, Writer};
use crate::ir::{
    self, Align, Atomic, BuiltIn, Cmp, Flags, FloatCmp, Group, Inst, Ordering, Reduction, Scope, Semantics, Space,
    Type, Value,
};
use crate::target::{
    ATOMIC_FLOAT_ADD, ATOMIC_FLOAT_MIN_MAX, ATOMIC_FLOAT16_ADD, Features, INTEL_SUBGROUPS, NO_INTEGER_WRAP,
};
use rspirv::spirv::{Capability, Decoration, FPFastMathMode, FunctionControl, LinkageType, MemoryAccess, Op};

/// The opcode of an instruction whose operands are its arguments.
fn plain(inst: &Inst, first: Type) -> Option<Op> {
    use ir::Op::*;
    Some(match (inst.op, first) {
        (And, Type::BOOL) => Op::LogicalAnd,
        (Or, Type::BOOL) => Op::LogicalOr,
        (Xor | ICmp(Cmp::Ne), Type::BOOL) => Op::LogicalNotEqual,
        (ICmp(Cmp::Eq), Type::BOOL) => Op::LogicalEqual,
        (Add, _) => Op::IAdd,
        (Sub, _) => Op::ISub,
        (Mul, _) => Op::IMul,
        (UDiv, _) => Op::UDiv,
        (SDiv, _) => Op::SDiv,
        (URem, _) => Op::UMod,
        (SRem, _) => Op::SRem,
        (Shl, _) => Op::ShiftLeftLogical,
        (LShr, _) => Op::ShiftRightLogical,
        (AShr, _) => Op::ShiftRightArithmetic,
        (And, _) => Op::BitwiseAnd,
        (Or, _) => Op::BitwiseOr,
        (Xor, _) => Op::BitwiseXor,
        (ICmp(Cmp::Eq), _) => Op::IEqual,
        (ICmp(Cmp::Ne), _) => Op::INotEqual,
        (ICmp(Cmp::Ult), _) => Op::ULessThan,
        (ICmp(Cmp::Ule), _) => Op::ULessThanEqual,
        (ICmp(Cmp::Slt), _) => Op::SLessThan,
        (ICmp(Cmp::Sle), _) => Op::SLessThanEqual,
        (FAdd, _) => Op::FAdd,
        (FSub, _) => Op::FSub,
        (FMul, _) => Op::FMul,
        (FDiv, _) => Op::FDiv,
        (FNeg, _) => Op::FNegate,
        (FCmp(FloatCmp::Oeq), _) => Op::FOrdEqual,
        (FCmp(FloatCmp::One), _) => Op::FOrdNotEqual,
        (FCmp(FloatCmp::Olt), _) => Op::FOrdLessThan,
        (FCmp(FloatCmp::Ole), _) => Op::FOrdLessThanEqual,
        (FCmp(FloatCmp::Ueq), _) => Op::FUnordEqual,
        (FCmp(FloatCmp::Une), _) => Op::FUnordNotEqual,
        (FCmp(FloatCmp::Ult), _) => Op::FUnordLessThan,
        (FCmp(FloatCmp::Ule), _) => Op::FUnordLessThanEqual,
        (FCmp(FloatCmp::Ord), _) => Op::Ordered,
        (FCmp(FloatCmp::Uno), _) => Op::Unordered,
        (Select, _) => Op::Select,
        (Trunc | ZExt, _) => Op::UConvert,
        (SExt, _) => Op::SConvert,
        (Bitcast, _) => Op::Bitcast,
        (FloatCast, _) => Op::FConvert,
        (FloatToUInt, _) => Op::ConvertFToU,
        (FloatToSInt, _) => Op::ConvertFToS,
        (UIntToFloat, _) => Op::ConvertUToF,
        (SIntToFloat, _) => Op::ConvertSToF,
        (PtrToInt, _) => Op::ConvertPtrToU,
        (IntToPtr, _) => Op::ConvertUToPtr,
        (SpaceCast, Type::Ptr(Space::Generic)) => Op::GenericCastToPtr,
        (SpaceCast, _) => Op::PtrCastToGeneric,
        (Lane, _) => Op::VectorExtractDynamic,
        (WithLane, _) => Op::VectorInsertDynamic,
        (PtrAdd, _) => access_chain(inst.flags),
        _ => return None,
    })
}

fn access_chain(flags: Flags) -> Op {
    if flags.contains(Flags::IN_BOUNDS) { Op::InBoundsPtrAccessChain } else { Op::PtrAccessChain }
}

fn memory_access(align: Align, flags: Flags) -> [u32; 2] {
    let volatile = if flags.contains(Flags::VOLATILE) { MemoryAccess::VOLATILE } else { MemoryAccess::NONE };
    [(MemoryAccess::ALIGNED | volatile).bits(), align.bytes() as u32]
}

impl Body<'_, '_> {
    pub fn instruction(&mut self, value: Value) {
        let inst = &self.f[value];
        let Inst { op, ty, flags, ref args, .. } = *inst;
        let ids = self.ids(args);
        if let Some(opcode) = args.first().and_then(|&first| plain(inst, self.f[first].ty.lane())) {
            let id = self.define(value, opcode, &ids);
            if flags != Flags::NONE {
                self.decorate_with_flags(id, opcode, flags);
            }
            return;
        }
        match op {
            ir::Op::Alloca { .. } => {}
            ir::Op::Splat => {
                let (vector, zeros) = (self.e.out.ty(ty), self.e.out.constant(ty, 0));
                let first = self.temporary(Op::CompositeInsert, vector, &[ids[0], zeros, 0]);
                self.define(value, Op::VectorShuffle, &[vec![first, zeros], vec![0; ty.lanes().into()]].concat());
            }
            ir::Op::Element(size) => {
                let pointer = self.e.out.pointer_to_bytes(size, ty.space().expect("an element has an address"));
                let array = self.temporary(Op::Bitcast, pointer, &[ids[0]]);
                let element = self.temporary(access_chain(flags), pointer, &[array, ids[1]]);
                self.define(value, Op::Bitcast, &[element]);
            }
            ir::Op::Load(align) => {
                let (pointer, [mask, bytes]) = (self.typed_pointer(args[0], ty), memory_access(align, flags));
                self.define(value, Op::Load, &[pointer, mask, bytes]);
            }
            ir::Op::Store(align) => {
                let pointer = self.typed_pointer(args[0], self.f[args[1]].ty);
                self.e.out.code.joined(Op::Store, &[pointer, ids[1]], &memory_access(align, flags));
            }
            ir::Op::MemCopy(to, from) => {
                self.e.out.code.joined(Op::CopyMemorySized, &ids, &memory_access(to.min(from), flags))
            }
            ir::Op::Atomic(kind, scope, ordering) => self.atomic(value, kind, scope, ordering),
            ir::Op::Fence(scope, semantics) => {
                let operands = [scope as u32, semantics.bits()].map(|word| self.e.out.word(word));
                self.e.out.code.put(Op::MemoryBarrier, &operands);
            }
            ir::Op::Barrier(meet, scope, mut semantics) => {
                // A release and an acquire are enough, but drivers know best what the Khronos translator writes.
                if semantics.ordering == Ordering::SeqCst && !self.e.target.has(Features::FENCE_ORDER_SEQ_CST) {
                    semantics.ordering = Ordering::AcquireRelease;
                }
                let operands = [meet as u32, scope as u32, semantics.bits()].map(|word| self.e.out.word(word));
                self.e.out.code.put(Op::ControlBarrier, &operands);
            }
            ir::Op::Group(group, scope) => self.group(value, group, scope, &ids),
            ir::Op::Math(math) => {
                let mut operands = Words::from_slice(&[Writer::OPENCL_STD, math as u32]);
                operands.extend(ids);
                if ir::writes_last_argument(math) {
                    let second = if matches!(math, ir::Math::frexp | ir::Math::lgamma_r | ir::Math::remquo) {
                        Type::I32
                    } else {
                        ty
                    };
                    operands[args.len() + 1] = self.typed_pointer(args[args.len() - 1], second);
                }
                self.define(value, Op::ExtInst, &operands);
            }
            ir::Op::BuiltIn(which, component) => self.built_in(value, which, component),
            ir::Op::Call(callee) => {
                let (result, id) = (self.e.out.results(&self.e.module[callee].returns), self.id(value));
                let callee = self.e.function_id(callee);
                self.e.out.code.joined(Op::FunctionCall, &[result, id, callee], &ids);
            }
            ir::Op::Import(index) => {
                let callee = self.import(index as usize, inst);
                self.define(value, Op::FunctionCall, &[&[callee], &ids[..]].concat());
            }
            ir::Op::Extract(index) => _ = self.define(value, Op::CompositeExtract, &[ids[0], index]),
            _ => unreachable!("the verifier rejects {op:?}"),
        }
    }

    fn typed_pointer(&mut self, pointer: Value, pointee: Type) -> Id {
        let (id, space) = (self.id(pointer), self.f[pointer].ty.space().expect("an address is a pointer"));
        if pointee == Type::I8 {
            return id;
        }
        let ty = self.e.out.pointer_to(pointee, space);
        self.temporary(Op::Bitcast, ty, &[id])
    }

    fn decorate_with_flags(&mut self, id: Id, opcode: Op, flags: Flags) {
        let (target, out) = (self.e.target, &mut self.e.out);
        match opcode {
            Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical => {
                match target.version.0 {
                    4.. => {}
                    _ if target.allows(NO_INTEGER_WRAP) => out.extension(NO_INTEGER_WRAP),
                    _ => return,
                }
                let decorations = [
                    (Flags::NO_SIGNED_WRAP, Decoration::NoSignedWrap),
                    (Flags::NO_UNSIGNED_WRAP, Decoration::NoUnsignedWrap),
                ];
                decorations.into_iter().filter(|it| flags.contains(it.0)).for_each(|it| out.decorate(id, it.1, &[]));
            }
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => {
                let modes = [
                    (Flags::NO_NAN, FPFastMathMode::NOT_NAN),
                    (Flags::NO_INF, FPFastMathMode::NOT_INF),
                    (Flags::NO_SIGNED_ZERO, FPFastMathMode::NSZ),
                    (Flags::RECIPROCAL, FPFastMathMode::ALLOW_RECIP),
                    (Flags::FAST, FPFastMathMode::FAST),
                ];
                match modes.into_iter().filter(|it| flags.contains(it.0)).fold(0, |mask, it| mask | it.1.bits()) {
                    0 => {}
                    mask => out.decorate(id, Decoration::FPFastMathMode, &[mask]),
                }
            }
            _ => {}
        }
    }

    fn built_in(&mut self, value: Value, which: BuiltIn, component: u8) {
        let (variable, ty, is_vector) = self.e.built_in(which);
        self.variables.push(variable);
        if is_vector {
            let vector = self.temporary(Op::Load, ty, &[variable]);
            self.define(value, Op::CompositeExtract, &[vector, component.into()]);
        } else {
            self.define(value, Op::Load, &[variable]);
        }
    }

    fn atomic(&mut self, value: Value, kind: Atomic, scope: Scope, ordering: Ordering) {
        let Inst { ty, ref args, .. } = self.f[value];
        let ty = args.get(1).map_or(ty, |&operand| self.f[operand].ty);
        let opcode = match kind {
            Atomic::Load => Op::AtomicLoad,
            Atomic::Store => Op::AtomicStore,
            Atomic::Exchange => Op::AtomicExchange,
            Atomic::CompareExchange => Op::AtomicCompareExchange,
            Atomic::Add => Op::AtomicIAdd,
            Atomic::Sub => Op::AtomicISub,
            Atomic::And => Op::AtomicAnd,
            Atomic::Or => Op::AtomicOr,
            Atomic::Xor => Op::AtomicXor,
            Atomic::SMin => Op::AtomicSMin,
            Atomic::SMax => Op::AtomicSMax,
            Atomic::UMin => Op::AtomicUMin,
            Atomic::UMax => Op::AtomicUMax,
            Atomic::FAdd => Op::AtomicFAddEXT,
            Atomic::FMin => Op::AtomicFMinEXT,
            Atomic::FMax => Op::AtomicFMaxEXT,
            _ => unreachable!("the atomics pass expands {kind:?}"),
        };
        let out = &mut self.e.out;
        out.require(match (ty, kind) {
            (Type::Half, Atomic::FAdd) => Capability::AtomicFloat16AddEXT,
            (Type::Float, Atomic::FAdd) => Capability::AtomicFloat32AddEXT,
            (Type::Double, Atomic::FAdd) => Capability::AtomicFloat64AddEXT,
            (Type::Half, _) => Capability::AtomicFloat16MinMaxEXT,
            (Type::Float, _) => Capability::AtomicFloat32MinMaxEXT,
            (Type::Double, _) => Capability::AtomicFloat64MinMaxEXT,
            (Type::I64, _) => Capability::Int64Atomics,
            _ => Capability::Kernel,
        });
        if ty.is_float() {
            out.extension(if kind == Atomic::FAdd { ATOMIC_FLOAT_ADD } else { ATOMIC_FLOAT_MIN_MAX });
        }
        if (ty, kind) == (Type::Half, Atomic::FAdd) {
            out.extension(ATOMIC_FLOAT16_ADD);
        }
        let semantics = |kind| match ordering.for_access(kind) {
            Ordering::Relaxed => 0,
            ordering => Semantics::all(ordering).bits(),
        };
        let mut operands = Words::from_slice(&[0, out.word(scope as u32), out.word(semantics(kind))]);
        operands.extend((kind == Atomic::CompareExchange).then(|| out.word(semantics(Atomic::Load))));
        operands[0] = self.typed_pointer(args[0], ty);
        operands.extend(self.ids(&args[1..]));
        if kind == Atomic::Store {
            self.e.out.code.put(opcode, &operands)
        } else {
            _ = self.define(value, opcode, &operands)
        }
    }

    fn group(&mut self, value: Value, group: Group, scope: Scope, ids: &[Id]) {
        let (target, by_extension) = (self.e.target, self.e.target.shuffles_by_extension());
        // Where the device has the form that need not be reached by every lane, it serves for both.
        let either = |uniform, non_uniform, feature, capability| match scope == Scope::Subgroup && target.has(feature) {
            true => (non_uniform, capability),
            false => (uniform, Capability::Groups),
        };
        let vote = |uniform, non_uniform| {
            either(uniform, non_uniform, Features::SUBGROUP_NON_UNIFORM_VOTE, Capability::GroupNonUniformVote)
        };
        let reduce = |uniform, non_uniform| {
            either(
                uniform,
                non_uniform,
                Features::SUBGROUP_NON_UNIFORM_ARITHMETIC,
                Capability::GroupNonUniformArithmetic,
            )
        };
        let (opcode, capability) = match group {
            Group::Shuffle if by_extension => (Op::SubgroupShuffleINTEL, Capability::SubgroupShuffleINTEL),
            Group::ShuffleXor if by_extension => (Op::SubgroupShuffleXorINTEL, Capability::SubgroupShuffleINTEL),
            Group::Shuffle => (Op::GroupNonUniformShuffle, Capability::GroupNonUniformShuffle),
            Group::ShuffleXor => (Op::GroupNonUniformShuffleXor, Capability::GroupNonUniformShuffle),
            Group::Broadcast => (Op::GroupBroadcast, Capability::Groups),
            Group::Ballot(_) => (Op::GroupNonUniformBallot, Capability::GroupNonUniformBallot),
            Group::All => vote(Op::GroupAll, Op::GroupNonUniformAll),
            Group::Any => vote(Op::GroupAny, Op::GroupNonUniformAny),
            Group::Reduce(Reduction::IAdd, _) => reduce(Op::GroupIAdd, Op::GroupNonUniformIAdd),
            Group::Reduce(Reduction::FAdd, _) => reduce(Op::GroupFAdd, Op::GroupNonUniformFAdd),
            Group::Reduce(Reduction::SMin, _) => reduce(Op::GroupSMin, Op::GroupNonUniformSMin),
            Group::Reduce(Reduction::UMin, _) => reduce(Op::GroupUMin, Op::GroupNonUniformUMin),
            Group::Reduce(Reduction::FMin, _) => reduce(Op::GroupFMin, Op::GroupNonUniformFMin),
            Group::Reduce(Reduction::SMax, _) => reduce(Op::GroupSMax, Op::GroupNonUniformSMax),
            Group::Reduce(Reduction::UMax, _) => reduce(Op::GroupUMax, Op::GroupNonUniformUMax),
            Group::Reduce(Reduction::FMax, _) => reduce(Op::GroupFMax, Op::GroupNonUniformFMax),
            _ => unreachable!("the verifier rejects {group:?}"),
        };
        let (out, mut operands) = (&mut self.e.out, Words::new());
        out.require(capability);
        if capability == Capability::SubgroupShuffleINTEL {
            out.extension(INTEL_SUBGROUPS)
        } else {
            operands.push(out.word(scope as u32))
        }
        if let Group::Reduce(_, scan) = group {
            operands.push(scan as u32);
        }
        operands.extend_from_slice(ids);
        if let Group::Ballot(word) = group {
            let component = out.ty(Type::I32);
            let vector = out.declare_type(Op::TypeVector, &[component, 4]);
            let words = self.temporary(opcode, vector, &operands);
            self.define(value, Op::CompositeExtract, &[words, word.into()]);
        } else {
            self.define(value, opcode, &operands);
        }
    }

    /// Declares a function of the driver with the types of its first call.
    fn import(&mut self, index: usize, call: &Inst) -> Id {
        if self.e.imports[index] == 0 {
            let out = &mut self.e.out;
            let types: Words = std::iter::once(call.ty).chain(self.f.types(&call.args)).map(|ty| out.ty(ty)).collect();
            let (ty, id) = (out.declare_type(Op::TypeFunction, &types), out.id());
            out.require(Capability::Linkage);
            let (decorated, name) = ([id, Decoration::LinkageAttributes as u32], &self.e.module.imports[index]);
            out.decorations.with_text(Op::Decorate, &decorated, name, &[LinkageType::Import as u32]);
            out.imports.put(Op::Function, &[types[0], id, FunctionControl::NONE.bits(), ty]);
            for &param in &types[1..] {
                let id = out.id();
                out.imports.put(Op::FunctionParameter, &[param, id]);
            }
            out.imports.put(Op::FunctionEnd, &[]);
            self.e.imports[index] = id;
        }
        self.e.imports[index]
    }
}
