//! Post-dominators, and the control dependence of Ferrante, Ottenstein and Warren (1987): which branches decide
//! whether a block runs. Both are for a part of the graph, since error exits must often not count.

use super::cfg::Cfg;
use super::dominators::{Dominators, Graph, reversed};
use super::loops::cycles;
use crate::ir::*;
use std::cell::OnceCell;

pub struct Control<'a> {
    pub cfg: &'a Cfg<'a>,
    /// The edges that count.
    pub successors: Graph,
    pub predecessors: Graph,
    /// The same, with edges to `end` from each block that has no other, and from one block of each endless loop.
    to_end: Graph,
    end: Block,
    post_dominators: Dominators,
    deciders: OnceCell<Graph>,
}

impl<'a> Control<'a> {
    pub fn new(cfg: &'a Cfg<'a>, counts: impl Fn(Block, Block) -> bool) -> Self {
        let (mut successors, end) = (Graph::new(), Block::new(cfg.f.blocks.len()));
        for &from in cfg.order() {
            successors[from] = cfg.successors[from].iter().copied().filter(|&to| counts(from, to)).collect();
        }
        let predecessors = reversed(&successors);
        let mut to_end = successors.clone();
        for block in last_blocks(cfg, &successors, &predecessors) {
            to_end[block].push(end);
        }
        let post_dominators = Dominators::new(&reversed(&to_end), &to_end, end);
        Self { cfg, successors, predecessors, to_end, end, post_dominators, deciders: OnceCell::new() }
    }

    pub fn of_all_edges(cfg: &'a Cfg<'a>) -> Self {
        Self::new(cfg, |_, _| true)
    }

    /// The next block that every way on from `block` passes.
    pub fn join(&self, block: Block) -> Option<Block> {
        self.post_dominators.parent(block).filter(|&join| join != self.end)
    }

    /// Whether every way on from `earlier` passes `later`.
    pub fn post_dominates(&self, later: Block, earlier: Block) -> bool {
        self.post_dominators.dominates(later, earlier)
    }

    /// The blocks, each after its join.
    pub fn backwards(&self) -> &[Block] {
        &self.post_dominators.order[1..]
    }

    /// The branches that directly decide whether a block runs.
    pub fn deciders(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        let all = self.deciders.get_or_init(|| self.post_dominators.frontiers(&self.to_end));
        all[block].iter().copied()
    }

    /// The branches that decide about one of `blocks`, directly or through other branches.
    pub fn all_deciders(&self, blocks: impl IntoIterator<Item = Block>) -> EntitySet<Block> {
        walk::reachable(blocks.into_iter().flat_map(|block| self.deciders(block)), |block| self.deciders(block))
    }
}

/// A guess: the code from `start` on calls or prints something, before it has any choice.
pub fn reports_error(f: &Function, start: Block) -> bool {
    let next = |&block: &Block| (f[block].exit.kind == ExitKind::Jump).then(|| f[block].exit.edges[0].to);
    let mut insts = std::iter::successors(Some(start), next).take(4).flat_map(|block| &f[block].insts);
    insts.any(|&it| matches!(f[it].op, Op::Call(_) | Op::PRINTF | Op::Atomic(..)))
}

/// The blocks without a successor, and the last latch of each cycle from which none of those can be reached.
fn last_blocks(cfg: &Cfg, successors: &Graph, predecessors: &Graph) -> Vec<Block> {
    let mut last: Vec<Block> = cfg.order().iter().copied().filter(|&block| successors[block].is_empty()).collect();
    let mut can_end = walk::reachable(last.iter().copied(), |block| predecessors[block].iter().copied());
    if cfg.order().iter().all(|&block| can_end.contains(block)) {
        return last;
    }
    let cycles = cycles(successors, predecessors);
    for &first in cfg.order().iter().rev() {
        if cycles[first] == Some(first) && !can_end.contains(first) {
            let latches = predecessors[first].iter().copied().filter(|&from| cycles[from] == Some(first));
            last.extend(latches.max_by_key(|&latch| cfg.dominators.rank(latch)));
            let mut work = vec![first];
            while let Some(block) = work.pop() {
                if can_end.insert(block) {
                    work.extend(&predecessors[block]);
                }
            }
        }
    }
    last
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::samples::*;

    /// A loop of 1 to 3, in which 1 may skip 2, and 2 may exit to 5.
    const LOOP: &[&[usize]] = &[&[1], &[2, 3], &[3, 5], &[1, 4], &[], &[]];

    #[test]
    fn an_exit_decides_about_what_follows() {
        let f = shaped(LOOP);
        let cfg = Cfg::new(&f);
        let control = Control::of_all_edges(&cfg);
        assert_eq!(control.join(block(1)), None);
        assert_eq!(control.all_deciders([block(3)]).iter().collect::<Vec<_>>(), blocks([1, 2, 3]));
    }

    #[test]
    fn a_loop_without_its_exits_still_joins() {
        let f = shaped(LOOP);
        let cfg = Cfg::new(&f);
        let control = Control::new(&cfg, |_, to| to < block(4));
        assert_eq!(control.join(block(1)), Some(block(3)));
        assert_eq!(control.deciders(block(2)).collect::<Vec<_>>(), blocks([1]));
    }
}
