//! A loop with one way back to its header.

use crate::ir::cfg::{Cfg, neighbours};
use crate::ir::*;

pub struct Loop {
    pub header: Block,
    pub latch: Block,
    /// In the order of the function's blocks, so the header is first.
    pub body: Vec<Block>,
    /// What the way back passes to the header.
    pub next: Values,
    homes: std::rc::Rc<Vec<Block>>,
}

impl Loop {
    /// The blocks must be sorted.
    pub fn all(f: &Function, cfg: &Cfg) -> Vec<Self> {
        let homes = std::rc::Rc::new(f.homes());
        let at = |header: Block| {
            let [latch] = cfg.latches(header.index()).collect::<Vec<_>>()[..] else { return None };
            let body = cfg.loop_body(header.index(), latch).into_iter().map(Block::new).collect();
            let next = f.blocks[latch].exit.edges.iter().find(|edge| edge.to == header)?.args.clone();
            Some(Self { header, latch: Block::new(latch), body, next, homes: homes.clone() })
        };
        f.block_ids().filter_map(at).collect()
    }

    pub fn contains(&self, block: Block) -> bool {
        self.body.binary_search(&block).is_ok()
    }

    pub fn defines(&self, value: Value) -> bool {
        self.homes.get(value.index()).is_some_and(|&home| self.contains(home))
    }

    pub fn insts<'a>(&'a self, f: &'a Function) -> impl Iterator<Item = Value> + 'a {
        self.body.iter().flat_map(|&block| f[block].insts.iter().copied())
    }

    /// The blocks that can leave the loop.
    pub fn exits<'a>(&'a self, f: &'a Function) -> impl Iterator<Item = Block> + 'a {
        self.body.iter().copied().filter(|&block| f.successors(block).any(|to| !self.contains(to)))
    }

    /// Whether every whole iteration runs a block.
    pub fn always_runs(&self, cfg: &Cfg, block: Block) -> bool {
        cfg.dominators.dominates(block.index(), self.latch.index())
    }

    pub fn has_inner_loop(&self, f: &Function) -> bool {
        self.body
            .iter()
            .any(|&block| f.successors(block).any(|to| to <= block && to != self.header && self.contains(to)))
    }

    /// Whether a counter moves on by a step that comes from the size of the group or the grid.
    pub fn is_strided(&self, f: &Function) -> bool {
        self.steps_by(f, &[BuiltIn::GlobalSize, BuiltIn::WorkgroupSize, BuiltIn::NumWorkgroups], Op::is_pure)
    }

    /// Whether the step spans the whole grid, and not one group's share of it.
    pub fn strides_over_grid(&self, f: &Function) -> bool {
        let keeps_size = |op: Op| op.is_pure() && !matches!(op, Op::UDiv | Op::SDiv);
        self.steps_by(f, &[BuiltIn::GlobalSize, BuiltIn::NumWorkgroups], keeps_size)
    }

    fn steps_by(&self, f: &Function, sizes: &[BuiltIn], through: fn(Op) -> bool) -> bool {
        let is_size = |op| matches!(op, Op::BuiltIn(variable, _) if sizes.contains(&variable));
        f[self.header].params.iter().zip(&self.next).any(|(param, &next)| {
            let Inst { op, ref args, .. } = f[next];
            matches!(op, Op::Add | Op::PtrAdd) && args.contains(param) && {
                let steps = args.iter().copied().filter(|arg| arg != param).collect();
                f.slice(steps, through).into_iter().zip(&f.values).any(|(used, inst)| used && is_size(inst.op))
            }
        })
    }

    /// Sends the edges that enter the loop to a new block, which has the header's parameters and no exit yet.
    pub fn intercept(&self, f: &mut Function, cfg: &Cfg) -> Block {
        let before = f.add_block(&f.types(&f[self.header].params));
        for from in neighbours(&cfg.predecessors, self.header.index()).filter(|&from| from != self.latch.index()) {
            f.blocks[from]
                .exit
                .edges
                .iter_mut()
                .filter(|edge| edge.to == self.header)
                .for_each(|edge| edge.to = before);
        }
        before
    }
}
