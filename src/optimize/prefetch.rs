//! Unrolls a loop with the loads of all copies first, so that a GPU has them in flight together.
//!
//!     while i <= n {                  while i + 7s <= n { x0 = a[i]; ...; x7 = a[i + 7s]; use(x0); ...; use(x7); i += 8s }
//!         use(a[i]); i += s      →    while i <= n { use(a[i]); i += s }
//!     }
//!
//! The unrolled loop runs only iterations that are known to complete, and the original loop runs the rest.

use crate::analysis::affine::Counter;
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::ir::*;
use crate::transform::speculate::{Copies, follows_from, rebuild};

const COPIES: usize = 8;
/// For a loop that divides. More copies take so many registers that fewer work-items fit on the GPU.
const FEW_COPIES: usize = 4;
const MAX_INSTRUCTIONS: usize = 120;
const MAX_LOADS: usize = 4;

struct Plan {
    preheader: Block,
    /// The header is first.
    body: Vec<Block>,
    latch: Block,
    /// What the latch passes to the header.
    next: Values,
    /// The positions of the header's parameters that follow from each other alone.
    counters: Vec<usize>,
    /// Each block that can leave the loop or skip a load, and which of its edges does not.
    tests: Vec<(Block, usize)>,
    loads: Vec<Value>,
}

/// The loops with one of the `slow_counters` stay as they are.
pub fn run(module: &Module, f: &mut Function, slow_counters: &[Value]) -> usize {
    f.simplify_loops();
    let cfg = Cfg::new(f);
    let is_slow = |id: Loop| f[cfg.loops()[id].header].params.iter().any(|param| slow_counters.contains(param));
    let plans: Vec<Plan> =
        cfg.loops().all().filter(|&id| !is_slow(id)).filter_map(|id| plan(module, &cfg, id)).collect();
    for plan in &plans {
        unroll(f, plan);
    }
    plans.len()
}

pub fn applies(module: &Module, cfg: &Cfg, id: Loop) -> bool {
    plan(module, cfg, id).is_some()
}

/// If `block` ends in an `if` of one block with no `else`: the edge into that.
fn detour(f: &Function, cfg: &Cfg, block: Block) -> Option<usize> {
    let Exit { kind, ref edges, .. } = f[block].exit;
    let entries = |block: Block| cfg.predecessors[block].len();
    (0..2).filter(|_| kind == ExitKind::Branch).find(|&side| {
        let (then, join) = (edges[side].to, edges[1 - side].to);
        f.successors(then).eq([join]) && f[then].params.is_empty() && entries(then) == 1 && entries(join) == 2
    })
}

fn plan(module: &Module, cfg: &Cfg, id: Loop) -> Option<Plan> {
    let (f, data, body) = (cfg.f, &cfg.loops()[id], cfg.body(id));
    let may_write = |value: Value| match f[value].op {
        Op::Call(callee) => !module[callee].is_helper,
        Op::Store(_) => f[f[value].args[0]].ty != Type::Ptr(Space::Private),
        op => op.has_effect() || op.is_collective() || f[value].flags.contains(Flags::VOLATILE),
    };
    let insts = || body.iter().flat_map(|&block| &f[block].insts).copied();
    if insts().count() > MAX_INSTRUCTIONS || data.has_children || insts().any(may_write) {
        return None;
    }
    let latch = data.latches[0];
    let next = f[latch].exit.edges.iter().find(|edge| edge.to == data.header)?.args.clone();
    let params = &f[data.header].params;
    let mut counters: Vec<usize> = (0..params.len()).collect();
    let is_known = |counters: &[usize], value| {
        follows_from(f, value, |it| !cfg.is_defined_in(id, it) || counters.iter().any(|&index| params[index] == it))
    };
    while let Some(position) = counters.iter().position(|&index| !is_known(&counters, next[index])) {
        counters.remove(position);
    }
    let test = |block: Block| {
        let Exit { kind, ref args, ref edges, .. } = f[block].exit;
        let foreseeable = kind == ExitKind::Branch && cfg.always_runs(id, block) && is_known(&counters, args[0]);
        foreseeable.then(|| (block, usize::from(!cfg.loops().contains(id, edges[0].to))))
    };
    let mut tests: Vec<_> = cfg.exits(id).into_iter().map(|exit| test(exit.0)).collect::<Option<_>>()?;
    let is_foreseeable = |&value: &Value| {
        let Inst { op, ref args, .. } = f[value];
        matches!(op, Op::Load(_))
            && f[args[0]].ty == Type::Ptr(Space::Global)
            && cfg.is_defined_in(id, args[0])
            && is_known(&counters, args[0])
    };
    let loads_of = |block: Block| f[block].insts.iter().copied().filter(is_foreseeable);
    let certain = || body.iter().copied().filter(|&block| cfg.always_runs(id, block));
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
    let is_strided = Counter::all(cfg, id).iter().any(|counter| counter.steps_by_launch(f));
    let preheader =
        data.preheader.filter(|_| (1..=MAX_LOADS).contains(&loads.len()) && !tests.is_empty() && is_strided)?;
    Some(Plan { preheader, body, latch, next, counters, tests, loads })
}

fn unroll(f: &mut Function, plan: &Plan) {
    let inside = walk::set_of(plan.body.iter().flat_map(|&it| f[it].params.iter().chain(&f[it].insts)).copied());
    let count = if inside.iter().any(|value| f[value].op == Op::FDiv) { FEW_COPIES } else { COPIES };
    let header = plan.body[0];
    let (head, params) = (f.gather(&[plan.preheader], header), f[header].params.clone());
    let (mut b, stays) = (f.at(head), |value| !inside.contains(value));
    let first = b.enter(head);
    let mut iterations: Vec<Copies> = vec![plan.counters.iter().map(|&index| (params[index], first[index])).collect()];
    for index in 1..count {
        let previous = &mut iterations[index - 1];
        let next =
            plan.counters.iter().map(|&it| (params[it], rebuild(&mut b, plan.next[it], previous, stays))).collect();
        iterations.push(next);
    }
    // The last iteration is the likeliest to fail, so a short loop pays for one test.
    let (earlier, last) = iterations.split_at_mut(count - 1);
    for group in [last, earlier] {
        let mut completes = b.bool(true);
        for copies in group {
            for &(block, staying) in &plan.tests {
                let condition = b.f[block].exit.args[0];
                let condition = rebuild(&mut b, condition, copies, stays);
                let goes_on = b.xor(condition, staying as u64);
                completes = b.and(completes, goes_on);
            }
        }
        let next = b.f.add_block(&[]);
        b.branch(completes, next, Edge::new(header, &first));
        b.enter(next);
    }
    // Drivers move a load down to its use to save registers. Volatile loads keep their order, so with the first
    // one last, all are under way before any is needed. They skip the cache that neighbouring loads would share.
    let flags = if plan.loads.len() == 1 { Flags::VOLATILE } else { Flags::NONE };
    let mut load_all = |copies: &mut Copies| -> Values {
        let load = |&load: &Value| {
            let Inst { op, ty, args, .. } = b.f[load].clone();
            let address = rebuild(&mut b, args[0], copies, stays);
            b.flagged(op, ty, &[address], flags)
        };
        plan.loads.iter().map(load).collect()
    };
    let loaded: Vec<Values> = iterations.iter_mut().rev().map(&mut load_all).collect();
    let mut state = first;
    for values in loaded.into_iter().rev() {
        let copied = b.f.copy_blocks(&plan.body);
        b.jump(copied.blocks[&header], &state);
        for (&load, value) in plan.loads.iter().zip(values) {
            b.f.replace(copied.value(load), value);
        }
        for (block, staying) in &plan.tests {
            let exit = &mut b.f[copied.blocks[block]].exit;
            *exit = Exit::jump(exit.edges.remove(*staying));
        }
        let after = b.f.add_block(&b.f.types(&params));
        b.f.redirect(copied.blocks[&plan.latch], copied.blocks[&header], after);
        state = b.enter(after);
    }
    b.jump(head, &state);
    f.apply_replacements();
}
