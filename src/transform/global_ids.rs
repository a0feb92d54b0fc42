//! Computes global ids from their parts.
//!
//! ```text
//! global id      =>      group id * group size + local id + offset
//! ```

use crate::ir::*;

/// Returns how many it replaced.
pub fn compute(f: &mut Function) -> usize {
    f.rewrite(
        |_, inst| matches!(inst.op, Op::BuiltIn(BuiltIn::GlobalInvocationId | BuiltIn::GlobalLinearId, _)),
        |b, id| match b.f[id].op {
            Op::BuiltIn(BuiltIn::GlobalInvocationId, axis) => {
                let (position, offset) = (position(b, axis), b.built_in(BuiltIn::GlobalOffset, axis));
                b.add(position, offset).into()
            }
            _ => linear_position(b).into(),
        },
    )
}

fn position(b: &mut Builder, axis: u8) -> Value {
    let parts = [BuiltIn::WorkgroupId, BuiltIn::EnqueuedWorkgroupSize, BuiltIn::LocalInvocationId];
    let [group, size, local] = parts.map(|it| b.built_in(it, axis));
    let first = b.mul(group, size);
    b.add(first, local)
}

fn linear_position(b: &mut Builder) -> Value {
    let outermost = position(b, 2);
    [1, 0].into_iter().fold(outermost, |outer, axis| {
        let (size, inner) = (b.built_in(BuiltIn::GlobalSize, axis), position(b, axis));
        let first = b.mul(outer, size);
        b.add(first, inner)
    })
}
