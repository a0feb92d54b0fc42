//! Settles bounds checks before their loop. A test that is affine in the counter, and that passes for its first value
//! and for the last that it can have, passes for all.
//!
//!     for i in a:n {                  if ok(a) && ok(n) {
//!         if !ok(i) { fail }     →        for i in a:n { A }
//!         A                           } else {
//!     }                                   the loop as it was
//!                                     }

use crate::analysis::affine::{Counter, Slope, Test};
use crate::analysis::cfg::Cfg;
use crate::analysis::control::reports_error;
use crate::analysis::loops::Loop;
use crate::ir::*;
use crate::transform::speculate::{Copies, rebuild};

/// A larger loop gains too little for its copy.
const MAX_INSTRUCTIONS: usize = 400;

#[derive(Default)]
pub struct Settled {
    pub checks: usize,
    /// The counters of the loops that now run only if a check may fail.
    pub slow_counters: Vec<Value>,
}

/// The test that ends a loop: it goes on while `count` has not passed `limit`.
struct Limit {
    block: Block,
    cmp: Cmp,
    count: Value,
    limit: Value,
    counts_up: bool,
}

/// A comparison that must hold for the loop to go on.
struct Comparison {
    cmp: Cmp,
    sides: [(Value, Slope); 2],
    /// Whether the limit has been tested in the same iteration.
    is_after_limit: bool,
}

struct Check {
    block: Block,
    staying_edge: usize,
    /// The conditions that the loop does not change.
    fixed: Vec<Test>,
    comparisons: Vec<Comparison>,
}

struct Plan {
    preheader: Block,
    body: Vec<Block>,
    counter: Counter,
    limit: Limit,
    checks: Vec<Check>,
}

/// An instruction that `waits` must be reached by all work-items in the same copy of a loop.
pub fn run(f: &mut Function, gains: impl Fn(&Cfg, Loop) -> bool, waits: impl Fn(Op) -> bool) -> Settled {
    let cfg = Cfg::new(f);
    let plans: Vec<Plan> =
        cfg.loops().all().filter(|&id| gains(&cfg, id)).filter_map(|id| plan(&cfg, id, &waits)).collect();
    let (mut settled, mut copies) = (Settled::default(), Vec::new());
    for plan in plans {
        let all_pass = Guard::new(f.at(plan.preheader), &plan).all_pass();
        let fast = f.version_loop(plan.preheader, &plan.body, all_pass);
        for check in &plan.checks {
            let exit = &mut f[fast.blocks[&check.block]].exit;
            *exit = Exit::jump(exit.edges.remove(check.staying_edge));
        }
        f[plan.body[0]].is_rare = true;
        copies.extend(fast.pairs());
        settled.checks += plan.checks.len();
        settled.slow_counters.push(plan.counter.param);
    }
    if !copies.is_empty() {
        f.repair_ssa(&copies);
    }
    settled
}

fn plan(cfg: &Cfg, id: Loop, waits: impl Fn(Op) -> bool) -> Option<Plan> {
    let (f, data, body) = (cfg.f, &cfg.loops()[id], cfg.body(id));
    let insts = || body.iter().flat_map(|&block| &f[block].insts);
    if data.has_children || insts().count() > MAX_INSTRUCTIONS || insts().any(|&it| waits(f[it].op)) {
        return None;
    }
    let branches = cfg.exits(id).into_iter().filter(|exit| f[exit.0].exit.kind == ExitKind::Branch);
    let mut exits: Vec<(Block, usize)> =
        branches.map(|(from, to)| (from, usize::from(f[from].exit.edges[0].to == to))).collect();
    // The test that ends the loop is the one whose exit does not report an error.
    exits.sort_by_key(|&(from, staying)| (is_error(f, f[from].exit.edges[1 - staying].to), std::cmp::Reverse(from)));
    Counter::all(cfg, id).into_iter().find_map(|counter| {
        let limit = exits.iter().find_map(|&exit| limit(cfg, id, &counter, exit))?;
        let others = exits.iter().filter(|exit| exit.0 != limit.block);
        let checks: Vec<Check> = others.filter_map(|&exit| check(cfg, id, &counter, &limit, exit)).collect();
        let preheader = data.preheader.filter(|_| !checks.is_empty())?;
        Some(Plan { preheader, body: body.clone(), counter, limit, checks })
    })
}

/// An error that is not reported leaves nothing but jumps to the end.
fn is_error(f: &Function, start: Block) -> bool {
    let next = |&block: &Block| (f[block].exit.kind == ExitKind::Jump).then(|| f[block].exit.edges[0].to);
    let way: Vec<Block> = std::iter::successors(Some(start), next).take(4).collect();
    let is_idle = |&block: &Block| f[block].insts.is_empty() && f[block].exit.edges.len() < 2;
    reports_error(f, start) || (way.len() > 1 && way.iter().all(is_idle))
}

fn limit(cfg: &Cfg, id: Loop, counter: &Counter, (block, staying): (Block, usize)) -> Option<Limit> {
    let tests = Test::for_edge(cfg.f, block, staying).into_iter().filter(|_| cfg.always_runs(id, block));
    tests.filter_map(|test| test.comparison(cfg.f)).find_map(|(cmp, left, right)| {
        let (count, limit, counts_up) = match [left, right].map(|it| counter.slope(cfg, id, it)) {
            [Some(Slope::ONE), Some(Slope::ZERO)] => (left, right, true),
            [Some(Slope::ZERO), Some(Slope::ONE)] => (right, left, false),
            _ => return None,
        };
        let counts_up = if cmp == Cmp::Ne { counter.constant_step(cfg.f)? > 0 } else { counts_up };
        let is_comparable = cfg.f[count].ty == cfg.f[counter.param].ty && cfg.f[count].ty.is_int();
        (cmp != Cmp::Eq && is_comparable).then_some(Limit { block, cmp, count, limit, counts_up })
    })
}

fn check(
    cfg: &Cfg,
    id: Loop,
    counter: &Counter,
    limit: &Limit,
    (block, staying_edge): (Block, usize),
) -> Option<Check> {
    let mut check = Check { block, staying_edge, fixed: Vec::new(), comparisons: Vec::new() };
    for test in Test::for_edge(cfg.f, block, staying_edge) {
        if counter.slope(cfg, id, test.condition) == Some(Slope::ZERO) {
            check.fixed.push(test);
            continue;
        }
        let (cmp, left, right) =
            test.comparison(cfg.f).filter(|it| it.0 != Cmp::Ne && cfg.f[it.1].ty.is_native_int())?;
        let sides = [(left, counter.slope(cfg, id, left)?), (right, counter.slope(cfg, id, right)?)];
        check.comparisons.push(Comparison { cmp, sides, is_after_limit: cfg.dominates(limit.block, block) });
    }
    Some(check)
}

/// Builds the condition for the loop without checks.
struct Guard<'a> {
    b: Builder<'a>,
    plan: &'a Plan,
    inside: EntitySet<Value>,
    holds: Value,
}

impl<'a> Guard<'a> {
    fn new(mut b: Builder<'a>, plan: &'a Plan) -> Self {
        let inside = walk::set_of(b.f.definitions(&plan.body));
        Self { holds: b.bool(true), b, plan, inside }
    }

    fn require(&mut self, cmp: Cmp, left: Value, right: impl Operand) {
        let holds = self.b.cmp(cmp, left, right);
        self.holds = self.b.and(self.holds, holds);
    }

    /// A value of the loop, in an iteration in which the counter is `count`.
    fn at(&mut self, value: Value, count: Value) -> Value {
        let mut copies = Copies::from_iter([(self.plan.counter.param, count)]);
        rebuild(&mut self.b, value, &mut copies, |it| !self.inside.contains(it))
    }

    fn all_pass(mut self) -> Value {
        let (plan, start) = (self.plan, self.plan.counter.start);
        let [within, beyond] = self.distances();
        for check in &plan.checks {
            for test in &check.fixed {
                let condition = self.at(test.condition, start);
                let wanted = self.b.xor(condition, u64::from(!test.holds));
                self.holds = self.b.and(self.holds, wanted);
            }
            for comparison in &check.comparisons {
                self.require_throughout(comparison, if comparison.is_after_limit { within } else { beyond });
            }
        }
        self.holds
    }

    /// How far the counter can have moved in an iteration that passes the limit's test, and in any iteration.
    fn distances(&mut self) -> [Value; 2] {
        let Plan { ref counter, limit: Limit { cmp, count, limit, counts_up, .. }, .. } = *self.plan;
        let ty = self.b.ty(count);
        let next = self.at(counter.next, counter.start);
        let [first, limit] = [count, limit].map(|it| self.at(it, counter.start));
        let [step, gap] = [(next, counter.start), (limit, first)]
            .map(|(to, from)| if counts_up { self.b.sub(to, from) } else { self.b.sub(from, to) });
        // With numbers this small nothing wraps, and a signed order is also the unsigned one.
        let small = ty.sign_bit() >> 2;
        let less = self.b.sub(step, 1);
        self.require(Cmp::Ult, less, if cmp == Cmp::Ne { 1 } else { small });
        self.require(Cmp::Ult, first, small);
        self.require(Cmp::Ult, limit, small);
        if cmp == Cmp::Ne {
            self.require(Cmp::Ult, gap, small);
        } else if !counts_up && !cmp.is_signed() {
            let lowest = self.b.add(limit, u64::from(cmp == Cmp::Ult));
            self.require(Cmp::Ule, step, lowest);
        }
        let within = self.b.sub(gap, u64::from(!matches!(cmp, Cmp::Sle | Cmp::Ule)));
        [within, self.b.add(within, step)].map(|distance| {
            let (is_negative, zero) = (self.b.is_negative(distance), self.b.constant(ty, 0));
            self.b.select(is_negative, zero, distance)
        })
    }

    fn require_throughout(&mut self, comparison: &Comparison, distance: Value) {
        let start = self.plan.counter.start;
        let last = if self.plan.limit.counts_up { self.b.add(start, distance) } else { self.b.sub(start, distance) };
        let [left, right] = comparison.sides.map(|(side, slope)| {
            let ends = [self.at(side, start), self.at(side, last)];
            if slope != Slope::ZERO {
                self.require_no_wrap(side, slope, ends, distance);
            }
            ends
        });
        for end in 0..2 {
            self.require(comparison.cmp, left[end], right[end]);
        }
    }

    /// A value that moves by less than a quarter of its range, between ends of one sign, has not wrapped.
    fn require_no_wrap(&mut self, side: Value, slope: Slope, ends: [Value; 2], distance: Value) {
        let (ty, mut steepest) = (self.b.ty(side), slope.magnitude());
        if slope == Slope::ANY {
            steepest = 1 << (ty.bits() / 2 - 1);
            let second = self.b.add(self.plan.counter.start, 1);
            let second = self.at(side, second);
            let growth = self.b.sub(second, ends[0]);
            self.require(Cmp::Ule, growth, steepest);
        }
        let farthest = ((ty.sign_bit() >> 1) / steepest).min(self.b.ty(distance).mask());
        self.require(Cmp::Ule, distance, farthest);
        let signs = self.b.xor(ends[0], ends[1]);
        self.require(Cmp::Ult, signs, ty.sign_bit());
    }
}
