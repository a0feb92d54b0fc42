//! Intel's CPU runtime takes the code after a reduction, scan, vote or broadcast of the group for the kernel's start.
//! It moves a uniform load from there to the real start, if the value is needed behind the next barrier.
//!
//! ```text
//! y = reduce x; z = load p      =>      y = reduce x; barrier; z = load p
//! ```

use crate::ir::*;

/// Returns how many barriers it added.
pub fn end_with_barriers(f: &mut Function) -> usize {
    f.rewrite(
        |_, inst| matches!(inst.op, Op::Group(_, Scope::Workgroup)),
        |b, call| {
            let Inst { op, ty, args, .. } = b.f[call].clone();
            let result = b.op(op, ty, &args);
            b.op(Op::LOCAL_BARRIER, Type::Void, &[]);
            result.into()
        },
    )
}
