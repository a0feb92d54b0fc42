//! Unrolls a loop with the loads of all copies first, so that a GPU has them in flight together.
//!
//!     while i <= n {                  while i + 7s <= n { x0 = a[i]; ...; x7 = a[i + 7s]; use(x0); ...; use(x7); i += 8s }
//!         use(a[i]); i += s      →    while i <= n { use(a[i]); i += s }
//!     }
//!
//! The unrolled loop runs only iterations that are known to complete, and the original loop runs the rest.
//! A loop too short to gain stays in a copy of its own: with so little to do, the tests alone would show.

use crate::analysis::affine::Counter;
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::ir::*;
use crate::transform::speculate::{Copies, follows_from, rebuild, step_of};

const COPIES: usize = 8;
const MAX_INSTRUCTIONS: usize = 120;
const MAX_LOADS: usize = 4;

struct Plan {
    preheader: Block,
    /// The header is first.
    body: Vec<Block>,
    /// The values that it defines.
    inside: EntitySet<Value>,
    latch: Block,
    /// What the latch passes to the header.
    next: Values,
    /// The positions of the header's parameters that follow from each other alone.
    counters: Vec<usize>,
    /// The one that steps by a size of the launch.
    strided: Counter,
    /// Each block that can leave the loop or skip a load, and which of its edges does not.
    tests: Vec<(Block, usize)>,
    loads: Vec<Value>,
}

/// Gives each simple loop that could be unrolled a copy for the runs of more than [`COPIES`] iterations. Returns a
/// parameter of each original's header, to tell it by.
pub fn set_short_runs_apart(module: &Module, f: &mut Function) -> Vec<Value> {
    let (mut counters, mut copies) = (Vec::new(), Vec::new());
    for plan in plans(module, &Cfg::new(f), &[]) {
        let Some(is_long) = seems_long(&mut f.at(plan.preheader), &plan) else { continue };
        copies.extend(f.version_loop(plan.preheader, &plan.body, is_long).pairs());
        counters.push(f[plan.body[0]].params[0]);
    }
    if !copies.is_empty() {
        f.repair_ssa(&copies);
        f.simplify_loops();
    }
    counters
}

/// Whether the last test that needs only the strided counter passes in iteration [`COPIES`]. A wrong answer costs time.
fn seems_long(b: &mut Builder, plan: &Plan) -> Option<Value> {
    let (Counter { param, start, .. }, stays) = (&plan.strided, |value| !plan.inside.contains(value));
    let is_simple =
        |test: &&(Block, usize)| follows_from(b.f, b.f[test.0].exit.args[0], |it| it == *param || stays(it));
    let &(block, staying) = plan.tests.iter().rfind(is_simple).filter(|_| b.ty(*param).is_int())?;
    let step = step_of(b, &plan.strided, stays);
    let distance = b.mul(step, COPIES as u64 - 1);
    let count = b.add(*start, distance);
    let condition = rebuild(b, b.f[block].exit.args[0], &mut Copies::from_iter([(*param, count)]), stays);
    Some(b.xor(condition, staying as u64))
}

/// The loops with one of the `spared` counters stay as they are.
pub fn run(module: &Module, f: &mut Function, spared: &[Value]) -> usize {
    f.simplify_loops();
    let plans = plans(module, &Cfg::new(f), spared);
    for plan in &plans {
        unroll(f, plan);
    }
    plans.len()
}

pub fn applies(module: &Module, cfg: &Cfg, id: Loop, spared: &[Value]) -> bool {
    plan(module, cfg, id, spared).is_some()
}

fn plans(module: &Module, cfg: &Cfg, spared: &[Value]) -> Vec<Plan> {
    cfg.loops().all().filter_map(|id| plan(module, cfg, id, spared)).collect()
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

fn plan(module: &Module, cfg: &Cfg, id: Loop, spared: &[Value]) -> Option<Plan> {
    let (f, data, body) = (cfg.f, &cfg.loops()[id], cfg.body(id));
    let may_write = |value: Value| match f[value].op {
        Op::Call(callee) => !module[callee].is_helper,
        Op::Store(_) => f[f[value].args[0]].ty != Type::Ptr(Space::Private),
        op => op.has_effect() || op.is_collective() || f[value].flags.contains(Flags::VOLATILE),
    };
    let insts = || body.iter().flat_map(|&block| &f[block].insts).copied();
    let params = &f[data.header].params;
    let is_spared = params.iter().any(|param| spared.contains(param));
    if is_spared || insts().count() > MAX_INSTRUCTIONS || data.has_children || insts().any(may_write) {
        return None;
    }
    let latch = data.latches[0];
    let next = f[latch].exit.edges.iter().find(|edge| edge.to == data.header)?.args.clone();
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
    let strided = Counter::all(cfg, id).into_iter().find(|counter| counter.steps_by_launch(f))?;
    let preheader = data.preheader.filter(|_| (1..=MAX_LOADS).contains(&loads.len()) && !tests.is_empty())?;
    let inside = walk::set_of(f.definitions(&body));
    Some(Plan { preheader, body, inside, latch, next, counters, strided, tests, loads })
}

/// The counters in each of `count` iterations, where the first has the header's parameters at `first`.
fn foresee(b: &mut Builder, plan: &Plan, first: &[Value], count: usize) -> Vec<Copies> {
    let (params, stays) = (b.f[plan.body[0]].params.clone(), |value| !plan.inside.contains(value));
    let mut iterations: Vec<Copies> = vec![plan.counters.iter().map(|&index| (params[index], first[index])).collect()];
    for index in 1..count {
        let previous = &mut iterations[index - 1];
        let next = plan.counters.iter().map(|&it| (params[it], rebuild(b, plan.next[it], previous, stays))).collect();
        iterations.push(next);
    }
    iterations
}

fn all_complete(b: &mut Builder, plan: &Plan, iterations: &mut [Copies]) -> Value {
    let mut completes = b.bool(true);
    for copies in iterations {
        for &(block, staying) in &plan.tests {
            let condition = b.f[block].exit.args[0];
            let condition = rebuild(b, condition, copies, |value| !plan.inside.contains(value));
            let goes_on = b.xor(condition, staying as u64);
            completes = b.and(completes, goes_on);
        }
    }
    completes
}

/// With more copies of these operations, a work-item needs so many registers that fewer fit on the GPU.
fn most_copies(op: Op) -> usize {
    match op {
        Op::FDiv => 3,
        Op::Math(Math::s_mul_hi | Math::u_mul_hi) => 6,
        _ => COPIES,
    }
}

fn unroll(f: &mut Function, plan: &Plan) {
    let count = plan.inside.iter().map(|value| most_copies(f[value].op)).fold(COPIES, usize::min);
    let header = plan.body[0];
    let (head, params) = (f.gather(&[plan.preheader], header), f[header].params.clone());
    let (mut b, stays) = (f.at(head), |value| !plan.inside.contains(value));
    let first = b.enter(head);
    let mut iterations = foresee(&mut b, plan, &first, count);

    // The last iteration is the likeliest to fail.
    let (earlier, last) = iterations.split_at_mut(count - 1);
    for group in [last, earlier] {
        let completes = all_complete(&mut b, plan, group);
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
