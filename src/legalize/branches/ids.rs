//! Finds the integers and addresses that a driver may trace back to a work-item's id.

use crate::ir::{BuiltIn::*, *};

/// A bit for each axis whose local id a value may follow from, and one that says that the id may have been multiplied.
type Axes = u8;
pub const ALL_AXES: Axes = 0b111;
pub const SCALED: Axes = 0b1000;
const ANY: Axes = ALL_AXES | SCALED;

/// Global ids must have been computed from their parts. The driver looks `through` some operations. It may also inline
/// a callee, and keep a private variable in a register.
pub fn axes(f: &Function, through: impl Fn(&Inst) -> bool) -> SecondaryMap<Value, Axes> {
    let (mut axes, order) = (SecondaryMap::<Value, Axes>::with_capacity(f.values.len()), f.reverse_postorder());
    let is_integer = |value: Value| f[value].ty.is_native_int();
    for &param in f.params().iter().filter(|&&param| f.kernel.is_none() && is_integer(param)) {
        axes[param] = ANY;
    }
    let mut in_variables = if f.kernel.is_none() || f.calls().next().is_some() { ANY } else { 0 };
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
                _ if !is_integer(value) && !f[value].ty.is_ptr() => continue,
                Op::BuiltIn(LocalInvocationId, axis) => 1 << axis,
                Op::BuiltIn(LocalInvocationIndex | SubgroupLocalInvocationId, _) | Op::Call(_) | Op::Extract(_) => ANY,
                Op::Load(_) if is_private(f, args[0]) => in_variables,
                Op::Mul | Op::Shl if of_operands() != 0 => of_operands() | SCALED,
                _ if through(&f[value]) => of_operands(),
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
