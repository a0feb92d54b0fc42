//! PoCL's CUDA device computes global ids and sizes in 32 bits, so they wrap in a large launch. Their parts are right.
//!
//! ```text
//! global size      =>      number of groups * group size
//! ```

use super::ptx::unknown_zero;
use crate::ir::{BuiltIn::*, *};
use crate::transform::global_ids;

/// Returns how many global ids it replaced.
pub fn run(f: &mut Function) -> usize {
    f.rewrite(|_, inst| matches!(inst.op, Op::BuiltIn(GlobalInvocationId | GlobalSize, _)), hide_parts);
    let count = global_ids::compute(f);
    f.rewrite(|_, inst| matches!(inst.op, Op::BuiltIn(GlobalSize | EnqueuedWorkgroupSize, _)), compute_size);
    count
}

/// The driver would carry each part through a strided loop, in registers of its own.
fn hide_parts(b: &mut Builder, query: Value) -> Rewrite {
    let (whole, zero) = (b.op(b.f[query].op, Type::I64, &[]), unknown_zero(b));
    b.xor(whole, zero).into()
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
