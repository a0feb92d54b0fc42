//! Intel's CPU runtime gives each group its own local variables by replacing their addresses. If several cases of a
//! switch pass such an address to one phi, it overlooks other uses, and those reach one variable for all groups. Its
//! optimizer makes switches and phis of its own, so it must not see a variable's address anywhere but in one sum.
//!
//! ```text
//! p = phi(@slots, q)      =>      start = @slots + (group size >> 32);  ...  p = phi(start, q)
//! ```

use super::uniform_zero;
use crate::ir::*;
use rustc_hash::FxHashMap;

/// Returns how many variables it hid.
pub fn hide(f: &mut Function) -> usize {
    let locals = f.global_values().into_iter().map(|it| it.0).filter(|&it| f[it].ty == Type::Ptr(Space::Local));
    let locals = walk::set_of(locals);
    if locals.is_empty() {
        return 0;
    }
    let rest = std::mem::take(&mut f[Function::ENTRY].insts);
    let mut b = f.at(Function::ENTRY);
    let zero = uniform_zero(&mut b);
    let starts: FxHashMap<Value, Value> = locals.iter().map(|variable| (variable, b.offset(variable, zero))).collect();
    let sums = std::mem::replace(&mut f[Function::ENTRY].insts, rest);
    for block in f.block_ids() {
        f.update_uses(block, |_, value| starts.get(&value).copied().unwrap_or(value));
    }
    f[Function::ENTRY].insts.splice(0..0, sums);
    starts.len()
}
