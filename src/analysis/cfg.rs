//! A function's control flow graph. The other analyses of control flow start from it.

use super::dominators::{Dominators, Graph, reversed};
use super::loops::Loops;
use crate::ir::*;
use std::cell::OnceCell;

pub struct Cfg<'f> {
    pub f: &'f Function,
    pub successors: Graph,
    /// A block stands here once for each of its edges.
    pub predecessors: Graph,
    pub dominators: Dominators,
    loops: OnceCell<Loops>,
    homes: OnceCell<SecondaryMap<Value, Block>>,
}

impl<'f> Cfg<'f> {
    pub fn new(f: &'f Function) -> Self {
        let successors = successors(f);
        let predecessors = reversed(&successors);
        let dominators = Dominators::new(&successors, &predecessors, Function::ENTRY);
        Self { f, successors, predecessors, dominators, loops: OnceCell::new(), homes: OnceCell::new() }
    }

    /// The reachable blocks, in reverse postorder.
    pub fn order(&self) -> &[Block] {
        &self.dominators.order
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.dominators.dominates(above, below)
    }

    /// Whether an edge closes a cycle.
    pub fn retreats(&self, from: Block, to: Block) -> bool {
        self.dominators.rank(to) <= self.dominators.rank(from)
    }

    pub fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::new(self))
    }

    /// The block that defines a value. Constants count as the entry's.
    pub fn home(&self, value: Value) -> Block {
        self.homes.get_or_init(|| homes(self.f))[value]
    }

    /// `blocks`, and all that can follow one.
    pub fn after(&self, blocks: impl IntoIterator<Item = Block>) -> EntitySet<Block> {
        walk::reachable(blocks, |block| self.successors[block].iter().copied())
    }

    /// `blocks`, and all that can lead to one.
    pub fn before(&self, blocks: impl IntoIterator<Item = Block>) -> EntitySet<Block> {
        walk::reachable(blocks, |block| self.predecessors[block].iter().copied())
    }

    /// What the edges to its block pass to the parameter at `position`, each with the block that it comes from.
    pub fn inputs(&self, block: Block, position: usize) -> impl Iterator<Item = (Block, Value)> {
        let sources = self.predecessors[block].chunk_by(|left, right| left == right).map(|same| same[0]);
        sources.flat_map(move |from| {
            self.f[from].exit.edges.iter().filter(move |edge| edge.to == block).map(move |it| (from, it.args[position]))
        })
    }
}

pub fn successors(f: &Function) -> Graph {
    let mut graph = Graph::new();
    graph.resize(f.blocks.len());
    for block in f.block_ids() {
        graph[block].extend(f.successors(block));
    }
    graph
}

pub fn homes(f: &Function) -> SecondaryMap<Value, Block> {
    let mut homes = SecondaryMap::new();
    homes.resize(f.values.len());
    for block in f.block_ids() {
        for &value in f[block].params.iter().chain(&f[block].insts) {
            homes[value] = block;
        }
    }
    homes
}
