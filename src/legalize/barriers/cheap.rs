//! The cheap form: a work-item that has left follows the group's control flow, with a flag that skips its work.

use super::plan::Plan;
use super::short_loops::is_short;
use super::{Shape, mask_operands};
use crate::ir::stamps::Stamps;
use crate::ir::*;
use crate::target::Target;
use std::collections::BTreeMap;

pub fn apply(module: &mut Module, f: &mut Function, shape: &Shape, plan: &Plan, target: &Target) {
    let watched = loops_to_watch(f, shape, plan);
    let (alive, round) = (f.new_param(Type::BOOL), f.new_param(Type::I32));
    let end = f.add_block(&[]);
    f.at(end).ret(&[]);
    let mut copies = rejoin_after_exits(f, shape, plan, alive);
    for block in (0..plan.followed.len()).filter(|&block| plan.followed[block]) {
        if !shape.ahead[block] {
            let edge = f.blocks[block].exit.edges.remove(0);
            f.at(Block::new(block)).branch(alive, edge, end);
            continue;
        }
        guard(f, shape, plan, block, alive, target.needs_barrier_before_branch());
    }
    if !watched.is_empty() {
        let stamps = Stamps::new(module);
        for block in watched.into_iter().map(Block::new) {
            copies.push((round, watch(f, block, shape.is_barrier[block.index()], &stamps, [alive, round], end)));
        }
    }
    // The flag and the count are first defined in a block of their own, before anything else.
    let body = f.split_block(Function::ENTRY, 0);
    let start = f.add_block(&[]);
    f[start].params.extend([alive, round]);
    f.at(start).jump(body, &[]);
    let first = [f.constant(Type::BOOL, 1), f.constant(Type::I32, 0)];
    f.at(Function::ENTRY).jump(start, &first);
    f.hoist_allocas();
    // Only what is shared needs to be right on the ways that skip work.
    let mut skips = Vec::new();
    for block in f.block_ids().filter(|&block| f[block].exit.args.first() == Some(&alive)).collect::<Vec<_>>() {
        skips.push(f.split_edge(block, 1));
    }
    let homes = f.homes();
    skips.extend(copies.iter().filter(|copy| copy.0 == alive).map(|copy| homes[copy.1.index()]));
    skips.sort_unstable();
    let is_shared = |value: Value| value == alive || value == round || plan.shared.get(value.index()) == Some(&true);
    f.repair_ssa(&copies, |value, block| !is_shared(value) && skips.binary_search(&block).is_ok());
}

/// An edge for work-items that have left. Nothing reads the parameters that they pass.
fn edge_to(f: &mut Function, anchor: usize) -> Edge {
    let to = Block::new(anchor);
    Edge { to, args: f.types(&f[to].params).into_iter().map(|ty| f.constant(ty, 0)).collect() }
}

/// Lets each exit run a copy of its code, clear the flag, and go to where the others will be.
fn rejoin_after_exits(f: &mut Function, shape: &Shape, plan: &Plan, alive: Value) -> Vec<(Value, Value)> {
    let mut by_anchor: BTreeMap<usize, Vec<(usize, usize)>> = BTreeMap::new();
    for &(from, to) in shape.exits.iter().filter(|exit| !plan.followed[exit.1]) {
        by_anchor.entry(plan.anchor_after(from)).or_default().push((from, to));
    }
    let mut flags = Vec::new();
    for (anchor, exits) in by_anchor {
        let (left, no) = (f.add_block(&[Type::BOOL]), f.constant(Type::BOOL, 0));
        flags.push((alive, f[left].params[0]));
        f[left].exit = Exit::jump(edge_to(f, anchor));
        redirect(f, &exits, &shape.tail(&exits), &Edge::new(left, &[no]));
    }
    flags
}

/// Lets `exits` lead to a copy of their `tail`, which takes the edge `then` in place of returning.
fn redirect(f: &mut Function, exits: &[(usize, usize)], tail: &[Block], then: &Edge) {
    let (copied, _) = f.copy_blocks(tail);
    for (&(from, to), &copy) in exits.iter().zip(&copied) {
        f.blocks[from].exit.edges.iter_mut().filter(|edge| edge.to.index() == to).for_each(|edge| edge.to = copy);
    }
    for block in copied {
        if f[block].exit.kind == ExitKind::Return {
            f[block].exit = Exit::jump(then.clone());
        }
    }
}

/// Splits a followed block into what all compute and what the flag guards.
fn guard(f: &mut Function, shape: &Shape, plan: &Plan, index: usize, alive: Value, meets_to_branch: bool) {
    let block = Block::new(index);
    let (insts, mut exit) = (std::mem::take(&mut f[block].insts), std::mem::take(&mut f[block].exit));
    let is_shared = |&value: &Value| shape.is_barrier[index] || plan.shared[value.index()];
    let (shared, own): (Vec<Value>, Vec<Value>) = insts.into_iter().partition(is_shared);
    let mut b = f.at(block);
    for value in shared {
        mask_operands(&mut b, value, alive);
        make_safe(&mut b, value);
        b.place(value);
    }
    if plan.decides[index] {
        if !own.is_empty() {
            b.if_then(alive, |b| b.f[b.block].insts = own);
        }
        // Else the driver's optimizer makes one branch for those that have left and one for the others.
        if meets_to_branch
            && plan.after_exit[index]
            && exit.args.first().is_some_and(|&it| !b.f.follows_from_group_size(it))
        {
            b.op(Op::LOCAL_BARRIER, Type::Void, &[]);
        }
        for edge in exit.edges.iter_mut().filter(|edge| plan.followed.get(edge.to.index()) == Some(&false)) {
            let (gate, skip) = (b.f.add_block(&[]), edge_to(b.f, plan.anchor(edge.to.index())));
            b.f.at(gate).branch(alive, std::mem::replace(edge, gate.into()), skip);
        }
    } else {
        let (work, skip) = (b.f.add_block(&[]), edge_to(b.f, plan.anchor_after(index)));
        b.branch(alive, work, skip);
        b.enter(work);
        b.f[work].insts = own;
    }
    b.f[b.block].exit = exit;
}

/// A work-item that has left may have skipped the check that kept an instruction defined.
fn make_safe(b: &mut Builder, value: Value) {
    let Inst { op, ty, flags, args, .. } = b.f[value].clone();
    b.f[value].flags = flags.only(Flags::FAST);
    if op.is_division() && b.f.bits(args[1]).is_none_or(|divisor| divisor == 0 || divisor == ty.mask()) {
        let mut faults = b.cmp(Cmp::Eq, args[1], 0);
        if matches!(op, Op::SDiv | Op::SRem) {
            let (is_lowest, negates) = (b.cmp(Cmp::Eq, args[0], ty.sign_bit()), b.cmp(Cmp::Eq, args[1], u64::MAX));
            let overflows = b.and(is_lowest, negates);
            faults = b.or(faults, overflows);
        }
        let one = b.constant(ty, 1);
        b.f[value].args[1] = b.select(faults, one, args[1]);
    }
}

/// A block in each loop that could go on for long after the last work-item has left, a barrier if possible.
fn loops_to_watch(f: &Function, shape: &Shape, plan: &Plan) -> Vec<usize> {
    let dominators = &shape.cfg.dominators;
    let place = |(latch, header): (usize, usize)| {
        let always_passed = std::iter::successors(Some(latch), |&it| dominators.parent(it));
        let in_loop = always_passed.take_while(|&it| dominators.dominates(header, it));
        in_loop.filter(|&it| shape.is_barrier[it] && is_group_barrier(f, Block::new(it))).last().unwrap_or(header)
    };
    let long = plan
        .back_edges(shape)
        .into_iter()
        .filter(|&(latch, header)| !is_short(f, &shape.cfg, &plan.decides, header, latch));
    let mut watched: Vec<usize> = long.map(place).collect();
    watched.sort_unstable();
    watched.dedup();
    watched
}

fn is_group_barrier(f: &Function, block: Block) -> bool {
    f[block].insts.first().is_some_and(|&first| matches!(f[first].op, Op::Barrier(Scope::Workgroup, ..)))
}

/// Ends the kernel at the start of a block if nobody is left. Returns the next round's number.
fn watch(
    f: &mut Function,
    block: Block,
    is_barrier: bool,
    stamps: &Stamps,
    [alive, round]: [Value; 2],
    end: Block,
) -> Value {
    let mut barrier = Op::LOCAL_BARRIER;
    if is_barrier && is_group_barrier(f, block) {
        let first = f[block].insts.remove(0);
        barrier = f[first].op;
    }
    let rest = f.split_block(block, 0);
    let mut b = f.at(block);
    b.if_then(alive, |b| stamps.put(b, round));
    Stamps::meet(&mut b, barrier);
    let anyone = stamps.is_set(&mut b, round);
    let count = b.f.add_block(&[Type::I32]);
    let next = b.add(round, 1);
    b.branch(anyone, Edge::new(count, &[next]), end);
    b.f.at(count).jump(rest, &[]);
    f[count].params[0]
}
