//! Dominator trees, by the iteration of Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm" (2001).

use crate::ir::*;
use smallvec::SmallVec;
use std::ops::Range;

/// Each block's neighbours in one direction.
pub type Graph = SecondaryMap<Block, SmallVec<[Block; 4]>>;

pub fn reversed(graph: &Graph) -> Graph {
    let mut reverse = Graph::with_capacity(graph.capacity());
    for (from, targets) in graph.iter() {
        for &to in targets {
            reverse[to].push(from);
        }
    }
    reverse
}

#[derive(Clone, Default)]
struct Node {
    parent: Option<Block>,
    /// The place in reverse postorder, from 1. It is 0 if the root does not reach the block.
    rank: u32,
    depth: u32,
    /// The places of the block and of all below it in a preorder of the tree.
    span: Range<u32>,
}

#[derive(Clone)]
pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
    /// The blocks that the root reaches, in reverse postorder.
    pub order: Vec<Block>,
}

impl Dominators {
    pub fn new(successors: &Graph, predecessors: &Graph, root: Block) -> Self {
        let mut order = walk::postorder([root], |block| successors[block].iter().rev().copied());
        order.reverse();
        let mut nodes = SecondaryMap::<Block, Node>::with_capacity(successors.capacity());
        for (&block, rank) in order.iter().zip(1..) {
            nodes[block].rank = rank;
        }
        let mut this = Self { nodes, order };
        this.find_parents(predecessors);
        this.number_tree();
        this
    }

    fn find_parents(&mut self, predecessors: &Graph) {
        let (root, mut changed, mut inputs) = (self.order[0], true, Vec::new());
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                inputs.clear();
                inputs.extend(predecessors[block].iter().filter(|&&from| from == root || self.parent(from).is_some()));
                // Deepest first, or a block that a long chain of checks exits to takes quadratic time.
                inputs.sort_unstable_by_key(|&from| std::cmp::Reverse(self.rank(from)));
                let parent = inputs.iter().copied().reduce(|left, right| self.common(left, right));
                changed |= std::mem::replace(&mut self.nodes[block].parent, parent) != parent;
            }
        }
    }

    fn number_tree(&mut self) {
        let mut sizes = SecondaryMap::with_default(1);
        for &block in self.order[1..].iter().rev() {
            let size = sizes[block];
            sizes[self.parent(block).expect("only the root has no parent")] += size;
        }
        let mut next_child = SecondaryMap::<Block, u32>::new();
        for &block in &self.order {
            let (start, depth) = self.parent(block).map_or((0, 0), |it| (next_child[it], self.depth(it) + 1));
            if let Some(parent) = self.parent(block) {
                next_child[parent] += sizes[block];
            }
            next_child[block] = start + 1;
            (self.nodes[block].span, self.nodes[block].depth) = (start..start + sizes[block], depth);
        }
    }

    /// The last block that dominates both.
    pub fn common(&self, mut left: Block, mut right: Block) -> Block {
        while left != right {
            let later = if self.rank(left) > self.rank(right) { &mut left } else { &mut right };
            *later = self.parent(*later).expect("the root comes first");
        }
        left
    }

    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// `block` and its dominators, from the nearest to the root.
    pub fn ancestors(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        std::iter::successors(Some(block), |&it| self.parent(it))
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank(block) > 0
    }

    /// Grows along every edge that closes no cycle.
    pub fn rank(&self, block: Block) -> u32 {
        self.nodes[block].rank
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block].depth
    }

    /// A block's place in a preorder of the tree.
    pub fn preorder(&self, block: Block) -> u32 {
        self.nodes[block].span.start
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.is_reachable(below) && self.nodes[above].span.contains(&self.preorder(below))
    }

    /// For each block, the joins at which its dominance ends. Of post-dominators, this is control dependence.
    pub fn frontiers(&self, predecessors: &Graph) -> Graph {
        let mut frontiers = Graph::new();
        for &join in self.order.iter().filter(|&&block| predecessors[block].len() > 1) {
            for &from in predecessors[join].iter().filter(|&&from| self.is_reachable(from)) {
                for block in self.ancestors(from).take_while(|&block| Some(block) != self.parent(join)) {
                    if frontiers[block].last() == Some(&join) {
                        break;
                    }
                    frontiers[block].push(join);
                }
            }
        }
        frontiers
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::{cfg::Cfg, samples::*};

    #[test]
    fn a_diamond_in_a_loop() {
        let f = shaped(&[&[1], &[2, 3], &[4], &[4], &[1, 5], &[], &[5]]);
        let cfg = Cfg::new(&f);
        let parents: Vec<_> = f.block_ids().map(|it| cfg.dominators.parent(it)).collect();
        assert_eq!(parents, [None, Some(0), Some(1), Some(1), Some(1), Some(4), None].map(|it| it.map(block)));
        assert!(cfg.dominates(block(1), block(5)) && !cfg.dominates(block(2), block(4)));
        assert!(!cfg.dominates(block(0), block(6)), "nothing reaches it");
        let frontiers = cfg.dominators.frontiers(&cfg.predecessors);
        assert_eq!([2, 4, 5].map(|it| frontiers[block(it)].to_vec()), [blocks([4]), blocks([1]), blocks([])]);
    }
}
