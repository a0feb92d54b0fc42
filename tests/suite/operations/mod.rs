//! Single operations on edge values, run on a driver and compared with a reference computed in Rust.

mod atomics;
mod builtins;
mod conversions;
mod floats;
mod integers;
mod narrow_floats;
mod narrow_quotients;
mod sub_groups;
mod table;
mod without_fma;
mod work_items;

use crate::number::Type;

pub fn tests() -> Vec<harness::Trial> {
    let numbers = [conversions::tests, floats::tests, integers::tests, narrow_floats::tests, narrow_quotients::tests];
    let calls = [atomics::tests, builtins::tests, sub_groups::tests, without_fma::tests, work_items::tests];
    numbers.iter().chain(&calls).flat_map(|topic| topic()).collect()
}

/// The Itanium name of a function, from the codes of its parameters.
fn mangle(name: &str, parameters: &str) -> String {
    format!("_Z{}{name}{parameters}", name.len())
}

fn code(of: Type, signed: bool) -> &'static str {
    match of {
        Type::Int(width) => {
            [["h", "c"], ["t", "s"], ["j", "i"], ["m", "l"]][width.ilog2() as usize - 3][usize::from(signed)]
        }
        Type::Half => "Dh",
        Type::BFloat => "DF16b",
        Type::Float => "f",
        Type::Double => "d",
    }
}
