//! Intel's CPU runtime can give a sum the wrong step from one vector of work-items to the next, if both terms grow with
//! the id. It must see that of only one.
//!
//! ```text
//! global id + local id      =>      global id + (local id | (group size >> 32))
//! ```

use super::disguised;
use crate::ir::{BuiltIn::*, *};

/// A bit for each axis along whose local id a value may grow evenly.
type Axes = u8;
const ALL_AXES: Axes = 0b111;

/// Global ids must have been computed from their parts. Returns how many terms it hid.
pub fn hide(f: &mut Function) -> usize {
    let axes = axes(f);
    let has_two =
        |_: &Function, it: &Inst| matches!(it.op, Op::Add | Op::Sub) && axes[it.args[0]] & axes[it.args[1]] != 0;
    let mut count = 0;
    f.rewrite(has_two, |b, sum| {
        count += 1;
        b.f[sum].args[1] = disguised(b, b.f[sum].args[1]);
        Rewrite::Keep
    });
    count
}

/// The driver may inline a callee, and keep a private variable in a register.
fn axes(f: &Function) -> SecondaryMap<Value, Axes> {
    let (mut axes, order) = (SecondaryMap::<Value, Axes>::with_capacity(f.values.len()), f.reverse_postorder());
    let is_integer = |value: Value| f[value].ty.is_native_int();
    for &param in f.params().iter().filter(|&&param| f.kernel.is_none() && is_integer(param)) {
        axes[param] = ALL_AXES;
    }
    let mut in_variables = if f.kernel.is_none() || f.calls().next().is_some() { ALL_AXES } else { 0 };
    // The second round serves for loops that the driver unrolls.
    for block in order.repeat(if f.has_cycle() { 2 } else { 1 }) {
        for &value in &f[block].insts {
            let Inst { op, ref args, .. } = f[value];
            let of_operands = || args.iter().fold(0, |all, &arg| all | axes[arg]);
            axes[value] = match op {
                Op::Store(_) => {
                    in_variables |= if is_private(f, args[0]) { of_operands() } else { 0 };
                    continue;
                }
                _ if !is_integer(value) => continue,
                Op::BuiltIn(LocalInvocationId, axis) => 1 << axis,
                Op::BuiltIn(LocalInvocationIndex | SubgroupLocalInvocationId, _) | Op::Call(_) | Op::Extract(_) => {
                    ALL_AXES
                }
                Op::Load(_) if is_private(f, args[0]) => in_variables,
                Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Or | Op::Xor | Op::Select => of_operands(),
                Op::Trunc | Op::ZExt | Op::SExt => of_operands(),
                _ => 0,
            };
        }
        for edge in &f[block].exit.edges {
            for (&param, &arg) in f[edge.to].params.iter().zip(&edge.args) {
                axes[param] |= axes[arg];
            }
        }
    }
    axes
}

/// A kernel's argument in private memory is no variable: it is the same for all.
fn is_private(f: &Function, pointer: Value) -> bool {
    f[pointer].ty == Type::Ptr(Space::Private) && !(f.kernel.is_some() && f.params().contains(&f.base(pointer)))
}
