//! The optimizer of Intel's CPU runtime can go round in circles over the low bits of a difference that starts with a
//! choice of constants. One of them must not look constant.
//!
//! ```text
//! select(c, -1, 0) - x      =>      select(c, -1, 0 | (group size >> 32)) - x
//! ```

use super::disguised;
use crate::ir::*;

/// Returns how many it hid.
pub fn hide(f: &mut Function) -> usize {
    let is_choice =
        |f: &Function, it: &Inst| it.op == Op::Select && it.args[1..].iter().all(|&arm| f.bits(arm).is_some());
    f.rewrite(
        |f, inst| inst.op == Op::Sub && inst.ty.is_native_int() && is_choice(f, &f[inst.args[0]]),
        |b, difference| {
            let Inst { args, .. } = b.f[difference].clone();
            let choice = b.f[args[0]].args.clone();
            let otherwise = disguised(b, choice[2]);
            let chosen = b.select(choice[0], choice[1], otherwise);
            b.sub(chosen, args[1]).into()
        },
    )
}
