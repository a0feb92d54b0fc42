//! Turns a run-time index into a small private array into a choice between its elements.
//!
//!     x = t[i]    →    x = select(i == 1, t[1], t[0])
//!
//! Julia puts a tuple on the stack for `t[i]` and `size(A, d)`. Drivers leave it there, which on a GPU is slow
//! memory, and on a CPU one copy for each work-item. With fixed addresses alone they keep it in registers.

use crate::analysis::memory::{Memory, Uses};
use crate::ir::*;

const MAX_ELEMENTS: u64 = 8;

impl Function {
    /// Returns how many loads it replaced.
    pub fn choose_from_tuples(&mut self) -> usize {
        if !self.has(|op| matches!(op, Op::Alloca { .. })) {
            return 0;
        }
        let memory = Memory::new(self);
        // A variable that stays in memory for another reason has nothing to gain.
        let fixed = Uses::LOADED | Uses::STORED | Uses::COPIED_FROM | Uses::COPIED_TO;
        let gains = |it: Value| memory.is_indexed(it) && memory.uses(it) - fixed == Uses::LOADED_BY_INDEX;
        let loads = || self.find(|op| matches!(op, Op::Load(_))).filter(|(_, load)| gains(load.args[0]));
        let base = |load: &Inst| memory.base(load.args[0]);
        let stays = walk::set_of(loads().filter(|it| elements(&self[base(it.1)], it.1).is_none()).map(|it| base(it.1)));
        let chosen = walk::set_of(loads().filter(|it| !stays.contains(base(it.1))).map(|it| it.0));
        if chosen.is_empty() {
            return 0;
        }
        self.rewrite(
            |_, inst| matches!(inst.op, Op::Load(_)),
            |b, load| if chosen.contains(load) { choose(b, load).into() } else { Rewrite::Keep },
        )
    }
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
    while let Op::PtrAdd | Op::SpaceCast = b.f[variable].op {
        offset = b.f[variable].args.get(1).copied().map_or(offset, |step| b.add(offset, step));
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
