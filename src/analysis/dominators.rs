//! Dominator trees, by Lengauer and Tarjan, "A Fast Algorithm for Finding Dominators in a Flowgraph" (1979), with
//! path compression alone. Iterating is quadratic on a long chain of checks that all exit to one block.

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
        let (mut search, mut order) = Search::new(successors, root);
        search.find_dominators(predecessors);
        order.reverse();
        let mut nodes = SecondaryMap::<Block, Node>::with_capacity(successors.capacity());
        for (&block, rank) in order.iter().zip(1..) {
            nodes[block].rank = rank;
        }
        for visit in &search.visits[1..] {
            nodes[visit.block].parent = Some(search.visits[visit.dominator].block);
        }
        let mut this = Self { nodes, order };
        this.number_tree();
        this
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

/// A block in a depth-first search. The numbers are places in the search's preorder.
struct Visit {
    block: Block,
    parent: usize,
    semidominator: usize,
    dominator: usize,
    /// A block higher up in the search's tree, and the one with the first semidominator on the way there.
    ancestor: usize,
    best: usize,
    /// The blocks that this one is the semidominator of, while their dominator is not known.
    waiting: SmallVec<[usize; 2]>,
}

struct Search {
    visits: Vec<Visit>,
    numbers: SecondaryMap<Block, Option<usize>>,
    path: Vec<usize>,
}

impl Search {
    /// Also gives the postorder.
    fn new(successors: &Graph, root: Block) -> (Self, Vec<Block>) {
        let size = successors.keys().len();
        let mut this = Self { visits: Vec::with_capacity(size), numbers: SecondaryMap::new(), path: Vec::new() };
        this.numbers.resize(size);
        let (mut postorder, mut stack) =
            (Vec::with_capacity(size), vec![(this.visit(root, 0), successors[root].iter())]);
        while let Some((number, rest)) = stack.last_mut() {
            let number = *number;
            if let Some(&next) = rest.rfind(|&&next| this.numbers[next].is_none()) {
                stack.push((this.visit(next, number), successors[next].iter()));
            } else {
                postorder.push(this.visits[number].block);
                stack.pop();
            }
        }
        (this, postorder)
    }

    fn visit(&mut self, block: Block, parent: usize) -> usize {
        let (own, waiting) = (self.visits.len(), SmallVec::new());
        self.numbers[block] = Some(own);
        self.visits.push(Visit {
            block,
            parent,
            semidominator: own,
            dominator: 0,
            ancestor: parent,
            best: own,
            waiting,
        });
        own
    }

    /// Of `start` and its ancestors that come after `current`, the one with the first semidominator.
    fn best(&mut self, start: usize, current: usize) -> usize {
        let mut above = start;
        while self.visits[above].ancestor > current {
            self.path.push(above);
            above = self.visits[above].ancestor;
        }
        while let Some(below) = self.path.pop() {
            let (theirs, own) = (self.visits[above].best, self.visits[below].best);
            self.visits[below].best = std::cmp::min_by_key(own, theirs, |&it| self.visits[it].semidominator);
            self.visits[below].ancestor = self.visits[above].ancestor;
            above = below;
        }
        self.visits[start].best
    }

    fn find_dominators(&mut self, predecessors: &Graph) {
        for current in (0..self.visits.len()).rev() {
            for below in std::mem::take(&mut self.visits[current].waiting) {
                let best = self.best(below, current);
                self.visits[below].dominator = if self.visits[best].semidominator < current { best } else { current };
            }
            let mut first = self.visits[current].parent;
            for &from in &predecessors[self.visits[current].block] {
                let Some(from) = self.numbers[from] else { continue };
                let best = self.best(from, current);
                first = first.min(if from > current { self.visits[best].semidominator } else { from });
            }
            self.visits[current].semidominator = first;
            self.visits[first].waiting.push(current);
        }
        for current in 1..self.visits.len() {
            let Visit { dominator, semidominator, .. } = self.visits[current];
            if dominator != semidominator {
                self.visits[current].dominator = self.visits[dominator].dominator;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::{cfg::Cfg, samples::*};

    #[test]
    fn a_block_dominates_what_cannot_be_reached_without_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut edges = |_| (0..random.usize(1..3)).map(|_| random.usize(1..12)).collect::<Vec<_>>();
            let shape: Vec<Vec<usize>> = (0..12).map(&mut edges).collect();
            let f = shaped(&shape.iter().map(Vec::as_slice).collect::<Vec<_>>());
            let cfg = Cfg::new(&f);
            for &above in cfg.order() {
                let without =
                    crate::ir::walk::reachable([block(0)], |it| f.successors(it).filter(move |_| it != above));
                for &below in cfg.order() {
                    assert_eq!(cfg.dominates(above, below), above == below || !without.contains(below), "{shape:?}");
                }
            }
        }
    }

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
