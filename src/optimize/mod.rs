//! Rewrites that only make a kernel faster. Each keeps every result, bit for bit.

mod bounds;
mod elements;
mod expression;
mod lockstep;
mod natural_loop;
mod prefetch;
mod tree;
mod tuples;

use crate::ir::cfg::Cfg;
use crate::ir::*;
use crate::report::Report;
use crate::target::Target;
use natural_loop::Loop;

/// The loop passes take more than linear time, and gain nothing on a kernel this large.
const MAX_BLOCKS: usize = 2000;

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    if target.overlaps_loads() || target.runs_groups_as_loops() {
        for id in (0..module.functions.len()).map(FunctionId::new) {
            report.changed("indices into small tuples turned into choices", tuples::run(&mut module[id]));
            rewrite_loops(module, id, target, report);
        }
    }
    module.functions.iter_mut().for_each(elements::run);
}

fn rewrite_loops(module: &mut Module, id: FunctionId, target: &Target, report: &mut Report) {
    let f = &mut module[id];
    f.sort_blocks();
    let has_loop = f.block_ids().any(|block| f.successors(block).any(|to| to <= block));
    if !has_loop || f.blocks.len() > MAX_BLOCKS || f.is_helper {
        return;
    }
    let mut f = f.clone();
    let (mut prefetched, mut trees, mut sliced) = (0, 0, 0);
    f.remove_dead_code();
    module.expose_uniform_values(&mut f);
    let settled = bounds::run(&mut f);
    if settled > 0 {
        module.expose_uniform_values(&mut f);
    }
    if target.overlaps_loads() {
        prefetched = prefetch::run(module, &mut f);
    }
    // A driver that vectorizes the long loop across work-items does it worse beside a serial tree.
    let spares_trees = |f: &Function| !target.runs_loops_item_by_item() && has_grid_stride(f);
    if target.runs_groups_as_loops() && f.kernel.is_some() && !spares_trees(&f) {
        trees = tree::run(module, &mut f);
    }
    if target.runs_loops_item_by_item() && f.kernel.is_some() {
        sliced = lockstep::run(module, &mut f);
    }
    report.changed("bounds checks settled before their loop", settled);
    report.changed("loops unrolled with their loads first", prefetched);
    report.changed("trees given to one work-item", trees);
    report.changed("loops run in step", sliced);
    if settled + prefetched + trees + sliced > 0 {
        f.merge_blocks();
        module[id] = f;
    }
}

fn has_grid_stride(f: &Function) -> bool {
    Loop::all(f, &Cfg::new(f)).iter().any(|natural| natural.strides_over_grid(f))
}
