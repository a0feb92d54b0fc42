//! The cheap form: a work-item that has left follows the group's control flow, with a flag that skips its work.

use super::plan::{Plan, Rejoin};
use crate::analysis::cfg;
use crate::ir::*;
use crate::transform::rounds::Vote;
use crate::transform::stamps::Stamps;

pub fn apply(module: &mut Module, f: &mut Function, plan: &Plan) {
    let (alive, round) = (f.new_param(Type::BOOL), f.new_param(Type::I32));
    let end = f.add_block(&[]);
    f.at(end).ret(&[]);
    let mut copies: Vec<(Value, Value)> = plan.rejoins.iter().map(|it| (alive, rejoin(f, it))).collect();
    let homes = cfg::homes(f);
    let have_left = walk::set_of(copies.iter().map(|copy| homes[copy.1]));
    for block in plan.followed.iter() {
        if plan.ahead.contains(block) {
            guard(f, plan, block, alive);
        } else {
            let edge = f[block].exit.edges.remove(0);
            f.at(block).branch(alive, edge, end);
        }
    }
    if !plan.watched.is_empty() {
        let stamps = [Stamps::new(module)];
        for block in plan.watched.iter() {
            copies.push((round, watch(f, block, &stamps, [alive, round], end)));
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
    let is_own = |value: Value| value < alive && !plan.shared.contains(value);
    f.repair_ssa_unless(&copies, |value, block| have_left.contains(block) && is_own(value));
}

/// Lets exits run a copy of their code and go to where the others will be. Returns the flag's new value.
fn rejoin(f: &mut Function, Rejoin { anchor, exits, tail }: &Rejoin) -> Value {
    let (left, no) = (f.add_block(&[Type::BOOL]), f.constant(Type::BOOL, 0));
    f[left].exit = Exit::jump(f.idle_edge(*anchor));
    let copied = f.copy_blocks(tail);
    for &(from, to) in exits {
        f.redirect(from, to, copied.blocks[&to]);
    }
    for &block in copied.blocks.values() {
        if f[block].exit.kind == ExitKind::Return {
            f.at(block).jump(left, &[no]);
        }
    }
    f[left].params[0]
}

/// Splits a followed block into what all compute and what the flag guards.
fn guard(f: &mut Function, plan: &Plan, block: Block, alive: Value) {
    let (insts, mut exit) = (std::mem::take(&mut f[block].insts), std::mem::take(&mut f[block].exit));
    let is_shared = |&value: &Value| plan.barriers.contains(block) || plan.shared.contains(value);
    let (shared, own): (Vec<Value>, Vec<Value>) = insts.into_iter().partition(is_shared);
    let mut b = f.at(block);
    for value in shared {
        b.mask_operands(value, alive);
        // A work-item that has left may have skipped the check that kept an instruction defined.
        let mut inst = b.f[value].clone();
        b.make_safe(&mut inst);
        b.f[value] = inst;
        b.place(value);
    }
    if plan.decides.contains(block) {
        if !own.is_empty() {
            b.if_then(alive, |b| b.f[b.block].insts = own);
        }
        if plan.meets.contains(block) {
            b.op(Op::LOCAL_BARRIER, Type::Void, &[]);
        }
        for edge in
            exit.edges.iter_mut().filter(|edge| plan.ahead.contains(edge.to) && !plan.followed.contains(edge.to))
        {
            let (gate, skip) = (b.f.add_block(&[]), b.f.idle_edge(plan.anchor(edge.to)));
            b.f.at(gate).branch(alive, std::mem::replace(edge, gate.into()), skip);
        }
    } else {
        let (work, skip) = (b.f.add_block(&[]), b.f.idle_edge(plan.anchor_after(block)));
        b.branch(alive, work, skip);
        b.enter(work);
        b.f[work].insts = own;
    }
    b.f[b.block].exit = exit;
}

/// Ends the kernel at the start of a block if nobody is left. Returns the next round's number.
fn watch(f: &mut Function, block: Block, stamps: &[Stamps], [alive, round]: [Value; 2], end: Block) -> Value {
    let mut barrier = Op::LOCAL_BARRIER;
    if let Some(&first) = f[block].insts.first()
        && matches!(f[first].op, Op::Barrier(Scope::Workgroup, ..))
    {
        barrier = f[first].op;
        f[block].insts.remove(0);
    }
    let rest = f.split_block(block, 0);
    let mut b = f.at(block);
    let anyone = Stamps::vote(stamps, &mut b, Vote { questions: &[alive], round, barrier })[0];
    let count = b.f.add_block(&[Type::I32]);
    let next = b.add(round, 1);
    b.branch(anyone, Edge::new(count, &[next]), end);
    b.f.at(count).jump(rest, &[]);
    f[count].params[0]
}
