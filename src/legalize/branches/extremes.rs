//! Intel's CPU runtime moves a chain of scalar minimums and maximums into vector registers. With AVX-512 it may then
//! write an instruction that does not exist, to make a -1 there. It must not see that a choice is such an extreme.
//!
//! ```text
//! select(x < y, x, y)      =>      select(x < y, x | (group size >> 32), y)
//! ```

use super::disguised;
use crate::ir::*;

/// Returns how many it hid.
pub fn hide(f: &mut Function) -> usize {
    let is_extreme = |f: &Function, inst: &Inst| {
        inst.op == Op::Select && inst.ty.is_native_int() && {
            let test = &f[inst.args[0]];
            matches!(test.op, Op::ICmp(cmp) if !matches!(cmp, Cmp::Eq | Cmp::Ne))
                && inst.args[1..].iter().any(|arm| test.args.contains(arm))
        }
    };
    f.rewrite(is_extreme, |b, select| {
        let args = b.f[select].args.clone();
        let then = disguised(b, args[1]);
        b.select(args[0], then, args[2]).into()
    })
}
