//! Edits that any pass may use. Each keeps what a function means. Most are methods of `Function`.

pub mod arithmetic;
mod choose;
mod cleanup;
pub mod clone;
mod edges;
pub mod global_ids;
mod hoist;
mod inline;
mod loops;
mod number;
mod parameters;
mod promote;
pub mod rounds;
mod sink;
pub mod speculate;
mod ssa;
pub mod stamps;
mod tails;
mod tuples;
