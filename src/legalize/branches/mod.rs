//! Gives a kernel a form that the drivers for CPUs run right, for a few scalar instructions on any other.
//! It comes last, since an optimization would undo it.
//!
//! PoCL has two ways to turn a kernel into loops over its work-items. The usual one repeats loads after a barrier, and
//! is only right for plain control flow. So no barrier may meet it:
//!
//! - a kernel with barriers is steered to the other way, by [`detour`];
//! - a kernel without is kept from getting any. PoCL adds them to loops that it sees every work-item enter.
//!
//! ```text
//! loop { A }      =>      if local id < 2^32 { loop { A } }
//! ```
//!
//! [`order`] keeps a work-item's loads and stores in order. `tests/drivers` has a reproducer of each fault.

mod detour;
mod differences;
mod extremes;
mod group_calls;
mod id_sums;
mod ids;
mod local_variables;
mod order;
mod private_addresses;
mod private_arrays;
mod short_sub_groups;
mod sub_groups;
mod sums;
mod wraps;

use super::locks;
use crate::analysis::uniformity::differs;
use crate::ir::*;
use crate::report::Report;
use crate::target::Target;
use crate::transform::global_ids;

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    if target.may_vectorize_wrongly() {
        steer_intel(module, target, report);
    }
    if target.needs_plain_barriers() {
        steer_pocl(module, report);
    }
}

fn steer_intel(module: &mut Module, target: &Target, report: &mut Report) {
    for f in &mut module.functions {
        report.changed("float sums kept in order", sums::hide(f));
        report.changed("differences kept from the optimizer", differences::hide(f));
        // It may take a global id for a signed number of 32 bits, but not its parts.
        report.changed("global ids computed from their parts", global_ids::compute(f));
        report.changed("private addresses kept from the vectorizer", private_addresses::hide(f));
        report.changed("private arrays kept in one piece", private_arrays::keep_addresses(f));
        report.changed("addresses of local variables hidden", local_variables::hide(f));
        report.changed("barriers added after calls of the group", group_calls::end_with_barriers(f));
    }
    // A kernel with its own loops wants its test of the id seen: the driver then skips the idle work-items.
    let is_drivers = |&id: &FunctionId| module[id].kernel.as_ref().is_some_and(|it| !it.has_own_vectors);
    for id in module.callees_first(module.kernels().filter(is_drivers)) {
        report.changed("ids hidden where they may wrap", wraps::hide(&mut module[id]));
    }
    report.changed("comparisons kept from becoming minimums", module.functions.iter_mut().map(extremes::hide).sum());
    if target.runs_groups_as_loops() {
        // A driver may inline the function for the whole group if that names a built-in variable.
        module.pass_as_parameters(|_, inst| matches!(inst.op, Op::BuiltIn(..)));
        return;
    }
    report.changed("sums of two ids hidden", module.functions.iter_mut().map(id_sums::hide).sum());
    if module.functions.iter().any(|f| f.has(Op::is_for_sub_group)) {
        module.functions.iter_mut().for_each(|f| sub_groups::mend(f, report));
    }
    // A callee that it inlines after vectorizing gives each work-item the ids of the first in its vector.
    module.pass_as_parameters(|module, inst| {
        matches!(inst.op, Op::BuiltIn(..)) && differs(module, inst, Scope::Workgroup, || false)
    });
}

fn steer_pocl(module: &mut Module, report: &mut Report) {
    // Without a required size, a sub-group of PoCL is a whole row.
    if module.functions.iter().any(|f| f.kernel.as_ref().is_some_and(|it| it.sub_group_size.is_some())) {
        let count = module.functions.iter_mut().map(short_sub_groups::mend).sum();
        report.changed("sub-group operations made right for a short sub-group", count);
    }
    let (waits, loops) = (module.reaches(|f| f.has(Op::is_collective)), module.reaches(may_loop));
    let synchronizes = module.reaches(|f| f.has(|op| op.is_collective() || op.may_take_lock()));
    let kernels: Vec<FunctionId> = module.kernels().collect();
    locks::vary_loads(module, kernels.iter().copied().filter(|&id| waits.contains(id)), varying_zero);
    let at_risk = order::at_risk(module);
    for id in kernels {
        if waits.contains(id) {
            let mut f = module.inlined(id, &synchronizes);
            detour::add(&mut f);
            module[id] = f;
            report.changed("kernels marked for PoCL's general barrier handling", 1);
            continue;
        }
        if at_risk.contains(id) && module[id].kernel.as_ref().is_some_and(|it| !it.has_own_vectors) {
            order::keep(&mut module[id]);
            report.changed("kernels whose accesses PoCL must keep in order", 1);
        }
        if loops.contains(id) {
            hide_that_all_enter(&mut module[id]);
            report.changed("kernels kept from getting barriers from PoCL", 1);
        }
    }
}

/// The three functions are those that have a loop in PoCL's library.
fn may_loop(f: &Function) -> bool {
    f.has_cycle() || f.has(|op| matches!(op, Op::Math(Math::fmod | Math::remainder | Math::remquo)))
}

/// Intel's CPU runtime knows no bit of this zero. A driver that knows a bound on the group's size folds it.
fn uniform_zero(b: &mut Builder) -> Value {
    let size = b.built_in(BuiltIn::WorkgroupSize, 0);
    b.binary(Op::AShr, size, 32)
}

/// The same number, in a form whose origin Intel's CPU runtime does not see.
fn disguised(b: &mut Builder, value: Value) -> Value {
    let (zero, bits) = (uniform_zero(b), b.bits_of(value));
    let zero = b.unsigned(zero, b.ty(bits));
    let bits = b.or(bits, zero);
    b.reinterpret(bits, b.ty(value))
}

/// A driver for a CPU takes this to differ between work-items. PoCL folds it only once the loops over them stand.
fn varying_zero(b: &mut Builder) -> Value {
    let id = b.built_in(BuiltIn::LocalInvocationId, 0);
    b.lshr(id, 32)
}

fn hide_that_all_enter(f: &mut Function) {
    let (body, end) = (f.split_block(Function::ENTRY, 0), f.add_block(&[]));
    f.at(end).ret(&[]);
    let mut b = f.at(Function::ENTRY);
    let zero = varying_zero(&mut b);
    let always = b.cmp(Cmp::Eq, zero, 0);
    b.branch(always, body, end);
}
