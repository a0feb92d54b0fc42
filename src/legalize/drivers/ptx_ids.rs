//! PoCL's CUDA device computes global ids and sizes in 32 bits, so they wrap in a large launch. Their parts are right.

use crate::ir::{BuiltIn::*, *};
use crate::report::Report;
use crate::transform::global_ids;

pub fn run(module: &mut Module, report: &mut Report) {
    for f in &mut module.functions {
        report.changed("global ids computed from their parts", global_ids::compute(f));
        f.rewrite(|_, inst| matches!(inst.op, Op::BuiltIn(GlobalSize | EnqueuedWorkgroupSize, _)), compute_size);
    }
    // The driver adds these to a kernel's arguments, and crashes if a function that it did not inline asks for them.
    module.pass_as_parameters(|_, inst| matches!(inst.op, Op::BuiltIn(GlobalOffset | WorkDim, _)));
}

fn compute_size(b: &mut Builder, query: Value) -> Rewrite {
    let Op::BuiltIn(variable, axis) = b.f[query].op else { return Rewrite::Keep };
    // All its groups have the same size, and its library has no enqueued one.
    let of_group = b.built_in(WorkgroupSize, axis);
    if variable == EnqueuedWorkgroupSize {
        return of_group.into();
    }
    let groups = b.built_in(NumWorkgroups, axis);
    b.mul(groups, of_group).into()
}
