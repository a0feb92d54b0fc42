//! Removes exits that skip a barrier. A work-item that has left does nothing more, but meets every barrier.
//!
//! ```text
//! if i > n { report; return }        if i > n { report; alive = false }
//! A                             →    if alive { A }
//! barrier                            barrier
//! B                                  if alive { B }
//! ```
//!
//! That is the cheap form. Where a work-item that has left cannot foresee the barriers, the kernel gets the general
//! form of [`rounds`]. "Barrier" here is anything that a group or sub-group must do together.

mod cheap;
mod plan;

use crate::analysis::barriers::Barriers;
use crate::analysis::cfg::{self, Cfg};
use crate::analysis::dominators::reversed;
use crate::analysis::loops::Loop;
use crate::analysis::memory::Memory;
use crate::analysis::uniformity::{Uniformity, differs};
use crate::ir::*;
use crate::report::Report;
use crate::target::Target;
use crate::transform::rounds;
use crate::transform::stamps::Stamps;

pub fn run(module: &mut Module, target: &Target, always_general: bool, report: &mut Report) {
    let is_barrier = |op: Op| op.is_collective() && !(op.is_for_sub_group() && target.masks_sub_groups());
    let has_barrier = module.reaches(|f| f.has(is_barrier));
    for id in module.kernels().filter(|&id| has_barrier.contains(id)).collect::<Vec<_>>() {
        let is_plain = !module[id].calls().any(|(_, callee)| has_barrier.contains(callee))
            && !module[id].has(|op| is_barrier(op) && op.is_for_sub_group());
        let has_loop_to_check = target.needs_plain_barriers() && module[id].has_cycle();
        if is_plain && !has_loop_to_check && !may_skip_barrier(&module[id], is_barrier) {
            continue;
        }
        let mut f = module.inlined(id, &has_barrier);
        f.isolate_barriers(is_barrier);
        if !goes_apart(module, &Barriers::new(&Cfg::new(&f), is_barrier), target) {
            continue;
        }
        let barriers_at_first = f.find(is_barrier).count();
        // Julia hides uniform values in variables and phis. Most kernels are spared looking for them.
        f.merge_blocks();
        f.expose_uniform_values();
        f.remove_dead_code();
        f.simplify_loops();
        f.isolate_barriers(is_barrier);
        let cfg = Cfg::new(&f);
        let barriers = Barriers::new(&cfg, is_barrier);
        if !goes_apart(module, &barriers, target) {
            // The kernel can stay as it came, unless the trouble went away with an unused collective.
            if f.find(is_barrier).count() == barriers_at_first {
                continue;
            }
        } else if let Some(plan) = plan::Plan::new(module, &barriers, target).filter(|_| !always_general) {
            cheap::apply(module, &mut f, &plan);
            report.changed("kernels given the cheap form of error exits", 1);
        } else {
            let stamps = [Stamps::new(module), Stamps::new(module)];
            rounds::apply(module, &mut f, is_barrier, |b, vote| Stamps::vote(&stamps, b, vote));
            report.changed("kernels given the general form of error exits", 1);
        }
        f.merge_blocks();
        f.remove_trivial_params();
        module[id] = f;
    }
}

/// A quick test that spares most kernels the analysis: does a branch lead both to a barrier and to none?
fn may_skip_barrier(f: &Function, is_barrier: impl Fn(Op) -> bool) -> bool {
    let barriers = f.block_ids().filter(|&block| f[block].insts.iter().any(|&it| is_barrier(f[it].op)));
    let predecessors = reversed(&cfg::successors(f));
    let ahead = walk::reachable(barriers, |block| predecessors[block].iter().copied());
    f.block_ids().any(|block| [true, false].iter().all(|&way| f.successors(block).any(|to| ahead.contains(to) == way)))
}

/// Whether some work-items can leave while others go on to a barrier, or part in a way that the driver cannot run.
fn goes_apart(module: &Module, barriers: &Barriers, target: &Target) -> bool {
    let f = barriers.cfg.f;
    let writes = |memory: &Memory, inst: &Inst| match inst.op {
        Op::Call(callee) => !module[callee].is_helper,
        op => op.addresses() > 0 && op.has_effect() && memory.variable(inst.args[0]).is_none(),
    };
    let (steady, control) = (barriers.steady_loads(writes), barriers.control());
    let uniformity_in = |among: Scope| {
        let is_source = |it: Value| f[it].op != Op::Param && differs(module, &f[it], among, || !steady.contains(it));
        Uniformity::new(&control, among, is_source)
    };
    let uniformity = uniformity_in(Scope::Workgroup);
    let is_for_few = |block: Block| barriers.operation(block).is_for_sub_group() && uniformity.is_divergent(block);
    let is_any_for_few_lanes = || {
        let lanes = uniformity_in(Scope::Subgroup);
        barriers.blocks.iter().any(|block| is_for_few(block) && lanes.is_divergent(block))
    };
    let is_apart = |from: Block| {
        if barriers.blocks.contains(from) { is_for_few(from) } else { !uniformity.leaves_together(from) }
    };
    barriers.exits.iter().any(|exit| is_apart(exit.0))
        || (target.may_meet_as_a_group() && barriers.blocks.iter().any(is_for_few))
        || (target.waits_for_all_lanes() && is_any_for_few_lanes())
        || (target.needs_plain_barriers() && may_loop_out_of_step(barriers, &uniformity))
}

/// PoCL adds a barrier before each loop that has one, and another to each iteration. All work-items must meet those
/// too. It adds none to an irreducible cycle, and then mixes up the values of different iterations.
fn may_loop_out_of_step(barriers: &Barriers, uniformity: &Uniformity) -> bool {
    let (cfg, loops) = (barriers.cfg, barriers.cfg.loops());
    let is_out_of_step = |id: Loop| {
        let header = loops[id].header;
        let goes_on = |block: Block| loops.contains(id, block) && !barriers.blocks.contains(block);
        let without_barrier = || walk::reachable([header], |it| cfg.f.successors(it).filter(move |_| goes_on(it)));
        let is_entered_by_few =
            cfg.predecessors[header].iter().any(|&it| !loops.contains(id, it) && !uniformity.leaves_together(it));
        uniformity.is_divergent(header) && {
            let early = without_barrier();
            loops[id].latches.iter().any(|&latch| early.contains(latch) && goes_on(latch))
                || (is_entered_by_few && early.iter().any(|block| !loops.contains(id, block)))
        }
    };
    if !loops.are_reducible {
        let cycles = cfg.cycles();
        let waiting = walk::set_of(barriers.blocks.iter().filter_map(|block| cycles[block]));
        let enters_anew =
            |from: Block| cfg.f.successors(from).any(|to| cfg.retreats(from, to) && !cfg.dominates(to, from));
        if cfg.order().iter().any(|&from| cycles[from].is_some_and(|it| waiting.contains(it)) && enters_anew(from)) {
            return true;
        }
    }
    loops.around_all(barriers.blocks.iter()).iter().any(is_out_of_step)
}
