use crate::ir::Module;
use crate::report::Report;
use crate::target::Target;

pub fn run(_: &mut Module, _: &Target, _: bool, _: &mut Report) {}
