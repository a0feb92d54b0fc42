//! Intel's CPU runtime takes it that arithmetic on an id does not wrap. It must not see the id in:
//!
//! - a test. One that ends the work-item becomes a bound of the driver's loop over the group. That bound is wrong if a
//!   sum wraps, or if an earlier kernel of the module subtracts its id, and some crash the compiler. Any test may come
//!   to end the work-item once the code is optimized;
//! - a multiple of an id whose sign is extended. From the second vector of work-items on, it keeps its first sign.
//!
//! ```text
//! local id + 9 < n           =>      (local id + 9 | (group size >> 32)) < n
//! sext(2 * local id + x)     =>      sext(2 * local id + x | (group size >> 32))
//! ```

use super::{disguised, ids};
use crate::ir::*;

/// Returns how many operands it hid.
pub fn hide(f: &mut Function) -> usize {
    let (axes, mut count) = (ids::axes(f, |inst| inst.op.is_pure() && !is_remainder(f, inst)), 0);
    let mut hidden = |b: &mut Builder, operand: Value| {
        let follows_id = axes[operand] != 0;
        count += usize::from(follows_id);
        if follows_id { disguised(b, operand) } else { operand }
    };
    f.rewrite(
        |_, inst| match inst.op {
            Op::SExt | Op::AShr => axes[inst.args[0]] & ids::SCALED != 0,
            // The optimizer turns a test of such a float into one of the integer.
            op => matches!(op, Op::ICmp(_) | Op::SIntToFloat | Op::UIntToFloat),
        },
        |b, inst| {
            b.f[inst].args = b.f[inst].args.clone().into_iter().map(|operand| hidden(b, operand)).collect();
            Rewrite::Keep
        },
    );
    for block in f.block_ids() {
        if f[block].exit.kind == ExitKind::Switch {
            let selector = f[block].exit.args[0];
            f[block].exit.args[0] = hidden(&mut f.at(block), selector);
        }
    }
    count
}

/// No test of a remainder is one of its dividend, and the driver makes better code if it knows how small that is.
fn is_remainder(f: &Function, inst: &Inst) -> bool {
    match inst.op {
        Op::And => f.bits(inst.args[1]).is_some_and(|mask| mask <= u8::MAX.into()),
        op => matches!(op, Op::URem | Op::SRem),
    }
}
