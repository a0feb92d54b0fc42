//! Rewrites that only make a kernel faster. Each keeps every result, bit for bit.

mod bounds;
mod counters;
pub mod elements;
mod meld;
mod prefetch;
mod quotients;
pub mod simplify;
mod strides;
mod trees;

use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::ir::*;
use crate::report::Report;
use crate::target::Target;

/// The loop passes take more than linear time, and gain nothing on a kernel this large.
const MAX_BLOCKS: usize = 2000;

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    if target.overlaps_loads() || target.runs_groups_as_loops() {
        let waits = module.reaches(|f| f.has(Op::is_collective));
        for id in module.function_ids() {
            rewrite_loops(module, id, &waits, target, report);
        }
    }
    if let Some(bytes) = target.widest_local_access() {
        align_local_variables(module, bytes);
    }
    for f in &mut module.functions {
        if target.has_costly_indices() {
            shorten_loops(f, report);
        }
        if target.counts_in_32_bits() {
            report.changed("counters of trees made 32 bits wide", counters::run(f));
            report.changed("divisions of ids made in 32 bits", quotients::run(f));
        }
    }
    if !target.runs_groups_as_loops() {
        for f in module.functions.iter_mut().filter(|f| f.kernel.is_some() && f.has(Op::is_collective)) {
            f.sink_from_entry();
        }
    }
}

/// The driver then moves neighbouring fields of an element in one access.
fn align_local_variables(module: &mut Module, bytes: u32) {
    let fits = |global: &&mut Global| global.space == Space::Local && global.size.is_multiple_of(bytes.into());
    module.globals.iter_mut().filter(fits).for_each(|global| global.align = global.align.max(bytes));
}

fn shorten_loops(f: &mut Function, report: &mut Report) {
    f.sort_blocks();
    if !f.has_cycle() || f.blocks.len() > MAX_BLOCKS || f.is_helper {
        return;
    }
    let mut shorter = f.clone();
    shorter.remove_dead_code();
    shorter.skip_empty_blocks();
    let melded = meld::run(&mut shorter);
    report.changed("copies of a loop melded", melded);
    shorter.simplify_loops();
    let stepped = strides::run(&mut shorter);
    report.changed("indices added up instead of computed anew", stepped);
    if melded + stepped > 0 {
        *f = shorter;
    }
}

fn rewrite_loops(
    module: &mut Module,
    id: FunctionId,
    waits: &EntitySet<FunctionId>,
    target: &Target,
    report: &mut Report,
) {
    let f = &mut module[id];
    f.sort_blocks();
    if !f.has_cycle() || f.blocks.len() > MAX_BLOCKS || f.is_helper {
        return;
    }
    let mut f = f.clone();
    f.remove_dead_code();
    f.expose_uniform_values();
    f.number_values();
    f.skip_empty_blocks();
    // On a GPU it would only compute anew, in each round of a loop of barriers, whether a work-item has left.
    f.choose_params_of(|ty| !(target.overlaps_loads() && ty == Type::BOOL));
    f.simplify_loops();
    let trees = if target.overlaps_loads() { trees::run(module, &mut f, report) } else { 0 };
    let mut spared = if target.overlaps_loads() { prefetch::set_short_runs_apart(module, &mut f) } else { Vec::new() };
    let waits = |op: Op| op.is_collective() || matches!(op, Op::Call(it) if waits.contains(it));
    // On a GPU the second loop and the test before it cost registers, which only an unrolled loop wins back.
    let gains = |cfg: &Cfg, id: Loop| !target.overlaps_loads() || prefetch::applies(module, cfg, id, &spared);
    let settled = bounds::run(&mut f, gains, waits);
    report.changed("bounds checks settled before their loop", settled.checks);
    let mut prefetched = 0;
    if target.overlaps_loads() {
        spared.extend(settled.slow_counters);
        prefetched = prefetch::run(module, &mut f, &spared);
        report.changed("loops unrolled with their loads first", prefetched);
    }
    if trees + settled.checks + prefetched > 0 {
        f.merge_blocks();
        f.remove_trivial_params();
        module[id] = f;
    }
}
