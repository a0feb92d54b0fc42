//! Writes the loops over a group's work-items, for drivers that run a group on one core. The driver gets a kernel
//! without barriers and sub-groups, in which one work-item does the work of all.
//!
//!     A                          if last work-item {
//!     for d in 1, 2, 4 {             for item in group { A }
//!         barrier          →         for d in 1, 2, 4 {
//!         B                              for item in group { B }
//!     }                              }
//!                                }
//!
//! [`stations`] cuts the kernel into *regions*, [`region`] makes a function of each, [`items`] writes its loops, and
//! [`launch`] the kernel around them.

mod affine;
mod collectives;
mod group;
mod ids;
mod items;
mod laps;
mod launch;
mod rare;
mod region;
mod run;
mod stations;
mod storage;
mod vector;

use crate::ir::*;
use crate::report::Report;
use crate::target::Target;
use crate::transform::rounds::{self, Vote};
use stations::Stations;

/// A kernel with more instructions or regions is not made faster, since the driver would take too long to build it.
const MAX_SIZE_TO_OPTIMIZE: usize = 20_000;
const MAX_REGIONS_TO_OPTIMIZE: usize = 200;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub target: &'a Target,
    pub optimize: bool,
    pub always_general: bool,
}

/// Why something runs slower than it could, and where.
#[derive(Clone, Copy)]
pub struct Obstacle(&'static str, Loc);

pub fn run(module: &mut Module, options: Options, report: &mut Report) {
    let waits = module.reaches(|f| f.has(Op::is_collective));
    // Whether a work-item may hold a lock must be seen in the kernel.
    let mut inlined = module.reaches(|f| f.has(Op::is_collective) || (f.has_cycle() && f.has(Op::may_take_lock)));
    let is_built_in = |_: &Module, inst: &Inst| matches!(inst.op, Op::BuiltIn(..));
    module.pass_as_parameters(is_built_in);
    let (sizes, always_inlined) = (sizes_with_callees(module), inlined.clone());
    inlined.extend(plain_callees(module).iter());
    for id in module.kernels().collect::<Vec<_>>() {
        let options = Options { optimize: options.optimize && sizes[id] <= MAX_SIZE_TO_OPTIMIZE, ..options };
        if waits.contains(id) || options.optimize {
            let f = module.inlined(id, if options.optimize { &inlined } else { &always_inlined });
            rewrite_kernel(module, id, f, options, report);
        }
    }
    module.remove_dead_functions();
    // PoCL inlines a function that names a local or global variable.
    let is_variable =
        |module: &Module, inst: &Inst| matches!(inst.op, Op::Global(id) if module[id].space != Space::Constant);
    module.pass_as_parameters(|module, inst| is_built_in(module, inst) || is_variable(module, inst));
}

fn rewrite_kernel(module: &mut Module, id: FunctionId, mut f: Function, options: Options, report: &mut Report) {
    let (name, waits) = (f.name.clone(), f.has(Op::is_collective));
    let has_sub_groups = f.has(Op::is_for_sub_group);
    simplify(&mut f);
    let stations = cut(module, f, options, |Obstacle(what, loc)| report.remark(&name, what, loc));
    let optimize = options.optimize && stations.regions.len() <= MAX_REGIONS_TO_OPTIMIZE;
    let group = group::build(&stations, Options { optimize, ..options });
    for Obstacle(what, loc) in &group.obstacles {
        report.remark(&name, *what, *loc);
    }
    // Without a barrier there is nothing to mend, and without vectors nothing to gain.
    if !waits && group.vector_loops == 0 {
        report.remark(&name, "left to the driver", Loc::default());
        return;
    }
    let (loops, vector_loops) = (group.loops, group.vector_loops);
    report.remark(&name, format!("loops over the work-items: {loops}, with vectors: {vector_loops}"), Loc::default());
    report.changed("kernels whose work-items run in loops", 1);
    report.changed("loops over work-items vectorized", vector_loops);
    launch::wrap(module, id, group, has_sub_groups, options.target);
}

/// Brings out which values are uniform, and which are affine in an id.
fn simplify(f: &mut Function) {
    f.merge_blocks();
    f.choose_from_tuples();
    f.expose_uniform_values();
    f.number_values();
    f.skip_empty_blocks();
    f.choose_params();
    f.merge_blocks();
    affine::add_disjoint_bits(f);
    f.remove_dead_code();
}

/// Where work-items may wait at different places, each must remember its own.
fn cut(module: &Module, mut f: Function, options: Options, mut remark: impl FnMut(Obstacle)) -> Stations {
    let try_cut = |mut f: Function| {
        ids::lower(&mut f, options.target);
        Stations::new(module, f)
    };
    if !(options.always_general && f.has(Op::is_collective)) {
        match try_cut(f.clone()) {
            Ok(stations) => return stations,
            Err(obstacle) => remark(obstacle),
        }
    }
    let anyone = Op::Group(Group::Any, Scope::Workgroup);
    let vote = |b: &mut Builder, vote: Vote| vote.questions.iter().map(|&it| b.op(anyone, Type::BOOL, &[it])).collect();
    rounds::apply(module, &mut f, Op::is_collective, vote);
    try_cut(f).unwrap_or_else(|Obstacle(what, _)| unreachable!("in the general form, {what}"))
}

fn sizes_with_callees(module: &Module) -> SecondaryMap<FunctionId, usize> {
    let mut sizes = SecondaryMap::<FunctionId, usize>::new();
    for id in module.callees_first(module.kernels()) {
        let own = module[id].insts().count();
        sizes[id] = module[id].calls().fold(own, |size, (_, callee)| size.saturating_add(sizes[callee]));
    }
    sizes
}

/// The functions that can be vectorized once they are inlined. Those that only report an error cannot.
fn plain_callees(module: &Module) -> EntitySet<FunctionId> {
    let is_plain = |f: &Function| !f.no_inline && !f[Function::ENTRY].insts.iter().any(|&it| f[it].op == Op::PRINTF);
    walk::set_of(module.function_ids().filter(|&id| is_plain(&module[id])))
}
