//! Removes exits that skip a barrier. A work-item that has left does nothing more, but meets every barrier.
//!
//! "Barrier" here is anything that a group or sub-group must do together.

mod cheap;
mod general;
mod plan;
mod short_loops;

use crate::ir::cfg::{self, Cfg};
use crate::ir::uniform::Uniformity;
use crate::ir::*;
use crate::report::Report;
use crate::target::Target;

pub fn run(module: &mut Module, target: &Target, always_general: bool, report: &mut Report) {
    let is_barrier = |op: Op| op.is_collective() && !(op.is_for_sub_group() && target.masks_sub_groups());
    let has_barrier = module.reaches(|f| f.has(is_barrier));
    for id in module.kernels().filter(|id| has_barrier[id.index()]).collect::<Vec<_>>() {
        let calls_barrier = module[id].calls().any(|(_, callee)| has_barrier[callee.index()]);
        if !calls_barrier && !may_skip_barrier(&module[id], is_barrier) {
            continue;
        }
        let mut f = module.inlined(id, &has_barrier);
        if !Shape::new(&mut f, is_barrier).exits_apart(module, &f) {
            continue;
        }
        // Julia hides uniform values in variables and phis. Most kernels are spared looking for them.
        f.merge_blocks();
        module.expose_uniform_values(&mut f);
        let shape = Shape::new(&mut f, is_barrier);
        if !shape.exits_apart(module, &f) {
            continue;
        }
        match plan::Plan::new(module, &f, &shape, target).filter(|_| !always_general) {
            Some(plan) => {
                cheap::apply(module, &mut f, &shape, &plan, target);
                report.changed("kernels given the cheap form of error exits", 1);
            }
            None => {
                general::apply(module, &mut f, &shape);
                report.changed("kernels given the general form of error exits", 1);
            }
        }
        f.merge_blocks();
        f.remove_trivial_params();
        module[id] = f;
    }
}

/// A quick test that spares most kernels the analysis: does a branch lead both to a barrier and to none?
fn may_skip_barrier(f: &Function, is_barrier: impl Fn(Op) -> bool) -> bool {
    let barriers = (0..f.blocks.len()).filter(|&block| f.blocks[block].insts.iter().any(|&it| is_barrier(f[it].op)));
    let ahead = cfg::reachable(&cfg::reversed(&f.graph()), barriers);
    f.block_ids().any(|block| [true, false].iter().all(|&way| f.successors(block).any(|to| ahead[to.index()] == way)))
}

/// A kernel in which each barrier is a block of its own, and no branch on the way to one passes arguments.
struct Shape {
    cfg: Cfg,
    is_barrier: Vec<bool>,
    /// Whether a barrier can be reached from the start of a block.
    ahead: Vec<bool>,
    /// The edges after which there is none. Each leads to an empty block that nothing else leads to.
    exits: Vec<(usize, usize)>,
}

impl Shape {
    fn new(f: &mut Function, is_barrier: impl Fn(Op) -> bool) -> Self {
        f.sort_blocks();
        let mut barriers = Vec::new();
        for block in f.block_ids() {
            while let Some(position) = f[block].insts.iter().rposition(|&value| is_barrier(f[value].op)) {
                f.split_block(block, position + 1);
                barriers.push(f.split_block(block, position).index());
            }
        }
        let ahead = cfg::reachable(&cfg::reversed(&f.graph()), barriers.iter().copied());
        let (mut exits, mut middles) = (Vec::new(), Vec::new());
        for block in f.block_ids().filter(|block| ahead[block.index()]) {
            for index in 0..f[block].exit.edges.len() {
                let Exit { kind, ref edges, .. } = f[block].exit;
                if !ahead[edges[index].to.index()] {
                    exits.push((block.index(), f.split_edge(block, index).index()));
                } else if kind != ExitKind::Jump && !edges[index].args.is_empty() {
                    middles.push(f.split_edge(block, index).index());
                }
            }
        }
        let (mut ahead, mut is_barrier) = (ahead, vec![false; f.blocks.len()]);
        ahead.resize(f.blocks.len(), false);
        middles.into_iter().for_each(|block| ahead[block] = true);
        barriers.into_iter().for_each(|block| is_barrier[block] = true);
        Self { cfg: Cfg::new(f), is_barrier, ahead, exits }
    }

    /// The blocks that follow some exits, starting with the first of each.
    fn tail(&self, exits: &[(usize, usize)]) -> Vec<Block> {
        let mut tail: Vec<Block> = exits.iter().map(|exit| Block::new(exit.1)).collect();
        let (mut seen, mut position) = (rustc_hash::FxHashSet::default(), 0);
        while let Some(block) = tail.get(position) {
            tail.extend(
                cfg::neighbours(&self.cfg.successors, block.index()).filter(|&to| seen.insert(to)).map(Block::new),
            );
            position += 1;
        }
        tail
    }

    /// The edges on the way from one barrier to the next.
    fn stays(&self, from: usize, to: usize) -> bool {
        self.ahead[to] && !self.is_barrier[from]
    }

    /// Uniformity among the work-items that have not left, which all meet at each barrier.
    fn uniformity(&self, module: &Module, f: &Function, load_varies: impl Fn(Value) -> bool) -> Uniformity {
        let stays = |from, to| self.stays(from, to);
        Uniformity::new(f, &self.cfg, &self.cfg.post_dominators(stays), stays, module.sources(f, load_varies))
    }

    /// Whether some work-items can leave while others go on to a barrier.
    fn exits_apart(&self, module: &Module, f: &Function) -> bool {
        if self.exits.iter().all(|exit| self.is_barrier[exit.0]) {
            return false;
        }
        // Work-items read the same from one address, unless one of them writes before the next barrier.
        let mut links: cfg::Graph = vec![Default::default(); f.blocks.len()];
        for from in 0..f.blocks.len() {
            for to in
                cfg::neighbours(&self.cfg.successors, from).filter(|&to| self.stays(from, to) && !self.is_barrier[to])
            {
                links[from].push(to as u32);
                links[to].push(from as u32);
            }
        }
        let (bases, homes) = (f.bases(), f.homes());
        let writes = |&value: &Value| match f[value].op {
            Op::Call(callee) => !module[callee].is_helper,
            op => {
                op.addresses() > 0
                    && op.has_effect()
                    && !matches!(f[bases[f[value].args[0].index()]].op, Op::Alloca { .. })
            }
        };
        let racy =
            cfg::reachable(&links, (0..f.blocks.len()).filter(|&block| f.blocks[block].insts.iter().any(writes)));
        let uniformity =
            self.uniformity(module, f, |load| racy[homes[load.index()].index()] && !f.reads_argument(&f[load]));
        self.exits.iter().any(|&(from, _)| !self.is_barrier[from] && !uniformity.leaves_together(f, from))
    }
}

/// Gives a group operation operands that change nothing, for a work-item that is not `present`.
fn mask_operands(b: &mut Builder, operation: Value, present: Value) {
    let Inst { op: Op::Group(group, _), args, .. } = b.f[operation].clone() else { return };
    for (index, arg) in args.into_iter().enumerate() {
        b.f[operation].args[index] =
            b.select(present, arg, if index == 0 { super::groups::neutral(group, b.ty(arg)) } else { 0 });
    }
}
