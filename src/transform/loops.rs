//! Brings loops into a standard form, and makes versions of them.

use super::clone::Copied;
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::ir::*;
use std::collections::BTreeSet;

impl Function {
    /// Gives each loop a preheader and one latch, and each edge that leaves it a block that no other edge leads to.
    pub fn simplify_loops(&mut self) {
        self.sort_blocks();
        if !self.has_cycle() {
            return;
        }
        for (from, index) in shared_exits(&Cfg::new(self)) {
            self.split_edge(from, index);
        }
        for (sources, header) in scattered_entries(&Cfg::new(self)) {
            self.gather(&sources, header);
        }
    }

    /// Lets each value leave a simple loop as a parameter of the exit's block, and each latch do nothing but jump.
    pub fn close_loops(&mut self) {
        let mut copies = Vec::new();
        // A further definition counts only from the end of its block.
        for to in walk::set_of(leaving_values(&Cfg::new(self)).iter().map(|it| it.2)).iter() {
            self.split_block(to, 0);
        }
        for (value, from, to) in leaving_values(&Cfg::new(self)) {
            copies.push((value, self.add_param(to, self[value].ty)));
            self[from].exit.edges.iter_mut().filter(|edge| edge.to == to).for_each(|edge| edge.args.push(value));
        }
        self.repair_ssa(&copies);
        self.remove_dead_code();
        let cfg = Cfg::new(self);
        let back_edges: Vec<_> = cfg.loops().all().map(|id| cfg.loops()[id].clone()).collect();
        for it in back_edges {
            self.gather(&it.latches, it.header);
        }
    }

    /// Unless the blocks are sorted, it may also say so of a function without one.
    pub fn has_cycle(&self) -> bool {
        self.block_ids().any(|block| self.successors(block).any(|to| to <= block))
    }

    /// Copies a simple loop, which then runs in place of the original if `condition` holds in the preheader.
    /// Call [`Self::repair_ssa`] afterwards, for the values that are used after it.
    pub fn version_loop(&mut self, preheader: Block, body: &[Block], condition: Value) -> Copied {
        let copied = self.copy_blocks(body);
        let entry = self[preheader].exit.edges[0].clone();
        self.at(preheader).branch(condition, Edge::new(copied.blocks[&entry.to], &entry.args), entry);
        copied
    }
}

/// Each value that is used after its loop, with each exit that it may take.
fn leaving_values(cfg: &Cfg) -> BTreeSet<(Value, Block, Block)> {
    let (f, loops, mut found) = (cfg.f, cfg.loops(), BTreeSet::new());
    let exits: SecondaryMap<Loop, Vec<(Block, Block)>> = loops.all().map(|id| (id, cfg.exits(id))).collect();
    for &block in cfg.order() {
        for value in f.operands(block) {
            let left = loops.around(cfg.home(value)).take_while(|&id| !loops.contains(id, block));
            let ways = left.flat_map(|id| &exits[id]).filter(|exit| cfg.dominates(cfg.home(value), exit.0));
            found.extend(ways.map(|&(from, to)| (value, from, to)));
        }
    }
    found
}

fn shared_exits(cfg: &Cfg) -> Vec<(Block, usize)> {
    let mut exits = Vec::new();
    for &from in cfg.order() {
        let Some(id) = cfg.loops().innermost(from) else { continue };
        for (index, &to) in cfg.successors[from].iter().enumerate() {
            if !cfg.loops().contains(id, to) && cfg.predecessors[to].len() > 1 {
                exits.push((from, index));
            }
        }
    }
    exits
}

/// The sets of edges to a header that must become one.
fn scattered_entries(cfg: &Cfg) -> Vec<(Vec<Block>, Block)> {
    let (loops, mut sets) = (cfg.loops(), Vec::new());
    for id in loops.all() {
        let data = &loops[id];
        if data.preheader.is_none() {
            let entries = cfg.predecessors[data.header].iter().filter(|&&from| !loops.contains(id, from));
            sets.push((entries.copied().collect(), data.header));
        }
        if data.latches.len() > 1 {
            sets.push((data.latches.clone(), data.header));
        }
    }
    sets
}
