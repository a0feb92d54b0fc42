//! Splits, joins and redirects blocks and edges.

use crate::analysis::cfg;
use crate::analysis::dominators::reversed;
use crate::ir::*;

impl Function {
    /// Moves the instructions from `position` on, and the exit, to a new block that `block` jumps to.
    pub fn split_block(&mut self, block: Block, position: usize) -> Block {
        let tail = self.add_block(&[]);
        self[tail].insts = self[block].insts.split_off(position);
        self[tail].exit = std::mem::replace(&mut self[block].exit, Exit::jump(tail.into()));
        tail
    }

    /// Puts an empty block on an edge, so that the edge itself passes no arguments.
    pub fn split_edge(&mut self, from: Block, index: usize) -> Block {
        let middle = self.add_block(&[]);
        let edge = std::mem::replace(&mut self[from].exit.edges[index], middle.into());
        self[middle].exit = Exit::jump(edge);
        middle
    }

    /// Lets the edges from `from` to `old` lead to `new`, with the same arguments.
    pub fn redirect(&mut self, from: Block, old: Block, new: Block) {
        for edge in self[from].exit.edges.iter_mut().filter(|edge| edge.to == old) {
            edge.to = new;
        }
    }

    /// Lets the edges from `sources` to `to` meet in a new block first.
    pub fn gather(&mut self, sources: &[Block], to: Block) -> Block {
        let meeting = self.add_block(&self.types(&self[to].params));
        self[meeting].exit = Exit::jump(Edge::new(to, &self[meeting].params));
        for &from in sources {
            self.redirect(from, to, meeting);
        }
        meeting
    }

    /// An edge for a way on which nothing reads the parameters of its target.
    pub fn idle_edge(&mut self, to: Block) -> Edge {
        Edge { to, args: self.types(&self[to].params).into_iter().map(|ty| self.constant(ty, 0)).collect() }
    }

    /// Leaves one return, so that all ways meet in a block.
    pub fn merge_returns(&mut self) {
        let returns: Vec<Block> = self.return_blocks().collect();
        let end = self.add_block(&self.returns.clone());
        let results = self[end].params.clone();
        self.at(end).ret(&results);
        for block in returns {
            self[block].exit = Exit::jump(Edge::new(end, &self[block].exit.args));
        }
    }

    /// Appends each block that has a single way in to the block before it.
    pub fn merge_blocks(&mut self) {
        self.sort_blocks();
        let mut entries = SecondaryMap::<Block, u32>::new();
        for to in self.block_ids().flat_map(|block| self.successors(block)) {
            entries[to] += 1;
        }
        for block in self.block_ids() {
            while self[block].exit.kind == ExitKind::Jump && entries[self[block].exit.edges[0].to] == 1 {
                let Edge { to, args } = self[block].exit.edges.remove(0);
                let next = std::mem::take(&mut self[to]);
                for (&param, arg) in next.params.iter().zip(args) {
                    self.replace(param, arg);
                }
                self[block].insts.extend(next.insts);
                self[block].exit = next.exit;
            }
        }
        self.apply_replacements();
        self.sort_blocks();
    }

    /// Lets edges pass by the blocks that only jump, and makes a jump of a branch whose ways are then the same.
    pub fn skip_empty_blocks(&mut self) {
        for block in self.block_ids().rev() {
            for index in 0..self[block].exit.edges.len() {
                let next = &self[self[block].exit.edges[index].to];
                if next.params.is_empty() && next.insts.is_empty() && next.exit.kind == ExitKind::Jump {
                    self[block].exit.edges[index] = next.exit.edges[0].clone();
                }
            }
            if let [first, second] = &self[block].exit.edges[..]
                && (first.to, &first.args) == (second.to, &second.args)
            {
                self[block].exit = Exit::jump(first.clone());
            }
        }
        self.sort_blocks();
    }

    /// Gives each barrier a block of its own. A branch before a barrier then passes no arguments, and each edge after
    /// which there is no barrier leads to an empty block.
    pub fn isolate_barriers(&mut self, is_barrier: impl Fn(Op) -> bool) {
        self.sort_blocks();
        let mut barriers = Vec::new();
        for block in self.block_ids() {
            while let Some(position) = self[block].insts.iter().rposition(|&value| is_barrier(self[value].op)) {
                self.split_block(block, position + 1);
                barriers.push(self.split_block(block, position));
            }
        }
        let predecessors = reversed(&cfg::successors(self));
        let ahead = walk::reachable(barriers, |block| predecessors[block].iter().copied());
        for block in ahead.iter() {
            for index in 0..self[block].exit.edges.len() {
                let Exit { kind, ref edges, .. } = self[block].exit;
                if !ahead.contains(edges[index].to) || (kind != ExitKind::Jump && !edges[index].args.is_empty()) {
                    self.split_edge(block, index);
                }
            }
        }
    }

    /// Leaves the form that phis can express: at most one way from a block to another, but for equal cases.
    pub(super) fn separate_edges(&mut self) {
        for block in self.block_ids() {
            let Exit { kind, ref edges, .. } = self[block].exit;
            match kind {
                ExitKind::Branch if edges[0].to == edges[1].to => _ = self.split_edge(block, 1),
                ExitKind::Switch => {
                    let mut first = rustc_hash::FxHashMap::default();
                    let differs = |&index: &usize| {
                        *first.entry(edges[index].to).or_insert(&edges[index].args) != &edges[index].args
                    };
                    for index in (0..edges.len()).filter(differs).collect::<Vec<_>>() {
                        self.split_edge(block, index);
                    }
                }
                _ => {}
            }
        }
    }
}
