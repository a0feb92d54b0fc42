//! Cuts a kernel where the whole group is at one place.
//!
//! A *station* is a barrier or a collective, a uniform branch that decides about one, or a block where the ways from
//! such a branch meet. A *region* is what a work-item runs from one station to the next. Since every branch between
//! stations is itself a station, each region leads to only one. A work-item that returns on the way is *gone*.

use super::Obstacle;
use crate::analysis::barriers::Barriers;
use crate::analysis::cfg::Cfg;
use crate::analysis::control::reports_error;
use crate::analysis::memory::Memory;
use crate::analysis::uniformity::{Uniformity, differs};
use crate::ir::*;
use std::collections::BTreeMap;

/// Regions may share blocks, which are then copied. That may make a kernel this many times as large.
const MAX_GROWTH: usize = 4;

const APART: &str = "each work-item remembers where it waits, since they may reach different barriers";

pub struct Stations {
    /// Here a station holds no instruction but its collective, and each of its edges starts a region.
    pub f: Function,
    pub stations: EntitySet<Block>,
    /// By their first blocks.
    pub regions: BTreeMap<Block, Region>,
    /// The values that are the same for all work-items that arrive at a station.
    pub uniform: EntitySet<Value>,
}

pub struct Region {
    /// In reverse postorder.
    pub blocks: Vec<Block>,
    /// `None` if all work-items end here.
    pub next: Option<Block>,
    /// Whether some work-items may end here while others go on.
    pub loses_items: bool,
    /// Whether some may be gone before it starts.
    pub follows_loss: bool,
    pub repeats: bool,
}

/// The blocks that have to be split, to make stations of their parts.
struct Cuts {
    barriers: EntitySet<Block>,
    branches: EntitySet<Block>,
    joins: EntitySet<Block>,
    uniform: EntitySet<Value>,
}

impl Stations {
    pub fn new(module: &Module, mut f: Function) -> Result<Self, Obstacle> {
        f.simplify_loops();
        f.remove_trivial_params();
        f.isolate_barriers(Op::is_collective);
        let Cuts { barriers: mut stations, branches, joins, uniform } = Cuts::new(module, &f)?;
        for block in branches.iter() {
            stations.insert(f.split_block(block, f[block].insts.len()));
        }
        for block in joins.iter().chain([Function::ENTRY]) {
            if stations.insert(block) {
                f.split_block(block, 0);
            }
        }
        let mut starts = Vec::new();
        for station in stations.iter() {
            starts.extend((0..f[station].exit.edges.len()).map(|index| f.split_edge(station, index)));
        }
        let regions = regions(&Cfg::new(&f), &stations, starts)?;
        Ok(Self { f, stations, regions, uniform })
    }

    pub fn collective(&self, station: Block) -> Option<Value> {
        self.f[station].insts.first().copied().filter(|&it| matches!(self.f[it].op, Op::Group(..)))
    }
}

impl Cuts {
    fn new(module: &Module, f: &Function) -> Result<Self, Obstacle> {
        let cfg = Cfg::new(f);
        let barriers = Barriers::new(&cfg, Op::is_collective);
        // Between two barriers, only what orders work-items lets one see what another has stored.
        let orders = |memory: &Memory, inst: &Inst| match inst.op {
            Op::Call(callee) => !module[callee].is_helper,
            Op::Atomic(..) | Op::Fence(..) => true,
            op => op.addresses() > 0 && inst.flags.contains(Flags::VOLATILE) && memory.variable(inst.args[0]).is_none(),
        };
        let (steady, control) = (barriers.steady_loads(orders), barriers.control());
        let is_source =
            |it: Value| f[it].op != Op::Param && differs(module, &f[it], Scope::Workgroup, || !steady.contains(it));
        let uniformity = Uniformity::new(&control, Scope::Workgroup, is_source);

        // An exit that reports an error is not worth a cut, even if all take it together.
        let is_end = |&&(from, to): &&(Block, Block)| {
            f[from].exit.edges.len() > 1 && uniformity.leaves_together(from) && !reports_error(f, to)
        };
        let mut branches = walk::set_of(barriers.exits.iter().filter(is_end).map(|exit| exit.0));
        let deciders = control.all_deciders(barriers.blocks.iter().chain(branches.iter()));
        let loops = barriers.blocks.iter().flat_map(|block| cfg.loops().around(block));
        let mut joins = walk::set_of(loops.map(|id| cfg.loops()[id].header));
        joins.extend(deciders.iter().filter_map(|it| control.join(it)).filter(|&it| !uniformity.is_divergent(it)));
        branches.extend(deciders.iter().chain(control.all_deciders(joins.iter()).iter()));
        // In a loop that has no way out, one block counts as the end.
        branches = walk::set_of(branches.iter().filter(|&block| {
            control.successors[block].len() > 1 || (f[block].exit.edges.len() > 1 && !uniformity.splits(block))
        }));
        if let Some(block) = branches.iter().find(|&block| uniformity.splits(block)) {
            return Err(Obstacle(APART, f[block].exit.loc));
        }
        let memory = Memory::new(f);
        let locked = maybe_locked(&barriers, |inst| orders(&memory, inst));
        let before_joins = joins.iter().flat_map(|join| cfg.predecessors[join].iter().copied());
        if let Some(block) = branches.iter().chain(before_joins).find(|&block| locked.contains(block)) {
            let what = "each work-item remembers where it waits, since it may hold a lock at a branch";
            return Err(Obstacle(what, f[block].exit.loc));
        }
        let uniform = walk::set_of(f.value_ids().filter(|&value| !uniformity.varies_in(value, Function::ENTRY)));
        Ok(Self { barriers: barriers.blocks.clone(), branches, joins, uniform })
    }
}

/// The blocks that may run between taking a lock and releasing it. A work-item must not wait there.
fn maybe_locked(barriers: &Barriers, orders: impl Fn(&Inst) -> bool) -> EntitySet<Block> {
    let (cfg, f) = (barriers.cfg, barriers.cfg.f);
    let is_between = |&block: &Block| barriers.ahead.contains(block) && !barriers.blocks.contains(block);
    let ordered: Vec<Block> =
        barriers.ahead.iter().filter(|&block| f[block].insts.iter().any(|&it| orders(&f[it]))).collect();
    let waiting_loops = walk::set_of(barriers.blocks.iter().flat_map(|block| cfg.loops().around(block)));
    let may_spin = |&block: &Block| {
        !cfg.loops().are_reducible || cfg.loops().innermost(block).is_some_and(|id| !waiting_loops.contains(id))
    };
    let taken = walk::reachable(ordered.iter().copied().filter(may_spin), |it| f.successors(it).filter(is_between));
    let before = |block: Block| cfg.predecessors[block].iter().copied().filter(is_between);
    let unreleased = walk::reachable(ordered.iter().copied().flat_map(before), before);
    walk::set_of(taken.iter().filter(|&block| unreleased.contains(block)))
}

fn regions(cfg: &Cfg, stations: &EntitySet<Block>, starts: Vec<Block>) -> Result<BTreeMap<Block, Region>, Obstacle> {
    let (f, cycles) = (cfg.f, cfg.cycles());
    let mut budget = MAX_GROWTH * (f.values.len() + f.blocks.len());
    let mut regions = BTreeMap::new();
    for start in starts {
        let mut blocks = walk::postorder([start], |it| f.successors(it).rev().filter(|&to| !stations.contains(to)));
        blocks.reverse();
        let size = blocks.iter().map(|&block| 1 + f[block].insts.len()).sum();
        let shares_too_much = "each work-item remembers where it waits, since many exits share long code";
        budget = budget.checked_sub(size).ok_or(Obstacle(shares_too_much, Loc::default()))?;
        let mut ends = blocks.iter().flat_map(|&block| f.successors(block)).filter(|&to| stations.contains(to));
        let next = ends.next();
        // Round an irreducible cycle, a region could use a value and then define it anew.
        let comes_round = blocks[1..].iter().any(|&block| cfg.dominates(block, start));
        if comes_round || ends.any(|other| Some(other) != next) {
            return Err(Obstacle(APART, Loc::default()));
        }
        let loses_items = next.is_some() && blocks.iter().any(|&block| f[block].exit.kind == ExitKind::Return);
        let repeats = cycles[start].is_some();
        regions.insert(start, Region { blocks, next, loses_items, follows_loss: false, repeats });
    }
    let after_loss = cfg.after(regions.values().filter(|it| it.loses_items).filter_map(|it| it.next));
    for (&start, region) in &mut regions {
        region.follows_loss = after_loss.contains(start);
    }
    Ok(regions)
}
