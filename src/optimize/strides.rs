//! Lets a loop add to an index that it would multiply out or choose in each iteration (strength reduction: Allen,
//! Cocke and Kennedy, 1981). Intel's GPU compiler does not, and writes some twenty instructions for a 64-bit product.
//!
//!     for i in a:s:n { load p + i * m }      →      q = p + a * m;  for i in a:s:n { load q;  q += s * m }

use crate::analysis::affine::{Counter, Slope};
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::ir::*;
use crate::transform::speculate::{Copies, rebuild, step_of};
use rustc_hash::FxHashMap;

/// Each takes registers for the whole loop.
const MAX_STEPPED: usize = 6;
const MAX_INSTRUCTIONS: usize = 400;

struct Plan {
    header: Block,
    preheader: Block,
    latch: Block,
    counter: Counter,
    /// The values that the loop defines.
    inside: EntitySet<Value>,
    /// Those that are affine in the counter and change with it, each after its operands.
    growing: Vec<Value>,
    /// Those that become counters of their own.
    stepped: Vec<Value>,
}

/// The loops must be simple. Returns how many counters it added.
pub fn run(f: &mut Function) -> usize {
    let cfg = Cfg::new(f);
    let plans: Vec<Plan> = cfg.loops().all().filter_map(|id| plan(&cfg, id)).collect();
    plans.iter().for_each(|plan| add_counters(f, plan));
    f.apply_replacements();
    plans.iter().map(|plan| plan.stepped.len()).sum()
}

fn plan(cfg: &Cfg, id: Loop) -> Option<Plan> {
    let (f, data) = (cfg.f, &cfg.loops()[id]);
    let body = if data.has_children { return None } else { cfg.body(id) };
    let insts = || body.iter().flat_map(|&block| &f[block].insts).copied();
    if insts().count() > MAX_INSTRUCTIONS {
        return None;
    }
    Counter::all(cfg, id).into_iter().filter(|counter| f[counter.param].ty == Type::I64).find_map(|counter| {
        let slope = |value: Value| counter.slope(cfg, id, value);
        let is_costly = |&value: &Value| {
            matches!(f[value].ty, Type::I64 | Type::Ptr(Space::Global))
                && slope(value).is_some_and(|it| it.constant().is_none())
        };
        let ends = insts().filter(|&user| slope(user).is_none()).flat_map(|user| &f[user].args).copied();
        let stepped: Vec<Value> = walk::set_of(ends.filter(is_costly)).iter().collect();
        (1..=MAX_STEPPED).contains(&stepped.len()).then_some(())?;
        let growing = insts().filter(|&it| slope(it).is_some_and(|slope| slope != Slope::ZERO)).collect();
        let inside = walk::set_of(f.definitions(&body));
        let (header, preheader, latch) = (data.header, data.preheader?, data.latches[0]);
        Some(Plan { header, preheader, latch, counter, inside, growing, stepped })
    })
}

fn add_counters(f: &mut Function, plan: &Plan) {
    let Plan { header, preheader, latch, ref counter, .. } = *plan;
    let stays = |value: Value| !plan.inside.contains(value);
    let mut b = f.at(preheader);
    let step = step_of(&mut b, counter, stays);
    let mut firsts = Copies::from_iter([(counter.param, counter.start)]);
    let mut steps = FxHashMap::from_iter([(counter.param, step)]);
    for &value in &plan.growing {
        let step = growth(&mut b, value, &steps, |b, fixed| rebuild(b, fixed, &mut firsts, stays));
        steps.insert(value, step);
    }
    let starts: Values = plan.stepped.iter().map(|&it| rebuild(&mut b, it, &mut firsts, stays)).collect();
    for (&value, start) in plan.stepped.iter().zip(starts) {
        let param = f.add_param(header, f[value].ty);
        let ty = f[param].ty;
        let next = f.at(latch).op(if ty.is_ptr() { Op::PtrAdd } else { Op::Add }, ty, &[param, steps[&value]]);
        for (from, input) in [(preheader, start), (latch, next)] {
            f[from].exit.edges.iter_mut().filter(|edge| edge.to == header).for_each(|edge| edge.args.push(input));
        }
        f.replace(value, param);
    }
}

/// How much a value grows in one iteration, from the `steps` of its operands. It follows [`Slope::of`].
fn growth(
    b: &mut Builder,
    value: Value,
    steps: &FxHashMap<Value, Value>,
    mut before_loop: impl FnMut(&mut Builder, Value) -> Value,
) -> Value {
    let Inst { op, ty, args, .. } = b.f[value].clone();
    let ty = if ty.is_ptr() { Type::I64 } else { ty };
    let zero = b.constant(ty, 0);
    let step = |index: usize| steps.get(&args[index]).copied().unwrap_or(zero);
    match op {
        Op::Add | Op::PtrAdd => b.add(step(0), step(1)),
        Op::Sub => b.sub(step(0), step(1)),
        Op::Mul => {
            let growing = usize::from(steps.contains_key(&args[1]));
            let factor = before_loop(b, args[1 - growing]);
            b.mul(step(growing), factor)
        }
        Op::Shl => {
            let count = before_loop(b, args[1]);
            b.speculate(Inst { args: [step(0), count].into_iter().collect(), ..b.f[value].clone() })
        }
        Op::Xor => b.neg(step(0)),
        Op::Or | Op::Trunc | Op::SpaceCast => b.unsigned(step(0), ty),
        Op::Select => {
            let condition = before_loop(b, args[0]);
            b.select(condition, step(1), step(2))
        }
        _ => unreachable!("{op:?} has no slope"),
    }
}
