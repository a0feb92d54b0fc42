//! Rewrites that only make a kernel faster. Each keeps every result, bit for bit.

use crate::ir::Module;
use crate::report::Report;
use crate::target::Target;

pub fn run(_: &mut Module, _: &Target, _: &mut Report) {}
