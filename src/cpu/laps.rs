//! Lets the work-items go through a grid-stride loop together, one iteration at a time. One that ran to the end alone
//! would touch a new cache line in each iteration, and its neighbours would find them all evicted. The counter then
//! also follows from the id, so a run settles its divisions and tests.
//!
//!     for item in group {                    do {
//!         for i in item:stride:n { A }   →       for item in group { resume; A; pause }
//!     }                                      } while anyone has paused
//!
//! A *lap* is one pass over the group. The first starts the region; later ones only resume those that have paused.

use super::rare::{self, keeps_order};
use super::region::Extracted;
use super::storage::{Storage, variable};
use crate::analysis::affine::Counter;
use crate::analysis::cfg::Cfg;
use crate::analysis::liveness::live_at;
use crate::analysis::loops::Loop;
use crate::ir::*;
use smallvec::smallvec;

/// In a narrower group, a lap would take longer to set up than to run.
const MIN_WIDTH: u64 = 8;
const MIN_STRIDE: u64 = 64;
const MAX_LOOPS: usize = 8;
const MAX_LIVENESS_STEPS: usize = 100_000;

struct Strided {
    preheader: Block,
    header: Block,
    latch: Block,
    /// The counter's place among the header's parameters, its start and its step, if its value follows from the lap.
    counter: Option<(usize, Value, Value)>,
    /// What the loop and the rest of the region need from before it.
    live: Vec<Value>,
}

struct Laps<'a, 'f> {
    outer: &'a mut Builder<'f>,
    storage: &'a mut Storage,
    body: Extracted,
    /// These four are values of the region.
    lap: Value,
    may_pause: Value,
    paused_in: Value,
    has_anyone_paused: Value,
    copies: Vec<(Value, Value)>,
}

/// Calls `run_all` for a lap, in a loop if the region needs several. It then also gets a version that always pauses.
pub fn run<T>(
    b: &mut Builder,
    storage: &mut Storage,
    mut body: Extracted,
    run_all: impl FnOnce(&mut Builder, Extracted, Option<Function>) -> T,
) -> T {
    rare::guess(&mut body.f);
    keep_entry_repeatable(&mut body.f);
    body.f.simplify_loops();
    let loops = strided_loops(&Cfg::new(&body.f));
    if loops.is_empty() {
        return run_all(b, body, None);
    }
    let (flag, places, mut result) = (variable(b, Type::BOOL), storage.array(b.f, 1), None);
    let zero = b.constant(Type::I64, 0);
    b.do_while(&[zero], |b, state| {
        let no = b.bool(false);
        b.save(flag.start, no);
        let (width, least) = (b.built_in(BuiltIn::WorkgroupSize, 0), b.constant(Type::I64, MIN_WIDTH));
        let is_wide = b.cmp(Cmp::Ule, least, width);
        let [lap, may_pause] = [state[0], is_wide].map(|value| body.input(b, value));
        let [paused_in, has_anyone_paused] = [places, flag].map(|place| body.address(b, place));
        let copies = Vec::new();
        let mut laps = Laps { outer: b, storage, body, lap, may_pause, paused_in, has_anyone_paused, copies };
        laps.connect(&loops);
        let (pausing, body) = (always_pausing(&laps.body.f, may_pause), laps.body);
        result = Some(run_all(b, body, Some(pausing)));
        (b.restore(Type::BOOL, flag.start), smallvec![b.add(state[0], 1)])
    });
    result.expect("the loop's body was built")
}

fn always_pausing(region: &Function, may_pause: Value) -> Function {
    let mut f = region.clone();
    let yes = f.constant(Type::BOOL, 1);
    for block in f.block_ids() {
        f.update_uses(block, |_, value| if value == may_pause { yes } else { value });
    }
    f.sort_blocks();
    f.remove_trivial_params();
    f
}

/// Leaves in the entry only what follows from the parameters, since every lap runs it.
fn keep_entry_repeatable(f: &mut Function) {
    let (rest, mut once) = (f.split_block(Function::ENTRY, 0), EntitySet::new());
    for value in std::mem::take(&mut f[rest].insts) {
        let is_repeatable = f[value].op.is_pure() && f[value].args.iter().all(|&arg| !once.contains(arg));
        once.extend((!is_repeatable).then_some(value));
        f[if is_repeatable { Function::ENTRY } else { rest }].insts.push(value);
    }
}

fn strided_loops(cfg: &Cfg) -> Vec<Strided> {
    let (f, loops) = (cfg.f, cfg.loops());
    // A work-item that pauses must hold no lock, and keep nothing in a variable that the next one uses.
    let ordered = f.block_ids().filter(|&block| f[block].insts.iter().any(|&it| keeps_order(&f[it])));
    let unsafe_to_pause = cfg.after(ordered);
    if !loops.are_reducible || f.has(|op| matches!(op, Op::Alloca { .. })) {
        return Vec::new();
    }
    let common = rare::common_blocks(f);
    let may_pause = |header: Block| !unsafe_to_pause.contains(header) && common.contains(header);
    let outermost = loops.all().filter(|&id| loops[id].parent.is_none() && may_pause(loops[id].header));
    let mut found: Vec<Strided> = outermost.filter_map(|id| strided(cfg, id)).take(MAX_LOOPS).collect();
    let is_asked = |block: Block| found.iter().any(|it| it.header == block);
    let Some(live) = live_at(cfg, is_asked, |value| cfg.home(value) != Function::ENTRY, MAX_LIVENESS_STEPS) else {
        return Vec::new();
    };
    // After another such loop, a work-item may start this one in any lap.
    let exits = found.iter().filter_map(|it| loops.headed_by(it.header)).flat_map(|id| cfg.exits(id));
    let later = cfg.after(exits.map(|exit| exit.1));
    for it in &mut found {
        it.counter.take_if(|_| later.contains(it.header));
        it.live = live[it.header].iter().copied().filter(|&value| cfg.home(value) != it.header).collect();
    }
    found
}

/// A loop whose counter starts somewhere else for each work-item, and takes long steps.
fn strided(cfg: &Cfg, id: Loop) -> Option<Strided> {
    let (f, data) = (cfg.f, &cfg.loops()[id]);
    let counter = Counter::all(cfg, id).into_iter().find_map(|Counter { param, start, next, .. }| {
        let (Op::Add, &[left, right]) = (f[next].op, &f[next].args[..]) else { return None };
        let step = [(left, right), (right, left)].into_iter().find(|pair| pair.0 == param)?.1;
        let is_long = f.params().contains(&step) || f.bits(step).is_some_and(|it| (MIN_STRIDE..1 << 31).contains(&it));
        let follows_id = f.sources(vec![start], |_| true).contains(f.params()[0]);
        let position = f[data.header].params.iter().position(|&it| it == param)?;
        (is_long && follows_id && cfg.home(start) == Function::ENTRY).then_some((position, start, step))
    })?;
    let (header, latch) = (data.header, data.latches[0]);
    Some(Strided { preheader: data.preheader?, header, latch, counter: Some(counter), live: Vec::new() })
}

impl Laps<'_, '_> {
    fn connect(&mut self, loops: &[Strided]) {
        let f = &mut self.body.f;
        let start = f[Function::ENTRY].exit.edges[0].to;
        let [first_lap, later_lap, idle] = [(); 3].map(|()| f.add_block(&[]));
        f.at(idle).ret(&[]);
        let mut b = f.at(Function::ENTRY);
        let (is_first, nowhere) = (b.cmp(Cmp::Eq, self.lap, 0), b.constant(Type::I8, 0));
        b.branch(is_first, first_lap, later_lap);
        b.enter(first_lap);
        b.save(self.paused_in, nowhere);
        b.jump(start, &[]);
        b.enter(later_lap);
        let (mut cases, mut edges): (Values, _) = (smallvec![b.restore(Type::I8, self.paused_in)], vec![idle.into()]);
        b.save(self.paused_in, nowhere);
        for (it, number) in loops.iter().zip(1..) {
            cases.push(self.body.f.constant(Type::I8, number));
            edges.push(self.pause_and_resume(it, later_lap, number).into());
        }
        let f = &mut self.body.f;
        f.at(later_lap).exit(ExitKind::Switch, &cases, edges);
        f.repair_ssa(&self.copies);
        f.remove_trivial_params();
    }

    /// Gives the block that resumes.
    fn pause_and_resume(&mut self, it: &Strided, later_lap: Block, number: u64) -> Block {
        let f = &mut self.body.f;
        let (back, [pause, resume]) = (f.gather(&[it.latch], it.header), [(); 2].map(|()| f.add_block(&[])));
        let carried = f[back].params.clone();
        let mut kept: Vec<Value> = [&carried[..], &it.live].concat();
        if let Some((position, ..)) = it.counter {
            kept.remove(position);
        }
        let mut restored: Vec<Value> = kept.into_iter().map(|value| self.keep(value, pause, later_lap)).collect();

        let mut b = self.body.f.at(Function::ENTRY);
        if let Some((position, start, step)) = it.counter {
            let done = b.unsigned(self.lap, b.ty(step));
            let distance = b.mul(done, step);
            let count = b.add(start, distance);
            b.f[it.preheader].exit.edges[0].args[position] = count;
            restored.insert(position, count);
        }

        // As parameters, the loaded values define their originals only on this way.
        let for_live = restored.split_off(carried.len());
        let entry = b.f.add_block(&b.f.types(&for_live));
        b.enter(resume);
        b.jump(entry, &for_live);
        self.copies.extend(it.live.iter().copied().zip(b.enter(entry)));
        b.jump(it.header, &restored);

        b.enter(back);
        b.branch(self.may_pause, pause, Edge::new(it.header, &carried));
        b.enter(pause);
        let (place, yes) = (b.constant(Type::I8, number), b.bool(true));
        b.save(self.paused_in, place);
        b.save(self.has_anyone_paused, yes);
        b.ret(&[]);
        resume
    }

    /// Stores a value at a pause, and loads it in a later lap.
    fn keep(&mut self, value: Value, pause: Block, later_lap: Block) -> Value {
        let ty = self.body.f[value].ty;
        let place = self.storage.array(self.outer.f, ty.in_memory().size());
        let address = self.body.address(self.outer, place);
        self.body.f.at(pause).save(address, value);
        self.body.f.at(later_lap).restore(ty, address)
    }
}
