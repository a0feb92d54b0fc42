//! Makes work-items rejoin at a barrier before their way merges with one from another barrier.
//!
//! PoCL copies what follows such a merge once for each edge into it, and then sends every work-item down the
//! edge that the first one takes. All returns count as one merge. Nothing but a barrier survives its optimizer.

use super::Shape;
use crate::ir::cfg::neighbours;
use crate::ir::*;
use crate::report::Report;
use crate::target::Target;
use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

/// No work-item may leave apart from the others. Returns whether it added a barrier.
pub fn apply(f: &mut Function, shape: &Shape, target: &Target, report: &mut Report) -> bool {
    // A sub-group's barrier can stand where the group cannot meet.
    let is_for_sub_group = |block: Block| shape.is_barrier[block.index()] && f[f[block].insts[0]].op.is_for_sub_group();
    if !target.needs_barrier_before_branch() || f.block_ids().any(is_for_sub_group) {
        return false;
    }
    let added = before_returns(f, shape) + before_merges(f, shape);
    report.changed("barriers added where ways merge", added);
    added > 0
}

fn before_returns(f: &mut Function, shape: &Shape) -> usize {
    let first = |exit: &(usize, usize)| shape.cfg.successors[exit.1][0];
    if shape.exits.iter().all(|exit| first(exit) == first(&shape.exits[0])) {
        return 0;
    }
    let mut count = 0;
    for &exit in &shape.exits {
        let tail = shape.tail(&[exit]);
        if tail.iter().any(|&block| f[block].exit.edges.len() > 1) {
            let end = f.add_block(&[]);
            f.at(end).op(Op::LOCAL_BARRIER, Type::Void, &[]);
            f.at(end).ret(&[]);
            super::redirect(f, &[exit], &tail, &end.into());
            count += 1;
        }
    }
    count
}

/// The ways out of the part of a kernel that one barrier dominates.
struct Merge {
    /// The blocks that leave it.
    sources: Vec<usize>,
    /// The first block outside that all ways pass, and the blocks outside that come before that.
    join: Block,
    between: Vec<Block>,
}

fn find_merges(shape: &Shape) -> Vec<Merge> {
    let (cfg, count) = (&shape.cfg, shape.ahead.len());
    // The last barrier that dominates each block, and whether a branch follows it.
    let (mut owners, mut branches) = (vec![0; count], vec![false; count]);
    for &block in &cfg.dominators.order[1..] {
        owners[block] =
            if shape.is_barrier[block] { block } else { cfg.dominators.parent(block).map_or(0, |it| owners[it]) };
        branches[owners[block]] |= cfg.successors[block].len() > 1;
    }
    let leads_out = |owner: usize, to: usize| shape.ahead[to] && !cfg.dominators.dominates(owner, to);
    let mut sources: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for from in (0..count).filter(|&from| owners[from] != 0 && branches[owners[from]]) {
        if neighbours(&cfg.successors, from).any(|to| leads_out(owners[from], to)) {
            sources.entry(owners[from]).or_default().push(from);
        }
    }
    if sources.is_empty() {
        return Vec::new();
    }
    let post = std::cell::LazyCell::new(|| cfg.post_dominators(|_, to| shape.ahead[to]));
    let merge = |(owner, sources): (usize, Vec<usize>)| {
        let mut work: Vec<usize> = sources
            .iter()
            .flat_map(|&from| neighbours(&cfg.successors, from))
            .filter(|&to| leads_out(owner, to))
            .collect();
        // PoCL closes a loop with barriers of its own.
        work.iter().all(|&to| !cfg.dominators.dominates(to, owner)).then_some(())?;
        let join = successors(Some(owner), |&block| post.parent(block))
            .take_while(|&it| it < count)
            .find(|&it| leads_out(owner, it))?;
        let mut between = BTreeSet::new();
        while let Some(block) = work.pop() {
            if block != join && between.insert(Block::new(block)) {
                (shape.ahead[block] && !shape.is_barrier[block] && !cfg.dominators.dominates(block, owner))
                    .then_some(())?;
                work.extend(neighbours(&cfg.successors, block));
            }
        }
        Some(Merge { sources, join: Block::new(join), between: between.into_iter().collect() })
    };
    sources.into_iter().filter_map(merge).collect()
}

fn before_merges(f: &mut Function, shape: &Shape) -> usize {
    let merges = find_merges(shape);
    let copied: Vec<_> = merges.iter().map(|merge| f.copy_blocks(&merge.between)).collect();
    let mut definitions = Vec::new();
    for (Merge { sources, join, between }, (copies, values)) in merges.iter().zip(copied) {
        let meet = f.add_block(&f.types(&f[*join].params));
        let mut b = f.at(meet);
        let params = b.enter(meet);
        b.op(Op::LOCAL_BARRIER, Type::Void, &[]);
        b.jump(*join, &params);
        for block in sources.iter().map(|&it| Block::new(it)).chain(copies.iter().copied()) {
            for Edge { to, .. } in &mut f[block].exit.edges {
                *to = if to == join { meet } else { between.binary_search(to).map_or(*to, |index| copies[index]) };
            }
        }
        definitions.extend(values);
    }
    if !definitions.is_empty() {
        definitions.sort_unstable();
        f.repair_ssa(&definitions, |_, _| false);
    }
    merges.len()
}
