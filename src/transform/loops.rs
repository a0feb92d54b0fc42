//! Brings loops into a standard form, and makes versions of them.

use super::clone::Copied;
use crate::analysis::cfg::Cfg;
use crate::ir::*;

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
