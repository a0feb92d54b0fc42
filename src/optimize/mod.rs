//! Rewrites that only make a kernel faster. Each keeps every result, bit for bit.

mod expression;
mod lockstep;
mod natural_loop;
mod prefetch;
mod tree;

use crate::ir::*;
use crate::report::Report;
use crate::target::Target;

/// The loop passes take more than linear time, and gain nothing on a kernel this large.
const MAX_BLOCKS: usize = 2000;

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    report.changed("calls to empty functions removed", remove_empty_calls(module));
    if !(target.overlaps_loads() || target.runs_groups_as_loops()) {
        return;
    }
    for index in 0..module.functions.len() {
        let f = &mut module.functions[index];
        f.sort_blocks();
        let has_loop = f.block_ids().any(|block| f.successors(block).any(|to| to <= block));
        if !has_loop || f.blocks.len() > MAX_BLOCKS || f.is_helper {
            continue;
        }
        let mut f = f.clone();
        let (mut prefetched, mut trees, mut sliced) = (0, 0, 0);
        f.remove_dead_code();
        module.expose_uniform_values(&mut f);
        if target.overlaps_loads() {
            prefetched = prefetch::run(module, &mut f);
        }
        if target.runs_groups_as_loops() && f.kernel.is_some() {
            trees = tree::run(module, &mut f);
        }
        if target.runs_loops_item_by_item() && f.kernel.is_some() {
            sliced = lockstep::run(module, &mut f);
        }
        report.changed("loops unrolled with their loads first", prefetched);
        report.changed("trees given to one work-item", trees);
        report.changed("loops run in step", sliced);
        if prefetched + trees + sliced > 0 {
            f.merge_blocks();
            module.functions[index] = f;
        }
    }
}

/// GPUCompiler's error paths call several. Each costs the driver time to read and inline.
fn remove_empty_calls(module: &mut Module) -> usize {
    let is_empty = |f: &Function| f.blocks.len() == 1 && f.blocks[0].insts.is_empty() && f.returns.is_empty();
    let empty: Vec<bool> = module.functions.iter().map(is_empty).collect();
    let mut count = 0;
    for Function { blocks, values, .. } in module.functions.iter_mut().filter(|_| empty.contains(&true)) {
        for block in blocks {
            let before = block.insts.len();
            block.insts.retain(|value| !matches!(values[value.index()].op, Op::Call(callee) if empty[callee.index()]));
            count += before - block.insts.len();
        }
    }
    count
}
