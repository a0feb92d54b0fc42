//! In a kernel that it does not vectorize, Intel's CPU runtime gives an exclusive scan's first lane its own operand.
//!
//! ```text
//! y = exclusive add x      =>      y = lane == 0 ? 0 : exclusive add x
//! ```

use crate::ir::*;

/// Returns how many scans there are.
pub fn start_exclusive(f: &mut Function) -> usize {
    f.rewrite(
        |_, inst| matches!(inst.op, Op::Group(Group::Reduce(_, Scan::Exclusive), Scope::Subgroup)),
        |b, scan| {
            let Inst { op: op @ Op::Group(group, _), ty, args, .. } = b.f[scan].clone() else { return Rewrite::Keep };
            let (result, lane) = (b.op(op, ty, &args), b.built_in(BuiltIn::SubgroupLocalInvocationId, 0));
            let follows_another = b.cmp(Cmp::Ne, lane, 0);
            b.select(follows_another, result, group.neutral(ty)).into()
        },
    )
}
