//! Makes a group walk through a strided loop in step, on a CPU that would run each work-item's loop to its end.
//!
//! Only a stride over the whole grid counts: loops within a group's share are often short, and then it is all cost.
//! After a few iterations a work-item pauses at a barrier, so that its neighbours use the cache lines it has
//! fetched. The group goes round until nobody has paused. No work-item's own order of operations changes.

use super::natural_loop::Loop;
use crate::ir::cfg::{self, Cfg};
use crate::ir::stamps::Stamps;
use crate::ir::*;

/// As many cache lines as one set of a first-level cache holds: strides are often powers of two.
const SLICE: u64 = 8;
const FINISHED: u64 = 0;
const MAX_REGIONS: usize = 4;

/// Loops that only some work-items run, or not equally often, and the block where all meet after them.
struct Region {
    loops: Vec<Loop>,
    join: Block,
}

pub fn run(module: &mut Module, f: &mut Function) -> usize {
    f.merge_returns();
    let (mut count, mut done) = (0, Vec::new());
    for _ in 0..MAX_REGIONS {
        f.sort_blocks();
        let Some(region) = find(module, f, &done) else { break };
        count += region.loops.len();
        done.extend(slice(module, f, &region));
    }
    count
}

fn find(module: &Module, f: &Function, done: &[Value]) -> Option<Region> {
    let cfg = Cfg::new(f);
    let streams = |natural: &Loop| {
        let is_stream = |value: Value| {
            let Inst { op, ref args, .. } = f[value];
            matches!(op, Op::Load(_) | Op::Store(_))
                && f[args[0]].ty == Type::Ptr(Space::Global)
                && natural.defines(args[0])
        };
        !f[natural.header].params.iter().any(|param| done.contains(param))
            && natural.insts(f).any(is_stream)
            && natural.strides_over_grid(f)
    };
    let mut loops: Vec<Loop> = Loop::all(f, &cfg).into_iter().filter(streams).collect();
    if loops.is_empty() {
        return None;
    }
    let (post, cycles, nest) = (cfg.post_dominators(|_, _| true), cfg.cycles(), cfg.loops());
    let uniformity = module.uniformity(f, &cfg, &post);
    let join_of = |natural: &Loop| {
        let mut later = std::iter::successors(Some(natural.header.index()), |&block| post.parent(block));
        later.find(|&block| {
            block < f.blocks.len() && !uniformity.divergent[block] && !natural.contains(Block::new(block))
        })
    };
    loops.retain(|it| uniformity.divergent[it.header.index()] && nest.outer[it.header.index()].is_none());
    loops.retain(|it| cycles[it.header.index()] == Some(it.header.index()));
    let join = loops.iter().find_map(join_of)?;
    loops.retain(|natural| join_of(natural) == Some(join));
    let meets = module.reaches(|f| f.has(Op::is_collective));
    let waits = |&value: &Value| {
        f[value].op.is_collective() || matches!(f[value].op, Op::Call(callee) if meets[callee.index()])
    };
    // Everything that leads to the join comes through the new barrier, so it must not be entered again.
    let is_simple = cycles[join].is_none()
        && !(0..join).filter(|&it| uniformity.divergent[it]).any(|it| f.blocks[it].insts.iter().any(waits));
    is_simple.then_some(Region { loops, join: Block::new(join) })
}

/// Returns the counters that it adds to the loops.
fn slice(module: &mut Module, f: &mut Function, Region { loops, join }: &Region) -> Vec<Value> {
    let (zero, one) = (f.constant(Type::I32, 0), f.constant(Type::I32, 1));
    let after = f.split_block(*join, 0);
    let (first_meeting, meeting) = (f.add_block(&[Type::I32]), f.add_block(&[Type::I32]));
    f.at(*join).jump(first_meeting, &[zero]);

    // The first slice runs where the loop stands, so a short loop costs one barrier.
    let (mut counters, mut pauses) = (Vec::new(), Vec::new());
    for (natural, number) in loops.iter().zip(FINISHED + 1..) {
        let types = f.types(&natural.next);
        let back = f[natural.latch].exit.edges.iter().position(|edge| edge.to == natural.header).expect("the way back");
        let (test, pause) = (f.split_edge(natural.latch, back), f.add_block(&types));
        let edges = f.blocks.iter_mut().flat_map(|block| &mut block.exit.edges);
        edges.filter(|edge| edge.to == natural.header).for_each(|edge| edge.args.push(zero));
        let counter = f.add_param(natural.header, Type::I32);
        let mut again = f[test].exit.edges.remove(0);
        let mut b = f.at(test);
        let count = b.add(counter, one);
        let paused = Edge::new(pause, &again.args[..types.len()]);
        again.args[types.len()] = count;
        let goes_on = b.cmp(Cmp::Ne, count, SLICE);
        b.branch(goes_on, again, paused);
        let place = f.constant(Type::I32, number);
        f.at(pause).jump(first_meeting, &[place]);
        counters.push(counter);
        pauses.push((place, pause));
    }

    let onward = |block: usize| f.successors(Block::new(block)).filter(|&to| to != first_meeting).map(Block::index);
    let originals: Vec<Block> = cfg::postorder(f.blocks.len(), loops.iter().map(|it| it.header.index()), onward)
        .into_iter()
        .map(Block::new)
        .collect();
    let (blocks, copies) = f.copy_blocks(&originals);
    for &block in &blocks {
        f[block].exit.edges.iter_mut().filter(|edge| edge.to == first_meeting).for_each(|edge| edge.to = meeting);
    }
    let (head, stamps) = (f.add_block(&[Type::I32, Type::I32]), Stamps::new(module));
    let [place, round] = f[head].params[..] else { unreachable!("the head has two parameters") };
    let (mut cases, mut resumes) = (vec![place], vec![Edge::new(meeting, &[zero])]);
    for (natural, (case, pause)) in loops.iter().zip(pauses) {
        let header = blocks[originals.iter().position(|&it| it == natural.header).expect("the header was copied")];
        cases.push(case);
        resumes.push(Edge::new(header, &[&f[pause].params[..], &[zero]].concat()));
    }
    f.at(head).exit(ExitKind::Switch, &cases, resumes);
    for (block, round) in [(first_meeting, zero), (meeting, round)] {
        let mut b = f.at(block);
        let place = b.enter(block)[0];
        let has_paused = b.cmp(Cmp::Ne, place, FINISHED);
        b.if_then(has_paused, |b| stamps.put(b, round));
        Stamps::meet(&mut b, Op::LOCAL_BARRIER);
        let (anyone, next) = (stamps.is_set(&mut b, round), b.add(round, 1));
        b.branch(anyone, Edge::new(head, &[place, next]), after);
    }
    let mut pairs: Vec<(Value, Value)> = copies.iter().map(|(&original, &copy)| (original, copy)).collect();
    pairs.sort_unstable();
    f.repair_ssa(&pairs, |_, _| false);
    f.remove_dead_code();
    counters.iter().flat_map(|counter| [*counter, copies[counter]]).collect()
}
