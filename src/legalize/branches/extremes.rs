//! Intel's CPU runtime moves a chain of scalar minimums and maximums into vector registers. With AVX-512 it then makes a
//! -1 there with the wrong instruction: the kernel crashes, or goes on with another number.
//!
//! Its optimizer finds a minimum in a choice, a branch, a mask or the count of a loop. Each starts with a comparison of
//! the two numbers, so it must not see what is compared.
//!
//! ```text
//! x < y      =>      (x | zero) < (y | zero)      where zero = group size >> 32
//! ```

use super::disguised;
use crate::ir::{Reduction::*, *};
use crate::transform::arithmetic::combine;

/// Returns how many comparisons it hid.
pub fn hide(f: &mut Function) -> usize {
    spell_out_library_calls(f);
    let orders_integers = |f: &Function, inst: &Inst| {
        matches!(inst.op, Op::ICmp(cmp) if !matches!(cmp, Cmp::Eq | Cmp::Ne)) && f[inst.args[0]].ty.is_native_int()
    };
    let mut count = 0;
    f.rewrite(orders_integers, |b, test| {
        let operands = b.f[test].args.clone();
        let hidden = |operand| if b.f.bits(operand).is_some() { operand } else { disguised(b, operand) };
        b.f[test].args = operands.into_iter().map(hidden).collect();
        count += 1;
        Rewrite::Keep
    });
    count
}

/// In the driver's library the comparison is out of reach.
fn spell_out_library_calls(f: &mut Function) {
    let steps = |op: Op| -> &[Reduction] {
        match op {
            Op::Math(Math::s_min) => &[SMin],
            Op::Math(Math::u_min) => &[UMin],
            Op::Math(Math::s_max) => &[SMax],
            Op::Math(Math::u_max) => &[UMax],
            Op::Math(Math::s_clamp) => &[SMax, SMin],
            Op::Math(Math::u_clamp) => &[UMax, UMin],
            _ => &[],
        }
    };
    f.rewrite(
        |_, inst| !steps(inst.op).is_empty(),
        |b, call| {
            let Inst { op, args, .. } = b.f[call].clone();
            steps(op).iter().zip(&args[1..]).fold(args[0], |x, (&step, &y)| combine(b, step, x, y)).into()
        },
    );
}
