//! Gives every cycle one way in, as LLVM's `fix-irreducible` does.
//!
//! ```text
//! goto c ? a : b              next = c ? 0 : 1
//! a: A; goto b        =>      head: switch next { 0: A; next = 1
//! b: B; goto a                                    1: B; next = 0 }; goto head
//! ```
//!
//! Intel's CPU runtime can miscompile that when work-items enter at different places. For it, the way from a second
//! entry to the first is copied instead, while the function stays small.

use crate::analysis::cfg::Cfg;
use crate::analysis::dominators::{Graph, reversed};
use crate::analysis::loops::cycles;
use crate::ir::*;
use std::collections::BTreeMap;

const MAX_COPIES: usize = 32;
const MAX_GROWTH: usize = 8;

/// A block at which a cycle can be entered, and the edges to it that close no loop of its own.
struct Entry {
    block: Block,
    edges: Vec<(Block, usize)>,
}

/// Returns how many cycles it changed. [`run`] must take the rest.
pub fn run_by_copying(f: &mut Function, waits: impl Fn(Op) -> bool + Copy) -> usize {
    f.sort_blocks();
    let (mut count, max_size) = (0, MAX_GROWTH * f.values.len());
    while count < MAX_COPIES && f.values.len() < max_size && f.has_cycle() && copy_side_entries(f, waits) {
        count += 1;
    }
    count
}

/// Returns how many cycles it changed. Each round takes the outermost.
pub fn run(f: &mut Function) -> usize {
    f.sort_blocks();
    let mut count = 0;
    while f.has_cycle() {
        let found = entries(&Cfg::new(f));
        if found.is_empty() {
            break;
        }
        count += found.len();
        for entries in found.values() {
            add_head(f, entries);
        }
        f.sort_blocks();
    }
    count
}

/// Makes a loop of the first irreducible cycle. Says whether there was one, and it could be done.
fn copy_side_entries(f: &mut Function, waits: impl Fn(Op) -> bool) -> bool {
    let cfg = Cfg::new(f);
    let is_second_way = |from: Block, to: Block| cfg.retreats(from, to) && !cfg.dominates(to, from);
    let is_entry = |&block: &Block| cfg.predecessors[block].iter().any(|&from| is_second_way(from, block));
    let Some(header) = cfg.order().iter().copied().find(is_entry) else { return false };
    let is_later = |&block: &Block| cfg.dominators.rank(block) > cfg.dominators.rank(header);
    let after = walk::reachable([header], |it| f.successors(it).filter(is_later));
    let cycle =
        walk::reachable([header], |it| cfg.predecessors[it].iter().copied().filter(|&from| after.contains(from)));
    let is_inside = |&block: &Block| cycle.contains(block) && block != header;
    let outside = cfg.order().iter().copied().filter(|&block| !cycle.contains(block));
    let sides: Vec<_> =
        outside.flat_map(|from| f.successors(from).filter(is_inside).map(move |to| (from, to))).collect();
    let way = walk::postorder(sides.iter().map(|side| side.1), |it| f.successors(it).filter(is_inside));
    // Work-items that took different entries would wait at different copies.
    if way.iter().flat_map(|&block| &f[block].insts).any(|&it| waits(f[it].op)) {
        return false;
    }
    let copied = f.copy_blocks(&way);
    for (from, to) in sides {
        f.redirect(from, to, copied.blocks[&to]);
    }
    f.repair_ssa(&copied.pairs().collect::<Vec<_>>());
    f.sort_blocks();
    true
}

/// Without the edges that close a loop, only the irreducible cycles are left.
fn entries(cfg: &Cfg) -> BTreeMap<Block, Vec<Entry>> {
    let (mut successors, mut edges) = (Graph::new(), SecondaryMap::<Block, Vec<(Block, usize)>>::new());
    for &from in cfg.order() {
        for (index, &to) in cfg.successors[from].iter().enumerate().filter(|(_, to)| !cfg.dominates(**to, from)) {
            successors[from].push(to);
            edges[to].push((from, index));
        }
    }
    let (cycles, mut found) = (cycles(&successors, &reversed(&successors)), BTreeMap::<_, Vec<_>>::new());
    for &block in cfg.order() {
        if let Some(cycle) = cycles[block].filter(|&it| edges[block].iter().any(|edge| cycles[edge.0] != Some(it))) {
            found.entry(cycle).or_default().push(Entry { block, edges: std::mem::take(&mut edges[block]) });
        }
    }
    found
}

/// What dominates one entry dominates all of the cycle, so the new block needs no values but their parameters.
fn add_head(f: &mut Function, entries: &[Entry]) {
    let (head, mut places) = (f.add_block(&[Type::I32]), Vec::new());
    let (mut cases, mut targets) = (f[head].params.clone(), Vec::new());
    for (entry, number) in entries.iter().zip(0..) {
        // The entries share the parameters of each type.
        let mut own: Vec<usize> = Vec::new();
        for ty in f.types(&f[entry.block].params) {
            let free =
                (1..f[head].params.len()).find(|place| f[f[head].params[*place]].ty == ty && !own.contains(place));
            own.push(free.unwrap_or_else(|| {
                f.add_param(head, ty);
                f[head].params.len() - 1
            }));
        }
        targets.push(Edge { to: entry.block, args: own.iter().map(|&place| f[head].params[place]).collect() });
        cases.extend((number > 0).then(|| f.constant(Type::I32, number)));
        places.push(own);
    }
    // Else the driver's optimizer lets each edge pass by the head again.
    let (mut b, align) = (f.at(head), Align::of(Type::I32));
    let next = b.alloca(Type::I32, 1, align);
    b.store(next, cases[0], align, Flags::VOLATILE);
    cases[0] = b.load(Type::I32, next, align, Flags::VOLATILE);
    b.exit(ExitKind::Switch, &cases, targets);
    for ((entry, places), number) in entries.iter().zip(places).zip(0..) {
        for &(from, index) in &entry.edges {
            let mut edge = f.idle_edge(head);
            edge.args[0] = f.constant(Type::I32, number);
            for (&place, &arg) in places.iter().zip(&f[from].exit.edges[index].args) {
                edge.args[place] = arg;
            }
            f[from].exit.edges[index] = edge;
        }
    }
}
