//! The passes, in the order they run.

use crate::cpu;
use crate::ir::Module;
use crate::legalize::*;
use crate::optimize;
use crate::report::Report;
use crate::target::{Features, Target};

/// What the passes are told.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub target: Target,
    pub no_optimize: bool,
    pub general_exits: bool,
}

impl Settings {
    fn for_cpu(&self) -> cpu::Options<'_> {
        cpu::Options { target: &self.target, optimize: !self.no_optimize, always_general: self.general_exits }
    }
}

pub struct Pass {
    /// What `print-after` takes and `inspect` shows.
    pub name: &'static str,
    applies: fn(&Settings) -> bool,
    function: fn(&mut Module, &Settings, &mut Report),
}

const fn pass(name: &'static str, function: fn(&mut Module, &Settings, &mut Report)) -> Pass {
    Pass { name, applies: |_| true, function }
}

pub const PASSES: &[Pass] = &[
    pass("import", |module, it, report| refusals::run(module, &it.target, report)),
    pass("printf", |module, it, report| printf::run(module, &it.target, report)),
    pass("freeze", |module, _, report| freeze::run(module, report)),
    pass("memory", |module, it, report| memory::run(module, &it.target, report)),
    pass("atomics", |module, it, report| atomics::run(module, &it.target, report)),
    pass("groups", |module, it, report| groups::run(module, &it.target, report)),
    pass("intrinsics", |module, it, report| intrinsics::run(module, &it.target, report)),
    pass("floats", |module, it, report| floats::run(module, &it.target, report)),
    pass("fma", |module, _, report| fma::run(module, report)).when(|it| !it.target.has(Features::FMA)),
    pass("integers", |module, _, report| integers::run(module, report)),
    pass("exits", |module, _, report| exits::run(module, report)),
    pass("simplify", |module, _, report| optimize::simplify::run(module, report)).when(|it| !it.no_optimize),
    pass("barriers", |module, it, report| barriers::run(module, &it.target, it.general_exits, report))
        .when(|it| !it.target.runs_groups_as_loops()),
    pass("spaces", |module, it, report| spaces::run(module, &it.target, report)),
    pass("optimize", |module, it, report| optimize::run(module, &it.target, report)).when(|it| !it.no_optimize),
    pass("cpu", |module, it, report| cpu::run(module, it.for_cpu(), report))
        .when(|it| it.target.runs_groups_as_loops()),
    pass("drivers", |module, it, report| drivers::run(module, &it.target, report)),
    pass("elements", |module, _, _| optimize::elements::run(module)).when(|it| !it.no_optimize),
    pass("branches", |module, it, report| branches::run(module, &it.target, report)),
];

impl Pass {
    const fn when(self, applies: fn(&Settings) -> bool) -> Self {
        Self { applies, ..self }
    }

    pub fn run(&self, module: &mut Module, settings: &Settings, report: &mut Report) {
        if !(self.applies)(settings) {
            return;
        }
        report.pass = self.name;
        (self.function)(module, settings, report);
        if cfg!(debug_assertions)
            && report.errors.is_empty()
            && let Err(what) = crate::analysis::well_formed::check(module)
        {
            panic!("after `{}`, {what}", self.name);
        }
    }
}
