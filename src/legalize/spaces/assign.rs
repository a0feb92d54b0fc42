//! Gives each pointer its class, and converts pointers where classes meet.

use super::infer::{Inference, Instance, Origins};
use crate::ir::*;
use crate::legalize::atomics::updated;
use crate::report::Report;
use smallvec::smallvec;

/// A tag is the top two bits. In a global address they are equal.
const TAG_SHIFT: u64 = 62;

fn tag(space: Space) -> u64 {
    if space == Space::Local { 0b01 } else { 0b10 }
}

struct Assigner<'a> {
    instance: &'a Instance,
    inference: &'a Inference,
    tagged: bool,
}

pub fn run(f: &mut Function, instance: &Instance, inference: &Inference, tagged: bool, report: &mut Report) {
    let this = Assigner { instance, inference, tagged };
    let (mut flat, mut moved) = (0, 0);
    for (inst, &origins) in f.values.iter_mut().zip(&instance.origins).filter(|(inst, _)| inst.ty.is_ptr()) {
        let class = this.class(origins);
        moved += usize::from(
            inst.ty == Type::Ptr(Space::Private) && class != Space::Private && !matches!(inst.op, Op::Const(_)),
        );
        inst.ty = this.ty(class);
        if class == Space::Generic {
            flat += 1;
            inst.flags &= Flags::VOLATILE;
        }
    }
    report.changed("pointers of address space 0 that are not private", moved);
    report.changed(if tagged { "pointers tagged" } else { "pointers made Generic" }, flat);
    let unknown = this.class(Origins::UNKNOWN);
    f.returns.iter_mut().filter(|ty| ty.is_ptr()).for_each(|ty| *ty = this.ty(unknown));
    f.rewrite(|f, inst| this.may_change(f, inst), |b, value| this.instruction(b, value));
    for block in f.block_ids() {
        if !f[block].exit.operands().any(|operand| f[operand].ty.is_ptr()) {
            continue;
        }
        let mut exit = std::mem::take(&mut f[block].exit);
        let mut b = Builder { f, block, loc: exit.loc };
        exit.args.iter_mut().for_each(|arg| *arg = this.coerce(&mut b, *arg, unknown));
        for Edge { to, args } in &mut exit.edges {
            for (arg, param) in args.iter_mut().zip(b.f[*to].params.clone()) {
                *arg = this.coerce(&mut b, *arg, this.class_of(param));
            }
        }
        f[block].exit = exit;
    }
    // Until now these casts have carried the origins of their results.
    let is_idle = |f: &Function, inst: &Inst| matches!(inst.op, Op::SpaceCast) && f[inst.args[0]].ty == inst.ty;
    f.rewrite(is_idle, |b, cast| b.f[cast].args[0].into());
}

impl Assigner<'_> {
    fn origins(&self, value: Value) -> Origins {
        self.instance.origins.get(value.index()).copied().unwrap_or_default()
    }

    /// `Generic` stands for flat here, also where that means tagged.
    fn class(&self, origins: Origins) -> Space {
        match self.inference.resolve(origins) {
            Origins::NONE => Space::Global,
            all => all.single().filter(|_| !all.has(Origins::NULL)).unwrap_or(Space::Generic),
        }
    }

    fn class_of(&self, value: Value) -> Space {
        self.class(self.origins(value))
    }

    fn ty(&self, class: Space) -> Type {
        Type::Ptr(if class == Space::Generic && self.tagged { Space::Global } else { class })
    }

    fn convert(&self, b: &mut Builder, pointer: Value, from: Space, to: Space) -> Value {
        let (ty, is_flat) = (self.ty(to), |class| matches!(class, Space::Generic | Space::Global));
        if b.ty(pointer) == ty
            || b.f[pointer].op == Op::Const(0)
            || (!self.tagged && [from, to].contains(&Space::Generic))
        {
            return b.op(Op::SpaceCast, ty, &[pointer]);
        }
        let address = b.bits_of(pointer);
        let address = if is_flat(to) {
            let untagged = b.and(address, (1 << TAG_SHIFT) - 1);
            b.or(untagged, tag(from) << TAG_SHIFT)
        } else {
            let shifted = b.shl(address, 64 - TAG_SHIFT);
            b.ashr(shifted, 64 - TAG_SHIFT)
        };
        b.reinterpret(address, ty)
    }

    /// A value as a pointer of class `to`, if it is a pointer.
    fn coerce(&self, b: &mut Builder, value: Value, to: Space) -> Value {
        match self.origins(value) {
            _ if !b.ty(value).is_ptr() => value,
            Origins::NULL if !matches!(to, Space::Global | Space::Generic) => b.constant(self.ty(to), 0),
            origins => self.convert(b, value, self.class(origins), to),
        }
    }

    /// A pointer as integers and memory hold it.
    fn flat(&self, b: &mut Builder, value: Value) -> Value {
        if self.class_of(value) == Space::Global { value } else { self.coerce(b, value, Space::Generic) }
    }

    /// Most offsets and accesses use a pointer of one origin, and stay as they are.
    fn may_change(&self, f: &Function, inst: &Inst) -> bool {
        let is_plain = |pointer| matches!(self.origins(pointer), Origins::PRIVATE | Origins::GLOBAL | Origins::LOCAL);
        let accesses_number = |ty: Type, align: Align| !ty.is_ptr() && align.bytes() <= 8 && is_plain(inst.args[0]);
        match inst.op {
            Op::PtrAdd => !is_plain(inst.args[0]),
            Op::Load(align) => !accesses_number(inst.ty, align),
            Op::Store(align) => !accesses_number(f[inst.args[1]].ty, align),
            Op::Call(_) => true,
            _ => inst.ty.is_ptr() || inst.args.first().is_some_and(|&arg| f[arg].ty.is_ptr()),
        }
    }

    fn instruction(&self, b: &mut Builder, value: Value) -> Rewrite {
        let (Inst { op, ty, flags, mut args, .. }, class) = (b.f[value].clone(), self.class_of(value));
        let mut op = op;
        match op {
            Op::PtrAdd | Op::Select | Op::SpaceCast => {
                args.iter_mut().for_each(|arg| *arg = self.coerce(b, *arg, class))
            }
            Op::ICmp(_) => {
                let common = self.class(self.origins(args[0]) | self.origins(args[1]));
                for arg in &mut args {
                    let pointer = self.coerce(b, *arg, common);
                    *arg = b.bits_of(pointer);
                }
            }
            Op::PtrToInt if ty == Type::I64 => args[0] = self.flat(b, args[0]),
            Op::Store(_) => args[1] = self.flat(b, args[1]),
            Op::Call(_) => {
                let callee = self.instance.callees[&value];
                op = Op::Call(callee);
                for (index, arg) in args.iter_mut().enumerate() {
                    *arg = self.coerce(b, *arg, self.class(self.inference.instances[callee.index()].signature[index]));
                }
            }
            _ => {}
        }
        // A pointer from an integer, from memory or from a call arrives flat.
        let arrives = ty.is_ptr() && matches!(op, Op::Load(_) | Op::IntToPtr | Op::Call(_) | Op::Extract(_));
        let is_plain_global = class == Space::Global && matches!(op, Op::Load(_) | Op::IntToPtr);
        let arrival = if arrives && !is_plain_global { self.class(Origins::UNKNOWN) } else { class };
        let is_direct = |&pointer: &Value| self.direct_space(pointer, op).is_some();
        if arrival == class && args[..op.addresses()].iter().all(is_direct) {
            let inst = &mut b.f[value];
            (inst.op, inst.args) = (self.with_safe_alignment(op, &args), args);
            return Rewrite::Keep;
        }
        let template = Inst {
            op: self.with_safe_alignment(op, &args),
            ty: if arrives { self.ty(arrival) } else { ty },
            flags,
            loc: b.loc,
            args,
        };
        let result = self.access(b, template, 0);
        let Some(&result) = result.first() else { return Rewrite::Remove };
        if !arrives {
            return result.into();
        }
        let converted = self.convert(b, result, arrival, class);
        (b.f[value].op, b.f[value].flags, b.f[value].args) = (Op::SpaceCast, Flags::NONE, smallvec![converted]);
        Rewrite::Keep
    }

    /// The class that an access can use a pointer in as it is.
    fn direct_space(&self, pointer: Value, op: Op) -> Option<Space> {
        match self.class_of(pointer) {
            _ if self.origins(pointer).without(Origins::NULL) == Origins::NONE => None,
            Space::Generic if self.tagged || self.inference.resolve(self.origins(pointer)).single().is_some() => None,
            Space::Private if matches!(op, Op::Atomic(..)) => None,
            class => Some(class),
        }
    }

    /// OpenCL aligns a by-value argument to 8 bytes at most, where LLVM may count on 16.
    fn with_safe_alignment(&self, op: Op, args: &[Value]) -> Op {
        let cap = |align: Align, index: usize| match self.class_of(args[index]) {
            Space::Private | Space::Generic => align.at(8),
            _ => align,
        };
        match op {
            Op::Load(align) => Op::Load(cap(align, 0)),
            Op::Store(align) => Op::Store(cap(align, 0)),
            Op::MemCopy(to, from) => Op::MemCopy(cap(to, 0), cap(from, 1)),
            _ => op,
        }
    }

    /// Builds an instruction once for each class that its addresses from `position` on can have.
    fn access(&self, b: &mut Builder, inst: Inst, position: usize) -> Values {
        let results = |value: Value| if inst.ty == Type::Void { Values::new() } else { smallvec![value] };
        if position == inst.op.addresses() {
            return results(match inst.op {
                Op::Atomic(kind, ..) if b.ty(inst.args[0]) == Type::Ptr(Space::Private) => plain_update(b, kind, &inst),
                op => b.flagged(op, inst.ty, &inst.args, inst.flags),
            });
        }
        let pointer = inst.args[position];
        if self.direct_space(pointer, inst.op).is_some() {
            return self.access(b, inst, position + 1);
        }
        let spaces: Vec<Space> = self.inference.resolve(self.origins(pointer)).spaces().collect();
        if spaces.is_empty() {
            // Only null: an error path fills in an exception that it could not allocate.
            return if inst.ty == Type::Void { Values::new() } else { smallvec![b.constant(inst.ty, 0)] };
        }
        self.dispatch(b, &inst, position, &spaces)
    }

    fn dispatch(&self, b: &mut Builder, inst: &Inst, position: usize, spaces: &[Space]) -> Values {
        let pointer = inst.args[position];
        let in_first = |b: &mut Builder| {
            let mut inst = inst.clone();
            inst.args[position] = self.coerce(b, pointer, spaces[0]);
            self.access(b, inst, position + 1)
        };
        if spaces.len() == 1 {
            return in_first(b);
        }
        // Global, which has no tag, is last.
        let address = b.bits_of(pointer);
        let top = b.lshr(address, TAG_SHIFT);
        let is_first = b.cmp(Cmp::Eq, top, tag(spaces[0]));
        b.if_else(is_first, in_first, |b| self.dispatch(b, inst, position, &spaces[1..]))
    }
}

/// Nobody else can see private memory.
fn plain_update(b: &mut Builder, kind: Atomic, inst: &Inst) -> Value {
    let ty = inst.args.get(1).map_or(inst.ty, |&operand| b.ty(operand));
    let old = b.load(ty, inst.args[0], Align::of(ty), Flags::NONE);
    let new = updated(b, kind, old, &inst.args[1..]);
    b.store(inst.args[0], new, Align::of(ty), Flags::NONE);
    old
}
