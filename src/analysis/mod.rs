//! Analyses answer questions about a function, and change nothing.
//!
//! Each borrows the function that it describes. So a pass cannot edit the function and then ask an outdated
//! analysis: it writes down a plan as plain data, and edits when the borrow has ended.

pub mod affine;
pub mod barriers;
pub mod cfg;
pub mod control;
pub mod dominators;
pub mod liveness;
pub mod loops;
pub mod memory;
pub mod range;
#[cfg(test)]
pub mod samples;
pub mod uniformity;
pub mod well_formed;
