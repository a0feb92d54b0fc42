//! Intel's CPU runtime can give a sum the wrong step from one vector of work-items to the next, if both terms grow with
//! the id. It must see that of only one.
//!
//! ```text
//! global id + local id      =>      global id + (local id | (group size >> 32))
//! ```

use super::{disguised, ids};
use crate::ir::*;

/// Returns how many terms it hid.
pub fn hide(f: &mut Function) -> usize {
    use Op::{Add, Mul, Or, SExt, Select, Shl, Sub, Trunc, Xor, ZExt};
    let axes = ids::axes(f, |it| matches!(it.op, Add | Sub | Mul | Shl | Or | Xor | Select | Trunc | ZExt | SExt));
    let has_two = |_: &Function, it: &Inst| {
        matches!(it.op, Add | Sub) && axes[it.args[0]] & axes[it.args[1]] & ids::ALL_AXES != 0
    };
    let mut count = 0;
    f.rewrite(has_two, |b, sum| {
        count += 1;
        b.f[sum].args[1] = disguised(b, b.f[sum].args[1]);
        Rewrite::Keep
    });
    count
}
