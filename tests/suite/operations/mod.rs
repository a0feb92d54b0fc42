//! Single operations on edge values, run on a driver and compared with a reference computed in Rust.

mod builtins;
mod conversions;
mod floats;
mod integers;
mod narrow_floats;
mod table;

pub fn tests() -> Vec<harness::Trial> {
    [builtins::tests, conversions::tests, floats::tests, integers::tests, narrow_floats::tests]
        .iter()
        .flat_map(|topic| topic())
        .collect()
}
