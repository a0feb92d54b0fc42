//! Turns a run-time index into a small private array into a choice between its elements.
//!
//! Julia puts a tuple on the stack for `t[i]` and `size(A, d)`. Drivers leave it there, which on a GPU is slow
//! memory, and on a CPU one copy for each work-item. With fixed addresses alone they keep it in registers.

use crate::ir::*;
use rustc_hash::FxHashSet;

const MAX_ELEMENTS: u64 = 8;

pub fn run(f: &mut Function) -> usize {
    if !f.has(|op| matches!(op, Op::Alloca { .. })) {
        return 0;
    }
    let bases = f.bases();
    let is_indexed = |f: &Function, pointer: Value| f.base_and_offset(pointer).0 != bases[pointer.index()];
    // A variable that stays in memory for another reason has nothing to gain.
    let mut stays: Vec<bool> = f.values.iter().map(|inst| !matches!(inst.op, Op::Alloca { .. })).collect();
    for (_, inst) in f.insts() {
        for (position, &arg) in inst.args.iter().enumerate() {
            let base = bases[arg.index()];
            stays[base.index()] = stays[base.index()]
                || match inst.op {
                    Op::PtrAdd => false,
                    op if position >= op.addresses() || inst.flags.has(Flags::VOLATILE) => true,
                    Op::Load(_) if is_indexed(f, arg) => elements(&f[base], inst).is_none(),
                    _ => is_indexed(f, arg),
                };
        }
    }
    f.blocks.iter().flat_map(|block| block.exit.operands()).for_each(|it| stays[bases[it.index()].index()] = true);
    let gains = |pointer: Value| !stays[bases[pointer.index()].index()] && is_indexed(f, pointer);
    let loads = f.find(|op| matches!(op, Op::Load(_)));
    let chosen: FxHashSet<Value> = loads.filter(|(_, inst)| gains(inst.args[0])).map(|(load, _)| load).collect();
    if chosen.is_empty() {
        return 0;
    }
    f.rewrite(
        |_, inst| matches!(inst.op, Op::Load(_)),
        |b, load| if chosen.contains(&load) { choose(b, load).into() } else { Rewrite::Keep },
    )
}

/// The number of places in `variable` that `load` can read, if they are few.
fn elements(variable: &Inst, load: &Inst) -> Option<u64> {
    let (Op::Alloca { element, count, align: start }, Op::Load(align)) = (variable.op, load.op) else { return None };
    let places = element.size() * u64::from(count) / load.ty.size();
    (start.min(align) >= Align::of(load.ty) && (1..=MAX_ELEMENTS).contains(&places)).then_some(places)
}

fn choose(b: &mut Builder, load: Value) -> Value {
    let inst = b.f[load].clone();
    let (mut variable, mut offset) = (inst.args[0], b.constant(Type::I64, 0));
    while let Op::PtrAdd = b.f[variable].op {
        offset = b.add(offset, b.f[variable].args[1]);
        variable = b.f[variable].args[0];
    }
    let read = |b: &mut Builder, bytes: u64| {
        let address = b.offset(variable, bytes);
        b.load(inst.ty, address, Align::of(inst.ty), Flags::NONE)
    };
    let (count, first) = (elements(&b.f[variable], &inst).expect("the load was chosen"), read(b, 0));
    (1..count).map(|index| index * inst.ty.size()).fold(first, |others, bytes| {
        let (is_this, this) = (b.cmp(Cmp::Eq, offset, bytes), read(b, bytes));
        b.select(is_this, this, others)
    })
}
