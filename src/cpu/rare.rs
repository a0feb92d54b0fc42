//! Marks the blocks of a region from which on each work-item runs alone: errors, and whatever must keep its order
//! among work-items. A lock that is taken there is also released before the next work-item comes.

use super::Obstacle;
use crate::analysis::affine::{Slope, Test};
use crate::analysis::cfg::Cfg;
use crate::analysis::control::reports_error;
use crate::ir::*;

/// What keeps an instruction from running for several work-items at once.
fn obstacle(inst: &Inst) -> Option<Obstacle> {
    let what = match inst.op {
        _ if inst.flags.contains(Flags::VOLATILE) => "no vectors, because of a volatile access",
        Op::Store(_) => return None,
        Op::Atomic(..) | Op::Fence(..) => "no vectors, because of an atomic operation",
        Op::PRINTF => "no vectors, because of `printf`",
        Op::MemCopy(..) => "no vectors, because of a copy of much memory",
        op if op.has_effect() => "no vectors, because of a call",
        _ => return None,
    };
    Some(Obstacle(what, inst.loc))
}

pub fn keeps_order(inst: &Inst) -> bool {
    obstacle(inst).is_some()
}

/// Marks the ways that only one work-item of a row can take, and those that LLVM has split off for a divisor of -1.
pub fn guess(f: &mut Function) {
    let mut slopes = SecondaryMap::<Value, Option<Slope>>::new();
    for value in f.value_ids().filter(|&it| f[it].op.is_constant()).chain(f.params().iter().copied()) {
        slopes[value] = Some(if value == f.params()[0] { Slope::ONE } else { Slope::ZERO });
    }
    for &value in f[Function::ENTRY].insts.iter().filter(|&&it| f[it].op.is_pure()) {
        let operands: Option<Vec<Slope>> = f[value].args.iter().map(|&arg| slopes[arg]).collect();
        slopes[value] = operands.and_then(|operands| Slope::of(f, &f[value], &operands));
    }
    let seldom_equal = |left: Value, right: Value| match [left, right].map(|it| slopes[it].and_then(Slope::constant)) {
        [Some(0), Some(0)] => f[right].ty == Type::I64 && f.bits(right) == Some(u64::MAX),
        [Some(left), Some(right)] => left != right,
        _ => false,
    };
    let mut edges = Vec::new();
    for block in f.block_ids() {
        let Exit { kind, args, .. } = &f[block].exit;
        let is_seldom = |&index: &usize| match kind {
            ExitKind::Branch => Test::for_edge(f, block, index)
                .iter()
                .any(|test| matches!(test.comparison(f), Some((Cmp::Eq, left, right)) if seldom_equal(left, right))),
            _ => index > 0 && seldom_equal(args[0], args[index]),
        };
        edges.extend((0..f[block].exit.edges.len()).filter(is_seldom).map(|index| (block, index)));
    }
    for (block, index) in edges {
        let way = f.split_edge(block, index);
        f[way].is_rare = true;
    }
}

/// Fails if every work-item would run alone. The loops must be simple.
pub fn mark(f: &mut Function) -> Result<(), Obstacle> {
    let cfg = Cfg::new(f);
    let (loops, mut reasons) = (cfg.loops(), SecondaryMap::<Block, Option<Obstacle>>::new());
    if !loops.are_reducible {
        return Err(Obstacle("no vectors, because a loop has several ways in", Loc::default()));
    }
    for &block in cfg.order().iter().rev() {
        // A work-item cannot leave the others in the middle of a loop, so it leaves before.
        let outermost = loops.around(block).last().map_or(block, |id| loops[id].header);
        if let Some(own) = f[block].insts.iter().find_map(|&it| obstacle(&f[it])) {
            reasons[outermost] = Some(own);
        } else if f[block].is_rare && outermost == block {
            reasons[block].get_or_insert(Obstacle("no vectors, because every way is rare", f[block].exit.loc));
        } else if reasons[block].is_none() && f.successors(block).all(|to| reasons[to].is_some()) {
            reasons[block] = // The reason that is no error says more.
                f.successors(block).min_by_key(|&to| reports_error(f, to)).and_then(|to| reasons[to]);
        }
    }
    for block in f.block_ids() {
        f[block].is_rare = reasons[block].is_some();
    }
    reasons[Function::ENTRY].map_or(Ok(()), Err)
}

/// The blocks that work-items reach without passing a rare one.
pub fn common_blocks(f: &Function) -> EntitySet<Block> {
    walk::reachable([Function::ENTRY], |block| f.successors(block).filter(|&to| !f[to].is_rare))
}

/// Julia copies a struct where it could load and store its fields.
pub fn split_small_copies(f: &mut Function) {
    const MAX_PARTS: u64 = 8;
    f.rewrite(
        |_, inst| matches!(inst.op, Op::MemCopy(..)) && !inst.flags.contains(Flags::VOLATILE),
        |b, copy| {
            let Inst { op: Op::MemCopy(to, from), args, .. } = b.f[copy].clone() else { return Rewrite::Keep };
            let Some(length) = b.f.bits(args[2]) else { return Rewrite::Keep };
            let align = to.min(from).at(length | 8);
            if length > MAX_PARTS * align.bytes() {
                return Rewrite::Keep;
            }
            for offset in (0..length).step_by(align.bytes() as usize) {
                let [target, source] = [args[0], args[1]].map(|pointer| b.offset(pointer, offset));
                let part = b.load(Type::int(8 * align.bytes() as u32), source, align, Flags::NONE);
                b.store(target, part, align, Flags::NONE);
            }
            Rewrite::Remove
        },
    );
}
