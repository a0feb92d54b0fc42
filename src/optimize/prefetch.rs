//! Unrolls a loop with the loads of all copies first, so that a GPU has them in flight together.
//!
//! The unrolled loop runs only iterations that are known to complete, and the original loop runs the rest.

use super::expression::{Copies, follows_from, rebuild};
use super::natural_loop::Loop;
use crate::ir::cfg::{Cfg, neighbours};
use crate::ir::*;

const COPIES: usize = 8;
/// For a loop that divides. More copies take so many registers that fewer work-items fit on the GPU.
const FEW_COPIES: usize = 4;
const MAX_INSTRUCTIONS: usize = 120;
const MAX_LOADS: usize = 4;

struct Plan {
    /// The positions of the header's parameters that follow from each other alone.
    counters: Vec<usize>,
    /// Each block that can leave the loop or skip a load, and which of its edges does not.
    tests: Vec<(Block, usize)>,
    loads: Vec<Value>,
}

pub fn run(module: &Module, f: &mut Function) -> usize {
    let mut count = 0;
    skip_empty_blocks(f);
    let cfg = Cfg::new(f);
    select_integers(f, &cfg);
    for natural in Loop::all(f, &cfg) {
        if let Some(plan) = plan(module, f, &cfg, &natural) {
            unroll(f, &cfg, &natural, &plan);
            count += 1;
        }
    }
    count
}

/// Error exits leave them behind, and they would hide an `if` with no `else`.
fn skip_empty_blocks(f: &mut Function) {
    for block in f.block_ids().rev() {
        for index in 0..f[block].exit.edges.len() {
            let next = &f[f[block].exit.edges[index].to];
            if next.params.is_empty() && next.insts.is_empty() && next.exit.kind == ExitKind::Jump {
                f[block].exit.edges[index] = next.exit.edges[0].clone();
            }
        }
    }
    f.sort_blocks();
}

/// If `block` ends in an `if` of one block with no `else`: the edge into that.
fn detour(f: &Function, cfg: &Cfg, block: Block) -> Option<usize> {
    let Exit { kind, ref edges, .. } = f[block].exit;
    let entries = |block: Block| neighbours(&cfg.predecessors, block.index()).count();
    (0..2).filter(|_| kind == ExitKind::Branch).find(|&side| {
        let (then, join) = (edges[side].to, edges[1 - side].to);
        f.successors(then).eq([join]) && f[then].params.is_empty() && entries(then) == 1 && entries(join) == 2
    })
}

/// A count that an `if` only chooses becomes a select, so that it can be foreseen.
fn select_integers(f: &mut Function, cfg: &Cfg) {
    for block in f.block_ids() {
        let Some(side) = detour(f, cfg, block) else { continue };
        let Exit { args, edges, .. } = f[block].exit.clone();
        let (then, skipping) = (edges[side].to, &edges[1 - side]);
        for (index, param) in f[skipping.to].params.clone().into_iter().enumerate() {
            let mut choices = [f[then].exit.edges[0].args[index], skipping.args[index]];
            if matches!(f[param].ty, Type::I32 | Type::I64) && !f[then].insts.contains(&choices[0]) {
                choices.rotate_left(side);
                let chosen = f.at(block).select(args[0], choices[0], choices[1]);
                f.replace(param, chosen);
            }
        }
    }
    f.apply_replacements();
}

fn plan(module: &Module, f: &Function, cfg: &Cfg, natural: &Loop) -> Option<Plan> {
    let may_write = |value: Value| match f[value].op {
        Op::Call(callee) => !module[callee].is_helper,
        Op::Store(_) => f[f[value].args[0]].ty != Type::Ptr(Space::Private),
        op => op.has_effect() || op.is_collective() || f[value].flags.has(Flags::VOLATILE),
    };
    (natural.insts(f).count() <= MAX_INSTRUCTIONS && !natural.has_inner_loop(f) && !natural.insts(f).any(may_write))
        .then_some(())?;
    let params = &f[natural.header].params;
    let mut counters: Vec<usize> = (0..params.len()).collect();
    let is_known = |counters: &[usize], value| {
        follows_from(f, value, |it| !natural.defines(it) || counters.iter().any(|&index| params[index] == it))
    };
    while let Some(position) = counters.iter().position(|&index| !is_known(&counters, natural.next[index])) {
        counters.remove(position);
    }
    let test = |block: Block| {
        let Exit { kind, ref args, ref edges, .. } = f[block].exit;
        let foreseeable = kind == ExitKind::Branch && natural.always_runs(cfg, block) && is_known(&counters, args[0]);
        foreseeable.then(|| (block, usize::from(!natural.contains(edges[0].to))))
    };
    let mut tests: Vec<_> = natural.exits(f).map(test).collect::<Option<_>>()?;
    let is_foreseeable = |&value: &Value| {
        let Inst { op, ref args, .. } = f[value];
        matches!(op, Op::Load(_))
            && f[args[0]].ty == Type::Ptr(Space::Global)
            && natural.defines(args[0])
            && is_known(&counters, args[0])
    };
    let loads_of = |block: Block| f[block].insts.iter().copied().filter(is_foreseeable);
    let certain = || natural.body.iter().copied().filter(|&block| natural.always_runs(cfg, block));
    let mut loads: Vec<Value> = certain().flat_map(loads_of).collect();
    if loads.is_empty() {
        // Bet that a foreseeable `if` is taken. Once it is not, the original loop takes over.
        let (block, side) = certain().find_map(|block| {
            let (side, exit) = (detour(f, cfg, block)?, &f[block].exit);
            loads.extend(loads_of(exit.edges[side].to).filter(|_| is_known(&counters, exit.args[0])));
            (!loads.is_empty()).then_some((block, side))
        })?;
        tests.push((block, side));
    }
    ((1..=MAX_LOADS).contains(&loads.len()) && !tests.is_empty() && natural.is_strided(f)).then_some(Plan {
        counters,
        tests,
        loads,
    })
}

fn unroll(f: &mut Function, cfg: &Cfg, natural: &Loop, plan: &Plan) {
    let count = if natural.insts(f).any(|value| f[value].op == Op::FDiv) { FEW_COPIES } else { COPIES };
    let (head, params) = (natural.intercept(f, cfg), f[natural.header].params.clone());
    let (mut b, stays) = (f.at(head), |value| !natural.defines(value));
    let first = b.enter(head);
    let mut iterations: Vec<Copies> = vec![plan.counters.iter().map(|&index| (params[index], first[index])).collect()];
    for index in 1..count {
        let previous = &mut iterations[index - 1];
        let next =
            plan.counters.iter().map(|&it| (params[it], rebuild(&mut b, natural.next[it], previous, &stays))).collect();
        iterations.push(next);
    }
    // The last iteration is the likeliest to fail, so a short loop pays for one test.
    let (earlier, last) = iterations.split_at_mut(count - 1);
    for group in [last, earlier] {
        let mut completes = b.bool(true);
        for copies in group {
            for &(block, staying) in &plan.tests {
                let condition = b.f[block].exit.args[0];
                let condition = rebuild(&mut b, condition, copies, &stays);
                let goes_on = b.xor(condition, staying as u64);
                completes = b.and(completes, goes_on);
            }
        }
        let next = b.f.add_block(&[]);
        b.branch(completes, next, Edge::new(natural.header, &first));
        b.enter(next);
    }
    // Drivers move a load down to its use to save registers. Volatile loads keep their order, so with the first
    // one last, all are under way before any is needed. They skip the cache that neighbouring loads would share.
    let flags = if plan.loads.len() == 1 { Flags::VOLATILE } else { Flags::NONE };
    let mut load_all = |copies: &mut Copies| -> Values {
        let load = |&load: &Value| {
            let Inst { op, ty, args, .. } = b.f[load].clone();
            let address = rebuild(&mut b, args[0], copies, &stays);
            b.flagged(op, ty, &[address], flags)
        };
        plan.loads.iter().map(load).collect()
    };
    let loaded: Vec<Values> = iterations.iter_mut().rev().map(&mut load_all).collect();
    let mut state = first;
    for values in loaded.into_iter().rev() {
        let (blocks, copies) = b.f.copy_blocks(&natural.body);
        let copy_of = |block: Block| blocks[natural.body.binary_search(&block).expect("a block of the loop")];
        b.jump(blocks[0], &state);
        plan.loads.iter().zip(values).for_each(|(load, value)| b.f.replace(copies[load], value));
        for &(block, staying) in &plan.tests {
            let exit = &mut b.f[copy_of(block)].exit;
            *exit = Exit::jump(exit.edges.remove(staying));
        }
        let after = b.f.add_block(&b.f.types(&params));
        b.f[copy_of(natural.latch)]
            .exit
            .edges
            .iter_mut()
            .filter(|edge| edge.to == blocks[0])
            .for_each(|edge| edge.to = after);
        state = b.enter(after);
    }
    b.jump(head, &state);
    f.apply_replacements();
}
