//! Removes `freeze`, which SPIR-V lacks, by making sure that what it is given is never poison.
//!
//! ```text
//! y = shl nuw i32 x, n
//! z = freeze y             =>      z = shl i32 x, n & 31
//! ```

use crate::ir::*;
use crate::report::Report;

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
