//! Intel's CPU runtime interleaves the private arrays of a vector's work-items. It then miscomputes an address that is
//! chosen from two, a form that its optimizer also makes by itself. It leaves alone an array whose address is kept.
//!
//! ```text
//! array = alloca      =>      array = alloca; if group size >= 2^32 { store volatile address of array }
//! ```

use super::uniform_zero;
use crate::analysis::memory::{Memory, Uses};
use crate::ir::*;

/// The private variables that a driver may not turn into values.
pub fn in_memory(f: &Function) -> Vec<Value> {
    let variables: Vec<Value> = f.find(|op| matches!(op, Op::Alloca { .. })).map(|it| it.0).collect();
    if variables.is_empty() {
        return variables;
    }
    let memory = Memory::new(f);
    variables.into_iter().filter(|&it| !(Uses::LOADED | Uses::STORED).contains(memory.uses(it))).collect()
}

/// Returns how many there are.
pub fn keep_addresses(f: &mut Function) -> usize {
    let arrays = in_memory(f);
    if arrays.is_empty() {
        return 0;
    }
    let body = f.split_block(Function::ENTRY, 0);
    let mut b = f.at(Function::ENTRY);
    let (place, zero) = (b.alloca(Type::I64, 1, Align::of(Type::I64)), uniform_zero(&mut b));
    let never = b.cmp(Cmp::Ne, zero, 0);
    b.if_then(never, |b| {
        for &array in &arrays {
            let address = b.bits_of(array);
            b.store(place, address, Align::of(Type::I64), Flags::VOLATILE);
        }
    });
    b.jump(body, &[]);
    f.hoist_allocas();
    arrays.len()
}
