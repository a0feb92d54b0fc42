//! The general form: one barrier in one loop. In each round a work-item runs from where it stopped to its next
//! barrier or to its end, and the loop goes on while anyone has not ended.

use super::{Shape, mask_operands};
use crate::ir::stamps::Stamps;
use crate::ir::*;
use smallvec::smallvec;

/// Where a work-item waits. Barriers are numbered from `FIRST`, those of sub-groups before the others.
const ENDED: u64 = 0;
const STARTING: u64 = 1;
const FIRST: u64 = 2;

pub fn apply(module: &mut Module, f: &mut Function, shape: &Shape) {
    let mut sites: Vec<(Block, Value)> =
        f.block_ids().filter(|it| shape.is_barrier[it.index()]).map(|it| (it, f[it].insts[0])).collect();
    sites.sort_by_key(|&(_, operation)| !f[operation].op.is_for_sub_group());
    let sub_group_sites = sites.iter().filter(|site| f[site.1].op.is_for_sub_group()).count() as u64;
    let barrier = Op::strongest_barrier(sites.iter().map(|site| f[site.1].op));
    let start = f.split_block(Function::ENTRY, 0);
    let returns: Vec<Block> = f.return_blocks().collect();
    let (head, meet, end) = (f.add_block(&[Type::I32, Type::BOOL]), f.add_block(&[]), f.add_block(&[]));

    // Intel's CPU runtime miscompiles the loop if it can see through the place of each work-item.
    let (mut b, align) = (f.at(Function::ENTRY), Align::of(Type::I32));
    let slot = b.alloca(Type::I32, 1, align);
    let wait_at = |b: &mut Builder, place: u64| {
        let place = b.constant(Type::I32, place);
        b.store(slot, place, align, Flags::VOLATILE);
    };
    wait_at(&mut b, STARTING);
    let first = [b.constant(Type::I32, 0), b.bool(false)];
    b.jump(head, &first);
    for block in returns {
        b.enter(block);
        wait_at(&mut b, ENDED);
        b.jump(meet, &[]);
    }

    let [round, sub_groups_busy] = b.enter(head)[..] else { unreachable!("the head has two parameters") };
    b.enter(meet);
    let place = b.load(Type::I32, slot, align, Flags::VOLATILE);
    let (running, in_sub_group) = (Stamps::new(module), (sub_group_sites > 0).then(|| Stamps::new(module)));
    let has_not_ended = b.cmp(Cmp::Ne, place, ENDED);
    b.if_then(has_not_ended, |b| {
        running.put(b, round);
        if let Some(stamps) = &in_sub_group {
            let is_there = b.cmp(Cmp::Ult, place, FIRST + sub_group_sites);
            b.if_then(is_there, |b| stamps.put(b, round));
        }
    });
    Stamps::meet(&mut b, barrier);
    let anyone = running.is_set(&mut b, round);
    let busy = in_sub_group.map_or(first[1], |stamps| stamps.is_set(&mut b, round));

    let mut cases: Values = smallvec![place, b.constant(Type::I32, STARTING)];
    let mut resumes: Vec<Edge> = vec![meet.into(), start.into()];
    for ((block, operation), number) in sites.into_iter().zip(FIRST..) {
        let resume = b.f.split_block(block, 1);
        b.f[block].insts.clear();
        wait_at(&mut b.f.at(block), number);
        b.f.at(block).jump(meet, &[]);
        let case = b.constant(Type::I32, number);
        cases.push(case);
        resumes.push(resume.into());
        if let Op::Group(..) = b.f[operation].op {
            // Everyone takes part in each round. The result counts for those who wait there.
            let (is_there, everyones) = (b.cmp(Cmp::Eq, place, case), b.f.add(b.f[operation].clone()));
            mask_operands(&mut b, everyones, is_there);
            b.place(everyones);
            (b.f[operation].op, b.f[operation].args) = (Op::Param, Values::new());
            let result = b.f.add_block(&[]);
            b.f[result].params.push(operation);
            b.f.at(result).jump(resume, &[]);
            *resumes.last_mut().expect("it was just added") = Edge::new(result, &[everyones]);
        }
    }
    let next = b.add(round, 1);
    b.branch(anyone, Edge::new(head, &[next, busy]), end);
    b.f.at(end).ret(&[]);

    // The group's barrier opens in the first round in which no sub-group was still on its way.
    b.enter(head);
    let place = b.load(Type::I32, slot, align, Flags::VOLATILE);
    let ignores_others =
        if sub_group_sites > 0 { b.cmp(Cmp::Ult, place, FIRST + sub_group_sites) } else { b.bool(true) };
    let is_open = b.not(sub_groups_busy);
    let may_go = b.or(ignores_others, is_open);
    cases[0] = b.select(may_go, place, ENDED);
    b.exit(ExitKind::Switch, &cases, resumes);
    f.hoist_allocas();
    f.repair_ssa(&[], |_, _| false);
}
