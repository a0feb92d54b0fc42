//! Finds out what a tree does in a group of known size, by trying each round for each work-item.

use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::analysis::memory::reads_argument;
use crate::analysis::range::value_given;
use crate::ir::*;
use crate::target::WARP;
use rustc_hash::FxHashSet;
use std::ops::Range;

const MAX_ROUNDS: usize = 12;
/// How many blocks are followed from a barrier in search of the next.
const MAX_STEPS: usize = 64;

/// A simple loop, in a group of `size` by 1 by 1.
pub struct Trial<'a> {
    pub cfg: &'a Cfg<'a>,
    pub id: Loop,
    /// Of the tree's width among the header's parameters.
    pub position: usize,
    pub size: u64,
}

impl Trial<'_> {
    /// The width in each round, if the loop surely ends after a few.
    pub fn widths(&self) -> Option<Vec<u64>> {
        let (cfg, data) = (self.cfg, &self.cfg.loops()[self.id]);
        let input = |from: Block| cfg.inputs(data.header, self.position).find(|it| it.0 == from).map(|it| it.1);
        let (first, next) = (input(data.preheader?)?, input(data.latches[0])?);
        let mut widths = vec![self.value(first, None, None)?];
        while widths.len() <= MAX_ROUNDS {
            let width = widths.last().copied();
            let stays = |from: Block, way: usize| cfg.loops().contains(self.id, cfg.f[from].exit.edges[way].to);
            let leaves = |from: Block| self.ways(from, width, None).all(|way| !stays(from, way));
            if cfg.exits(self.id).iter().any(|&(from, _)| cfg.always_runs(self.id, from) && leaves(from)) {
                return Some(widths);
            }
            widths.push(self.value(next, width, None)?);
        }
        None
    }

    /// Each branch in the loop that all of `items` take the same way in a round, with the index of that edge.
    pub fn decided(&self, width: u64, items: Range<u64>) -> Vec<(Block, usize)> {
        let (f, body) = (self.cfg.f, self.cfg.body(self.id));
        let mut taken = FxHashSet::default();
        for item in items {
            let ways = |block: Block| self.ways(block, Some(width), Some(item));
            let onward = |block: Block| {
                let successors = ways(block).map(move |way| f[block].exit.edges[way].to);
                successors.filter(|&to| self.cfg.loops().contains(self.id, to))
            };
            for block in walk::reachable([body[0]], onward).iter() {
                taken.extend(ways(block).map(|way| (block, way)));
            }
        }
        let branches = body.into_iter().filter(|&block| f[block].exit.kind == ExitKind::Branch);
        let only_way = |block: Block| match [0, 1].map(|way| taken.contains(&(block, way))) {
            [true, false] => Some((block, 0)),
            [false, true] => Some((block, 1)),
            _ => None,
        };
        branches.filter_map(only_way).collect()
    }

    /// How many of the last rounds have a barrier with only the first warp at work, both before and after it.
    pub fn rounds_of_one_warp(&self, widths: &[u64]) -> usize {
        let Some(barrier) = self.only_barrier() else { return 0 };
        let others_rest = |&&width: &&u64| (WARP..self.size).all(|item| self.rests(barrier, width, item));
        widths.iter().rev().take_while(others_rest).count().saturating_sub(1)
    }

    /// The barrier that each round meets, if the loop has no other collective.
    fn only_barrier(&self) -> Option<Value> {
        let (cfg, f) = (self.cfg, self.cfg.f);
        let insts = cfg.body(self.id).into_iter().flat_map(|block| &f[block].insts);
        let [only] = insts.copied().filter(|&it| f[it].op.is_collective()).collect::<Vec<_>>()[..] else { return None };
        (is_group_barrier(f[only].op) && cfg.always_runs(self.id, cfg.home(only))).then_some(only)
    }

    /// Whether a work-item surely touches no memory between the barrier of a round and whichever comes next.
    fn rests(&self, barrier: Value, width: u64, item: u64) -> bool {
        let (f, home, header) = (self.cfg.f, self.cfg.home(barrier), self.cfg.loops()[self.id].header);
        let after_barrier = f[home].insts.iter().take_while(|&&it| it != barrier).count() + 1;
        let mut work = vec![(home, after_barrier, Some(width))];
        for _ in 0..MAX_STEPS {
            let Some((block, start, width)) = work.pop() else { return true };
            let mut insts = f[block].insts[start..].iter().map(|&it| &f[it]);
            match insts.find(|inst| !inst.op.is_pure() && !reads_argument(f, inst)) {
                Some(inst) if is_group_barrier(inst.op) => continue,
                Some(_) => return false,
                // A caller may go on to anything.
                None if f[block].exit.edges.is_empty() && f.kernel.is_none() => return false,
                None => {}
            }
            for edge in &f[block].exit.edges[self.ways(block, width, Some(item))] {
                let next = if edge.to == header { self.value(edge.args[self.position], width, None) } else { width };
                work.push((edge.to, 0, next));
            }
        }
        false
    }

    /// The indices of the edges that may be taken.
    fn ways(&self, block: Block, width: Option<u64>, item: Option<u64>) -> Range<usize> {
        let Exit { kind, args, edges, .. } = &self.cfg.f[block].exit;
        match (*kind == ExitKind::Branch).then(|| self.value(args[0], width, item)).flatten() {
            Some(0) => 1..2,
            Some(_) => 0..1,
            None => 0..edges.len(),
        }
    }

    fn value(&self, value: Value, width: Option<u64>, item: Option<u64>) -> Option<u64> {
        let f = self.cfg.f;
        let counter = f[self.cfg.loops()[self.id].header].params[self.position];
        value_given(f, value, &|it| match f[it].op {
            Op::BuiltIn(BuiltIn::LocalInvocationId, 0) => item,
            Op::BuiltIn(BuiltIn::WorkgroupSize, 0) => Some(self.size),
            _ => width.filter(|_| it == counter),
        })
    }
}

fn is_group_barrier(op: Op) -> bool {
    matches!(op, Op::Barrier(Scope::Workgroup, ..))
}
