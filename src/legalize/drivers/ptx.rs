//! PoCL's CUDA device builds no atomic, fence, `printf` or sub-group query from SPIR-V's own instructions.
//! It does link calls to its library and to NVPTX's intrinsics.

use super::ptx_ids;
use crate::ir::*;
use crate::legalize::groups::word_by_word;
use crate::legalize::locks;
use crate::report::{Refusal, Report};
use crate::target::WARP;
use crate::transform::arithmetic::combine;

struct Library<'a>(&'a mut Vec<String>);

/// The driver ignores the sub-group size that a kernel asks for.
pub fn refuse_other_sizes(module: &Module, report: &mut Report) {
    let can_tell = module.reaches(|f| f.has(Op::is_for_sub_group));
    for f in can_tell.iter().map(|id| &module[id]) {
        let size = f.kernel.as_ref().and_then(|kernel| kernel.sub_group_size);
        if let Some(size) = size.filter(|&size| u64::from(size) != WARP) {
            let what = format!("the sub-group size {size} of `{}`: on this device it is {WARP}", f.name);
            report.refuse(Refusal::new(what, "Let the driver choose the size."), Loc::default());
        }
    }
}

pub fn mend_ids_and_locks(module: &mut Module, report: &mut Report) {
    let kernels: Vec<FunctionId> = module.kernels().collect();
    locks::vary_loads(module, kernels.into_iter(), |b| {
        let (id, zero) = (b.built_in(BuiltIn::LocalInvocationId, 0), unknown_zero(b));
        b.and(id, zero)
    });
    report.changed("global ids computed from their parts", module.functions.iter_mut().map(ptx_ids::run).sum());
    // The driver adds these to a kernel's arguments, and crashes if a function that it did not inline asks for them.
    module.pass_as_parameters(|_, inst| matches!(inst.op, Op::BuiltIn(BuiltIn::GlobalOffset | BuiltIn::WorkDim, _)));
}

/// The driver does not know that a launch has under 4 axes.
pub fn unknown_zero(b: &mut Builder) -> Value {
    let axes = b.built_in(BuiltIn::WorkDim, 0);
    let zero = b.lshr(axes, 2);
    b.unsigned(zero, Type::I64)
}

pub fn run(f: &mut Function, imports: &mut Vec<String>) -> usize {
    let mut library = Library(imports);
    let wanted = |_: &Function, inst: &Inst| match inst.op {
        Op::PRINTF | Op::Atomic(..) | Op::Fence(..) | Op::Barrier(Scope::Subgroup, ..) => true,
        Op::Group(group, _) => matches!(group, Group::All | Group::Any | Group::Reduce(..)),
        _ => false,
    };
    let count = f.rewrite(wanted, |b, value| library.lower(b, value));
    let is_exchange = |_: &Function, inst: &Inst| matches!(inst.op, Op::Group(_, Scope::Subgroup));
    let exchanges = f.rewrite(is_exchange, |b, value| library.exchange(b, value).into());
    let is_query = |_: &Function, inst: &Inst| inst.op.is_for_sub_group() && !inst.op.is_collective();
    let queries = f.rewrite(is_query, |b, value| {
        let Op::BuiltIn(variable, _) = b.f[value].op else { return Rewrite::Keep };
        query(b, variable).into()
    });
    count + exchanges + queries
}

impl Library<'_> {
    fn call(&mut self, b: &mut Builder, name: &str, ty: Type, args: &[Value]) -> Value {
        b.op(import(self.0, name), ty, args)
    }

    fn lower(&mut self, b: &mut Builder, value: Value) -> Rewrite {
        let Inst { op, ty, args, .. } = b.f[value].clone();
        let result = match op {
            Op::Atomic(kind, scope, ordering) => {
                if !matches!(ordering, Ordering::Relaxed | Ordering::Acquire) {
                    self.fence(b, scope);
                }
                let old = self.atomic(b, kind, ty, &args);
                if !matches!(ordering, Ordering::Relaxed | Ordering::Release) {
                    self.fence(b, scope);
                }
                old
            }
            Op::Fence(scope, _) => self.fence(b, scope),
            Op::Barrier(..) => {
                let everyone = b.ones(Type::I32);
                self.call(b, "llvm.nvvm.bar.warp.sync", Type::Void, &[everyone])
            }
            Op::Group(Group::Reduce(reduction, scan), _) => reduce(b, reduction, scan, args[0]),
            Op::Group(vote, scope) => {
                let counted = if vote == Group::All { b.not(args[0]) } else { args[0] };
                let lanes = b.op(Op::Group(Group::Ballot(0), scope), Type::I32, &[counted]);
                b.cmp(if vote == Group::All { Cmp::Eq } else { Cmp::Ne }, lanes, 0)
            }
            _ => self.printf(b, &args),
        };
        if ty == Type::Void { Rewrite::Remove } else { result.into() }
    }

    /// The library's shuffles and ballots do not wait for the lanes that a branch has left behind.
    fn exchange(&mut self, b: &mut Builder, value: Value) -> Value {
        let Inst { op, args, .. } = b.f[value].clone();
        let (everyone, last_lane) = (b.ones(Type::I32), b.constant(Type::I32, WARP - 1));
        let name = match op {
            Op::Group(Group::Ballot(0), _) => {
                return self.call(b, "llvm.nvvm.vote.ballot.sync", Type::I32, &[everyone, args[0]]);
            }
            Op::Group(Group::Ballot(_), _) => return b.constant(Type::I32, 0),
            Op::Group(Group::ShuffleXor, _) => "llvm.nvvm.shfl.sync.bfly.i32",
            _ => "llvm.nvvm.shfl.sync.idx.i32",
        };
        self.call(b, name, Type::I32, &[everyone, args[0], args[1], last_lane])
    }

    fn fence(&mut self, b: &mut Builder, scope: Scope) -> Value {
        self.call(
            b,
            if scope == Scope::Workgroup { "llvm.nvvm.membar.cta" } else { "llvm.nvvm.membar.gl" },
            Type::Void,
            &[],
        )
    }

    /// The relaxed operation, as OpenCL C 1.2 spells it.
    fn atomic(&mut self, b: &mut Builder, kind: Atomic, ty: Type, args: &[Value]) -> Value {
        let (pointer, space) = (args[0], b.ty(args[0]).space().expect("an atomic has an address") as u8);
        let name = match kind {
            Atomic::Load => return b.load(ty, pointer, Align::of(ty), Flags::VOLATILE),
            // A warp may gather for a barrier before a plain store, and then the lock that it releases stays held.
            Atomic::Store => return self.atomic(b, Atomic::Exchange, b.ty(args[1]), args),
            Atomic::FAdd => {
                let codes = if ty == Type::Float { "ff" } else { "dd" };
                let name =
                    format!("_Z25atomic_fetch_add_explicitPU3AS{space}VU7_Atomic{codes}12memory_order12memory_scope");
                let (relaxed, device) = (b.constant(Type::I32, 0), b.constant(Type::I32, 2));
                return self.call(b, &name, ty, &[pointer, args[1], relaxed, device]);
            }
            Atomic::Exchange => "xchg".to_owned(),
            Atomic::CompareExchange => "cmpxchg".to_owned(),
            Atomic::SMin | Atomic::UMin => "min".to_owned(),
            Atomic::SMax | Atomic::UMax => "max".to_owned(),
            _ => format!("{kind:?}").to_lowercase(),
        };
        let signed = matches!(kind, Atomic::SMin | Atomic::SMax);
        let (prefix, code) = if ty == Type::I32 { ("atomic_", ["j", "i"]) } else { ("atom_", ["m", "l"]) };
        let codes = code[usize::from(signed)].repeat(args.len());
        let args: Values = std::iter::once(pointer).chain(args[1..].iter().rev().copied()).collect();
        self.call(b, &format!("_Z{}{prefix}{name}PU3AS{space}V{codes}", prefix.len() + name.len()), ty, &args)
    }

    /// CUDA's `vprintf` reads its arguments from a buffer, each at its own alignment.
    fn printf(&mut self, b: &mut Builder, args: &[Value]) -> Value {
        // With no buffer, a kernel whose error messages are plain text needs no stack.
        let buffer = match args.len() as u32 - 1 {
            0 => b.constant(Type::Ptr(Space::Private), 0),
            count => b.alloca(Type::I64, count, Align::new(8)),
        };
        let mut offset = 0u64;
        for &arg in &args[1..] {
            let arg = if b.ty(arg).is_float() { b.op(Op::FloatCast, Type::Double, &[arg]) } else { arg };
            offset = offset.next_multiple_of(b.ty(arg).size());
            let place = b.offset(buffer, offset);
            b.store(place, arg, Align::of(b.ty(arg)), Flags::NONE);
            offset += b.ty(arg).size();
        }
        self.call(b, "vprintf", Type::I32, &[args[0], buffer])
    }
}

/// A warp is 32 work-items in the order of their linear ids.
fn query(b: &mut Builder, variable: BuiltIn) -> Value {
    let (mut index, mut count) = (b.constant(Type::I32, 0), b.constant(Type::I32, 1));
    for axis in (0..3).rev() {
        let [id, size] = [BuiltIn::LocalInvocationId, BuiltIn::WorkgroupSize].map(|variable| {
            let wide = b.op(Op::BuiltIn(variable, axis), Type::I64, &[]);
            b.unsigned(wide, Type::I32)
        });
        let rows = b.mul(index, size);
        (index, count) = (b.add(rows, id), b.mul(count, size));
    }
    match variable {
        BuiltIn::SubgroupLocalInvocationId => b.and(index, WARP - 1),
        BuiltIn::SubgroupId => b.binary(Op::UDiv, index, WARP),
        BuiltIn::SubgroupMaxSize => b.constant(Type::I32, WARP),
        BuiltIn::SubgroupSize => {
            let first = b.and(index, !(WARP - 1));
            let left = b.sub(count, first);
            let is_partial = b.cmp(Cmp::Ult, left, WARP);
            b.select(is_partial, left, WARP)
        }
        _ => {
            let padded = b.add(count, WARP - 1);
            b.binary(Op::UDiv, padded, WARP)
        }
    }
}

fn shuffle(b: &mut Builder, x: Value, lane: Value) -> Value {
    word_by_word(b, x, Type::I32, |b, part| b.op(Op::Group(Group::Shuffle, Scope::Subgroup), Type::I32, &[part, lane]))
}

fn reduce(b: &mut Builder, reduction: Reduction, scan: Scan, x: Value) -> Value {
    let (ty, lane) = (b.ty(x), query(b, BuiltIn::SubgroupLocalInvocationId));
    let nothing = b.constant(ty, Group::Reduce(reduction, scan).neutral(ty));
    let from_below = |b: &mut Builder, x: Value, distance: u64| {
        let (is_low, source) = (b.cmp(Cmp::Ult, lane, distance), b.sub(lane, distance));
        let source = b.select(is_low, lane, source);
        let received = shuffle(b, x, source);
        b.select(is_low, nothing, received)
    };
    let inclusive = (0..WARP.ilog2()).fold(x, |total, log| {
        let below = from_below(b, total, 1 << log);
        combine(b, reduction, below, total)
    });
    match scan {
        Scan::Inclusive => inclusive,
        Scan::Exclusive => from_below(b, inclusive, 1),
        Scan::Total => {
            let size = query(b, BuiltIn::SubgroupSize);
            let last = b.sub(size, 1);
            shuffle(b, inclusive, last)
        }
    }
}
