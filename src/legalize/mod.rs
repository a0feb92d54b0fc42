//! Passes that each remove one kind of thing that SPIR-V, OpenCL or a driver cannot take.

pub mod atomics;
pub mod barriers;
pub mod branches;
pub mod drivers;
pub mod exits;
pub mod floats;
pub mod fma;
pub mod freeze;
pub mod groups;
mod helpers;
pub mod integers;
pub mod intrinsics;
mod locks;
pub mod memory;
mod orders;
pub mod printf;
pub mod refusals;
pub mod spaces;
