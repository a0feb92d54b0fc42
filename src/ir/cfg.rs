//! Graph algorithms. None recurses, since a function may have 100,000 blocks and the stack 1 MB.

use super::{Block, Function};
use smallvec::SmallVec;

pub fn postorder<I: Iterator<Item = usize>>(
    count: usize,
    roots: impl IntoIterator<Item = usize>,
    successors: impl Fn(usize) -> I,
) -> Vec<usize> {
    let mut seen = vec![false; count];
    let mut order = Vec::with_capacity(count);
    let mut stack = Vec::with_capacity(count.min(64));
    for root in roots {
        if !std::mem::replace(&mut seen[root], true) {
            stack.push((root, successors(root)));
        }
        while let Some((node, rest)) = stack.last_mut() {
            match rest.find(|&next| !seen[next]) {
                Some(next) => {
                    seen[next] = true;
                    stack.push((next, successors(next)));
                }
                None => {
                    order.push(*node);
                    stack.pop();
                }
            }
        }
    }
    order
}

/// Each node's neighbours in one direction.
pub type Graph = Vec<SmallVec<[u32; 4]>>;

pub fn reversed(graph: &Graph) -> Graph {
    let mut reverse = vec![SmallVec::new(); graph.len()];
    for (from, targets) in graph.iter().enumerate() {
        targets.iter().for_each(|&to| reverse[to as usize].push(from as u32));
    }
    reverse
}

pub fn neighbours(graph: &Graph, node: usize) -> impl DoubleEndedIterator<Item = usize> + '_ {
    graph[node].iter().map(|&next| next as usize)
}

/// Marks the nodes that `roots` reach, themselves included.
pub fn reachable(graph: &Graph, roots: impl IntoIterator<Item = usize>) -> Vec<bool> {
    let mut marks = vec![false; graph.len()];
    postorder(graph.len(), roots, |node| neighbours(graph, node)).into_iter().for_each(|node| marks[node] = true);
    marks
}

const NONE: u32 = u32::MAX;

pub struct Dominators {
    parent: Vec<u32>,
    /// Each node's span in a walk of the tree.
    spans: Vec<(u32, u32)>,
    /// The nodes that the root reaches, in reverse postorder.
    pub order: Vec<usize>,
}

impl Dominators {
    /// The iterative algorithm of Cooper, Harvey and Kennedy.
    pub fn new(successors: &Graph, predecessors: &Graph, root: usize) -> Self {
        let count = successors.len();
        let mut order = postorder(count, [root], |node| neighbours(successors, node).rev());
        order.reverse();
        let mut rank = vec![NONE; count];
        order.iter().zip(0..).for_each(|(&node, position)| rank[node] = position);
        let mut parent = vec![NONE; count];
        parent[root] = root as u32;
        let mut changed = true;
        let mut inputs = Vec::new();
        while std::mem::take(&mut changed) {
            for &node in &order[1..] {
                let meet = |mut left: usize, mut right: usize| {
                    while left != right {
                        let deeper = if rank[left] > rank[right] { &mut left } else { &mut right };
                        *deeper = parent[*deeper] as usize;
                    }
                    left
                };
                inputs.clear();
                inputs.extend(neighbours(predecessors, node).filter(|&from| parent[from] != NONE));
                // Deepest first, or a block that a long chain of checks exits to takes quadratic time.
                inputs.sort_unstable_by_key(|&from| std::cmp::Reverse(rank[from]));
                let found = inputs.iter().copied().reduce(meet).expect("a node follows one before it") as u32;
                changed |= std::mem::replace(&mut parent[node], found) != found;
            }
        }
        let mut sizes = vec![1; count];
        order[1..].iter().rev().for_each(|&node| sizes[parent[node] as usize] += sizes[node]);
        let (mut spans, mut next) = (vec![(NONE, 0); count], vec![1; count]);
        spans[root] = (0, sizes[root]);
        for &node in &order[1..] {
            let start = next[parent[node] as usize];
            next[parent[node] as usize] += sizes[node];
            (spans[node], next[node]) = ((start, start + sizes[node]), start + 1);
        }
        parent[root] = NONE;
        Self { parent, spans, order }
    }

    pub fn parent(&self, node: usize) -> Option<usize> {
        (self.parent[node] != NONE).then_some(self.parent[node] as usize)
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        (self.spans[above].0..self.spans[above].1).contains(&self.spans[below].0)
    }
}

pub struct Loops {
    /// For each block, the header of the smallest loop that it is in.
    pub innermost: Vec<Option<usize>>,
    /// For each header, that of the loop around its own.
    pub outer: Vec<Option<usize>>,
}

/// A function's control flow, with blocks as their indices.
pub struct Cfg {
    pub successors: Graph,
    pub predecessors: Graph,
    pub dominators: Dominators,
}

impl Cfg {
    pub fn new(f: &Function) -> Self {
        let successors = f.graph();
        let predecessors = reversed(&successors);
        let dominators = Dominators::new(&successors, &predecessors, 0);
        Self { successors, predecessors, dominators }
    }

    /// Post-dominators in the part of the graph that `keep` selects. The node after the last is their root.
    /// It follows every block without a successor, and one block of each endless loop.
    pub fn post_dominators(&self, keep: impl Fn(usize, usize) -> bool) -> Dominators {
        let end = self.successors.len();
        let kept = |from: usize| self.successors[from].iter().copied().filter(|&to| keep(from, to as usize)).collect();
        let mut forward: Graph = (0..end).map(kept).collect();
        forward.iter_mut().filter(|targets| targets.is_empty()).for_each(|targets| targets.push(end as u32));
        forward.push(SmallVec::new());
        let mut backward = reversed(&forward);
        let mut ends = reachable(&backward, [end]);
        for &node in self.dominators.order.iter().rev() {
            if !ends[node] {
                forward[node].push(end as u32);
                backward[end].push(node as u32);
                let mut work = vec![node];
                while let Some(next) = work.pop() {
                    if !std::mem::replace(&mut ends[next], true) {
                        work.extend(neighbours(&backward, next));
                    }
                }
            }
        }
        Dominators::new(&backward, &forward, end)
    }

    /// For each block, the branches that decide whether it runs. `post` must come from the same `keep`.
    pub fn controllers(&self, post: &Dominators, keep: impl Fn(usize, usize) -> bool) -> Graph {
        let mut controllers: Graph = vec![SmallVec::new(); self.successors.len()];
        for from in (0..controllers.len()).filter(|&from| self.successors[from].len() > 1) {
            for to in neighbours(&self.successors, from).filter(|&to| keep(from, to)) {
                let decided = std::iter::successors(Some(to), |&block| post.parent(block));
                for block in decided.take_while(|&block| Some(block) != post.parent(from)) {
                    if controllers[block].last() == Some(&(from as u32)) {
                        break;
                    }
                    controllers[block].push(from as u32);
                }
            }
        }
        controllers
    }

    /// For each block, the first block of the largest cycle that it is on, if any.
    pub fn cycles(&self) -> Vec<Option<usize>> {
        let mut cycles = vec![None; self.successors.len()];
        let mut seen = vec![true; cycles.len()];
        self.dominators.order.iter().for_each(|&node| seen[node] = false);
        // Kosaraju's algorithm: in this order, a walk against the edges stays in one component.
        for &first in &self.dominators.order {
            let (mut work, mut members) = (vec![first], Vec::new());
            while let Some(node) = work.pop() {
                if !std::mem::replace(&mut seen[node], true) {
                    members.push(node);
                    work.extend(neighbours(&self.predecessors, node));
                }
            }
            if members.len() > 1 || self.successors[first].contains(&(first as u32)) {
                members.into_iter().for_each(|node| cycles[node] = Some(first));
            }
        }
        cycles
    }

    /// The natural loops, each named by its header.
    pub fn loops(&self) -> Loops {
        let count = self.successors.len();
        let mut loops = Loops { innermost: vec![None; count], outer: vec![None; count] };
        // Inner loops come first, and a walk that meets one goes on from its header.
        for &header in self.dominators.order.iter().rev() {
            let mut work: Vec<usize> = self.latches(header).collect();
            loops.innermost[header] = work.first().map(|_| header);
            while let Some(node) = work.pop() {
                match std::iter::successors(loops.innermost[node], |&inner| loops.outer[inner]).last() {
                    Some(outermost) if outermost == header => {}
                    Some(inner) => {
                        loops.outer[inner] = Some(header);
                        work.extend(neighbours(&self.predecessors, inner));
                    }
                    None => {
                        loops.innermost[node] = Some(header);
                        work.extend(neighbours(&self.predecessors, node));
                    }
                }
            }
        }
        loops
    }

    /// The blocks on the ways from `header` to `latch`, which it dominates and which jumps back to it. Sorted.
    pub fn loop_body(&self, header: usize, latch: usize) -> Vec<usize> {
        let (mut body, mut work) = (std::collections::BTreeSet::from([header]), vec![latch]);
        while let Some(node) = work.pop() {
            if body.insert(node) {
                work.extend(neighbours(&self.predecessors, node));
            }
        }
        body.into_iter().collect()
    }

    /// The blocks that jump back to `header`.
    pub fn latches(&self, header: usize) -> impl Iterator<Item = usize> + '_ {
        neighbours(&self.predecessors, header).filter(move |&from| self.dominators.dominates(header, from))
    }
}

impl Function {
    pub fn graph(&self) -> Graph {
        self.block_ids().map(|block| self.successors(block).map(|to| to.index() as u32).collect()).collect()
    }

    /// The reachable blocks, each after its dominators.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        if self.blocks.len() == 1 {
            return vec![Self::ENTRY];
        }
        let successors = |index| self.successors(Block::new(index)).rev().map(Block::index);
        postorder(self.blocks.len(), [0], successors).into_iter().rev().map(Block::new).collect()
    }
}
