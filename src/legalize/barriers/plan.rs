//! Finds what a work-item that has left must still compute to follow the others from barrier to barrier.

use super::Shape;
use crate::ir::cfg::{self, neighbours};
use crate::ir::*;
use crate::target::Target;

pub struct Plan {
    /// The values that every work-item computes.
    pub shared: Vec<bool>,
    /// The blocks that every work-item enters.
    pub followed: Vec<bool>,
    /// Those of them whose exit every work-item takes.
    pub decides: Vec<bool>,
    /// Whether any work-item can have left when a block is reached.
    pub after_exit: Vec<bool>,
    /// For each block, the first followed block on every way on from its start.
    anchors: Vec<usize>,
    /// For each block, the next that every way on from it passes.
    joins: Vec<usize>,
}

enum Need {
    Value(Value),
    Block(usize),
    Exit(usize),
}

impl Plan {
    /// `None` if a branch that decides about a barrier needs what such a work-item cannot know.
    pub fn new(module: &Module, f: &Function, shape: &Shape, target: &Target) -> Option<Self> {
        let known = shape.uniformity(module, f, |load| !f.reads_argument(&f[load]));
        let count = f.blocks.len();
        // An exit that the whole group takes stays an exit, unless that would cost a barrier and ends no loop.
        let (together, apart): (Vec<_>, Vec<_>) = shape.exits.iter().partition(|exit| known.leaves_together(f, exit.0));
        let after_exit = cfg::reachable(&shape.cfg.successors, apart.iter().map(|exit: &(usize, usize)| exit.0));
        let (mut is_end, cycles) = (shape.is_barrier.clone(), shape.cfg.cycles());
        for (from, to) in together {
            let is_free = !target.needs_barrier_before_branch() || !after_exit[from];
            // A switch may decide about barriers too, and then all take each of its edges.
            let is_switch = f.blocks[from].exit.kind == ExitKind::Switch;
            is_end[to] = is_free || is_switch || shape.is_barrier[from] || cycles[from].is_some();
        }
        let keep = |from: usize, to: usize| !is_end[from] && (shape.ahead[to] || is_end[to]);
        let post = shape.cfg.post_dominators(keep);
        let joins: Vec<usize> = (0..count).map(|block| post.parent(block).unwrap_or(count)).collect();
        let controllers = shape.cfg.controllers(&post, keep);

        let (homes, inputs, loops) = (f.homes(), f.param_inputs(), shape.cfg.loops());
        let (mut shared, mut followed, mut decides) =
            (vec![false; f.values.len()], vec![false; count], vec![false; count]);
        let mut work: Vec<Need> = (0..count).filter(|&block| is_end[block]).map(Need::Block).collect();
        let is_new = |marks: &mut [bool], index: usize| !std::mem::replace(&mut marks[index], true);
        while let Some(need) = work.pop() {
            match need {
                Need::Block(block) if is_new(&mut followed, block) => {
                    (!known.divergent[block]).then_some(())?;
                    // Drivers need a loop to be entered and closed by all at the same place.
                    if let Some(header) = loops.innermost[block] {
                        work.extend(loops.outer[header].into_iter().chain([header]).map(Need::Block));
                    }
                    if loops.innermost[block] == Some(block) {
                        work.extend(neighbours(&shape.cfg.predecessors, block).map(Need::Block));
                    }
                    work.extend(neighbours(&controllers, block).map(Need::Exit));
                    work.extend((f.blocks[block].exit.kind == ExitKind::Jump).then_some(Need::Exit(block)));
                }
                Need::Exit(block) if is_new(&mut decides, block) => {
                    work.push(Need::Block(block));
                    work.extend(f.blocks[block].exit.args.first().copied().map(Need::Value));
                }
                Need::Value(value) if is_new(&mut shared, value.index()) => {
                    (!known.varies(value)).then_some(())?;
                    let home = homes[value.index()].index();
                    work.push(Need::Block(home));
                    work.extend(f[value].args.iter().copied().chain(inputs.of(value)).map(Need::Value));
                    if f[value].op == Op::Param {
                        work.extend(neighbours(&shape.cfg.predecessors, home).map(Need::Block));
                    }
                }
                _ => {}
            }
        }

        // What is harmless may as well be shared: the driver can then still see that it is uniform.
        f.params().iter().for_each(|param| shared[param.index()] = true);
        for &value in shape
            .cfg
            .dominators
            .order
            .iter()
            .filter(|&&block| followed[block])
            .flat_map(|&block| &f.blocks[block].insts)
        {
            let Inst { op, ref args, .. } = f[value];
            let is_harmless = op.is_harmless() || (matches!(op, Op::Load(_)) && !known.varies(value));
            shared[value.index()] |=
                is_harmless && args.iter().all(|&arg| shared[arg.index()] || f[arg].op.is_constant());
        }
        let mut anchors = vec![count; count + 1];
        for &block in &post.order[1..] {
            anchors[block] = if followed[block] { block } else { anchors[joins[block]] };
        }
        let plan = Self { shared, followed, decides, after_exit, anchors, joins };
        let is_natural = |&(latch, header): &(usize, usize)| shape.cfg.latches(header).any(|it| it == latch);
        plan.back_edges(shape).iter().all(is_natural).then_some(plan)
    }

    /// The edges that close a loop for a work-item that has left.
    pub fn back_edges(&self, shape: &Shape) -> Vec<(usize, usize)> {
        let order = cfg::postorder(self.followed.len(), [self.anchor(0)], |block| self.next(shape, block).into_iter());
        let mut rank = vec![0; self.followed.len()];
        order.iter().enumerate().for_each(|(position, &block)| rank[block] = position);
        let edges = order.iter().flat_map(|&from| self.next(shape, from).into_iter().map(move |to| (from, to)));
        edges.filter(|&(from, to)| rank[to] >= rank[from]).collect()
    }

    /// Where a work-item that has left goes in place of `block`.
    pub fn anchor(&self, block: usize) -> usize {
        self.anchors[block]
    }

    /// Where it goes after a block whose exit it does not take.
    pub fn anchor_after(&self, block: usize) -> usize {
        self.anchors[self.joins[block]]
    }

    /// The followed blocks that it can enter next after one.
    fn next(&self, shape: &Shape, block: usize) -> Vec<usize> {
        match self.decides[block] {
            _ if !shape.ahead[block] => Vec::new(),
            true => neighbours(&shape.cfg.successors, block)
                .filter(|&to| shape.ahead[to] || self.followed[to])
                .map(|to| self.anchor(to))
                .collect(),
            false => vec![self.anchor_after(block)],
        }
    }
}
