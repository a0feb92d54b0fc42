//! Removes `freeze`, which SPIR-V lacks, by making sure that what it is given is never poison.
//!
//! ```text
//! y = shl nuw i32 x, n
//! z = freeze y             =>      z = shl i32 x, n & 31
//! ```

use crate::ir::*;
use crate::report::Report;
use std::collections::BTreeMap;

pub fn run(module: &mut Module, report: &mut Report) {
    let mut crosses_calls = false;
    for f in &mut module.functions {
        let frozen: Vec<Value> = f.find(|op| matches!(op, Op::Freeze)).map(|(value, _)| value).collect();
        if frozen.is_empty() {
            continue;
        }
        report.changed("freezes removed", frozen.len());
        let feeds = f.sources(frozen, Op::is_pure);
        crosses_calls |= f.calls().any(|(call, _)| feeds.contains(call));
        crosses_calls |= f.kernel.is_none() && f.params().iter().any(|&param| feeds.contains(param));
        define(f, |value| feeds.contains(value));
    }
    if crosses_calls {
        module.functions.iter_mut().for_each(|f| define(f, |_| true));
    }
}

/// Gives the chosen instructions a result for every input.
fn define(f: &mut Function, chosen: impl Fn(Value) -> bool) {
    clear_variables(f, &chosen);
    f.rewrite(
        |_, inst| inst.flags != Flags::NONE || matches!(inst.op, Op::Freeze | Op::Shl | Op::LShr | Op::AShr),
        |b, value| {
            let Inst { op, ty, flags, .. } = b.f[value];
            if let Op::Freeze = op {
                return b.f[value].args[0].into();
            }
            if chosen(value) {
                b.f[value].flags = flags & Flags::VOLATILE;
                if matches!(op, Op::Shl | Op::LShr | Op::AShr) {
                    let amount = b.f[value].args[1];
                    b.f[value].args[1] = b.and(amount, u64::from(ty.bits().next_power_of_two() - 1));
                }
            }
            Rewrite::Keep
        },
    );
}

/// Stores a first value where the chosen loads read a variable. To a driver, what was never stored differs at each use.
fn clear_variables(f: &mut Function, chosen: impl Fn(Value) -> bool) {
    let mut slots = BTreeMap::<Value, BTreeMap<u64, Type>>::new();
    for (_, load) in f.find(|op| matches!(op, Op::Load(_))).filter(|it| chosen(it.0)) {
        let (variable, offset) = f.base_and_offset(load.args[0]);
        if let Op::Alloca { element, count, .. } = f[variable].op
            && offset.saturating_add(load.ty.size()) <= element.size() * u64::from(count)
        {
            slots.entry(variable).or_default().insert(offset, load.ty);
        }
    }
    f.rewrite(
        |_, inst| !slots.is_empty() && matches!(inst.op, Op::Alloca { .. }),
        |b, variable| {
            let Op::Alloca { align, .. } = b.f[variable].op else { return Rewrite::Keep };
            // The stores follow the variable, so it is placed by hand.
            b.place(variable);
            for (&offset, &ty) in slots.get(&variable).into_iter().flatten() {
                let (address, zero) = (b.offset(variable, offset), b.constant(ty, 0));
                b.store(address, zero, align.at(offset), Flags::NONE);
            }
            Rewrite::Remove
        },
    );
}
