//! Makes work-items rejoin at a barrier before their way merges with one from another barrier.
//!
//! PoCL copies what follows such a merge once for each edge into it, and then sends every work-item down the
//! edge that the first one takes. All returns count as one merge. Nothing but a barrier survives its optimizer.

use super::Shape;
use crate::ir::cfg::neighbours;
use crate::ir::*;
use std::collections::BTreeMap;

/// No work-item may leave apart from the others. Returns the number of barriers added.
pub fn apply(f: &mut Function, shape: &Shape) -> usize {
    let is_for_group = |block: usize| !f[f.blocks[block].insts[0]].op.is_for_sub_group();
    if !(0..f.blocks.len()).filter(|&block| shape.is_barrier[block]).all(is_for_group) {
        return 0;
    }
    before_returns(f, shape) + before_merges(f, shape)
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

fn before_merges(f: &mut Function, shape: &Shape) -> usize {
    let (cfg, count) = (&shape.cfg, shape.ahead.len());
    // The last barrier that dominates each block, and whether a branch follows it.
    let (mut owners, mut branches) = (vec![0; count], vec![false; count]);
    for &block in &cfg.dominators.order[1..] {
        owners[block] =
            if shape.is_barrier[block] { block } else { cfg.dominators.parent(block).map_or(0, |it| owners[it]) };
        branches[owners[block]] |= cfg.successors[block].len() > 1;
    }
    let mut merges: BTreeMap<(usize, usize), Vec<usize>> = BTreeMap::new();
    for from in (0..count).filter(|&from| owners[from] != 0 && branches[owners[from]]) {
        for to in neighbours(&cfg.successors, from)
            .filter(|&to| shape.ahead[to] && !cfg.dominators.dominates(owners[from], to))
        {
            merges.entry((owners[from], to)).or_default().push(from);
        }
    }
    // PoCL closes a loop with barriers of its own.
    merges.retain(|&(owner, to), _| !cfg.dominators.dominates(to, owner));
    let loops = (!merges.is_empty()).then(|| cfg.loops());
    merges.retain(|&(owner, to), _| {
        loops.as_ref().is_some_and(|it| {
            it.innermost[owner] == if it.innermost[to] == Some(to) { it.outer[to] } else { it.innermost[to] }
        })
    });
    let post = (!merges.is_empty()).then(|| cfg.post_dominators(|_, to| shape.ahead[to]));
    merges.retain(|&(owner, to), _| post.as_ref().is_some_and(|post| post.dominates(to, owner)));
    for (&(_, to), sources) in &merges {
        let to = Block::new(to);
        let meet = f.add_block(&f.types(&f[to].params));
        let mut b = f.at(meet);
        let params = b.enter(meet);
        b.op(Op::LOCAL_BARRIER, Type::Void, &[]);
        b.jump(to, &params);
        for &from in sources {
            f.blocks[from].exit.edges.iter_mut().filter(|edge| edge.to == to).for_each(|edge| edge.to = meet);
        }
    }
    merges.len()
}
