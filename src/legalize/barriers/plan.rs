//! Finds what a work-item that has left must still compute to follow the others from barrier to barrier.

use crate::analysis::barriers::Barriers;
use crate::analysis::control::Control;
use crate::analysis::loops::Loop;
use crate::analysis::memory::reads_argument;
use crate::analysis::range::is_short;
use crate::analysis::uniformity::{Uniformity, differs};
use crate::ir::*;
use crate::target::Target;
use crate::transform::speculate::follows_from_group_size;
use std::collections::BTreeMap;

/// Copies of the code after exits may make a function this many times as large.
const MAX_GROWTH: usize = 4;

#[derive(Default)]
pub struct Plan {
    pub barriers: EntitySet<Block>,
    /// The blocks from whose start a barrier can be reached.
    pub ahead: EntitySet<Block>,
    /// The values that every work-item computes.
    pub shared: EntitySet<Value>,
    /// The blocks that every work-item enters.
    pub followed: EntitySet<Block>,
    /// Those of them whose exit every work-item takes.
    pub decides: EntitySet<Block>,
    /// Those of them that need a barrier before that.
    pub meets: EntitySet<Block>,
    pub rejoins: Vec<Rejoin>,
    /// A block in each loop that could go on for long after the last work-item has left, a barrier if possible.
    pub watched: EntitySet<Block>,
    /// For each block, the first followed block on every way on from its start, and from its end.
    anchors: SecondaryMap<Block, Option<Block>>,
    anchors_after: SecondaryMap<Block, Option<Block>>,
}

/// The exits after which a work-item goes to the same block.
pub struct Rejoin {
    pub anchor: Block,
    pub exits: Vec<(Block, Block)>,
    /// All that follows them.
    pub tail: Vec<Block>,
}

enum Need {
    Value(Value),
    Block(Block),
    Exit(Block),
}

impl Plan {
    /// `None` if a branch that decides about a barrier needs what such a work-item cannot know.
    pub fn new(module: &Module, barriers: &Barriers, target: &Target) -> Option<Self> {
        let (cfg, f, staying) = (barriers.cfg, barriers.cfg.f, barriers.control());
        let is_source = |it: Value| {
            f[it].op != Op::Param && differs(module, &f[it], Scope::Workgroup, || !reads_argument(f, &f[it]))
        };
        let known = Uniformity::new(&staying, Scope::Workgroup, is_source);
        // An exit that the whole group takes stays an exit, unless that would cost a barrier and ends no loop.
        let (together, apart): (Vec<_>, Vec<_>) = barriers.exits.iter().partition(|exit| known.leaves_together(exit.0));
        let after_exit = cfg.after(apart.iter().map(|exit: &(Block, Block)| exit.0));
        let costs_barrier = |block: Block| target.needs_barrier_before_branch() && after_exit.contains(block);
        let (mut ends, cycles) = (barriers.blocks.clone(), cfg.cycles());
        for (from, to) in together {
            // A switch may decide about barriers too, and then all take each of its edges.
            let is_switch = f[from].exit.kind == ExitKind::Switch;
            if !costs_barrier(from) || is_switch || barriers.blocks.contains(from) || cycles[from].is_some() {
                ends.insert(to);
            }
        }
        let control =
            Control::new(cfg, |from, to| !ends.contains(from) && (barriers.ahead.contains(to) || ends.contains(to)));
        let mut plan = Self { barriers: barriers.blocks.clone(), ahead: barriers.ahead.clone(), ..Self::default() };
        plan.follow(&control, &known, &ends)?;
        plan.share_harmless_values(&control, &known);
        for &block in control.backwards() {
            plan.anchors_after[block] = control.join(block).and_then(|join| plan.anchors[join]);
            plan.anchors[block] = if plan.followed.contains(block) { Some(block) } else { plan.anchors_after[block] };
        }
        // Else the driver's optimizer makes one branch for those that have left and one for the others.
        let branches = |block: Block| f[block].exit.args.first().is_some_and(|&it| !follows_from_group_size(f, it));
        plan.meets = walk::set_of(plan.decides.iter().filter(|&block| costs_barrier(block) && branches(block)));
        plan.rejoins = plan.find_rejoins(barriers)?;
        for id in plan.loops(barriers)? {
            if !is_short(cfg, id, |block| plan.decides.contains(block)) {
                plan.watched.insert(place_to_watch(barriers, id));
            }
        }
        Some(plan)
    }

    /// Marks what is needed to reach the `ends`.
    fn follow(&mut self, control: &Control, known: &Uniformity, ends: &EntitySet<Block>) -> Option<()> {
        let (cfg, f) = (control.cfg, control.cfg.f);
        let (inputs, loops) = (f.param_inputs(), cfg.loops());
        let ways_to = |block: Block| cfg.predecessors[block].iter().copied().map(Need::Block);
        let mut work: Vec<Need> = ends.iter().map(Need::Block).collect();
        while let Some(need) = work.pop() {
            match need {
                Need::Block(block) if known.is_divergent(block) => return None,
                Need::Block(block) if self.followed.insert(block) => {
                    // Drivers need a loop to be entered and closed by all at the same place.
                    work.extend(loops.around(block).take(2).map(|id| Need::Block(loops[id].header)));
                    if loops.headed_by(block).is_some() {
                        work.extend(ways_to(block));
                    }
                    work.extend(control.deciders(block).map(Need::Exit));
                    work.extend((f[block].exit.kind == ExitKind::Jump).then_some(Need::Exit(block)));
                }
                Need::Exit(block) if self.decides.insert(block) => {
                    work.push(Need::Block(block));
                    work.extend(f[block].exit.args.first().copied().map(Need::Value));
                }
                Need::Value(value) if known.varies(value) => return None,
                // All get the result of a vote, whatever they put in.
                Need::Value(value) if self.shared.insert(value) && !f[value].op.is_collective() => {
                    work.push(Need::Block(cfg.home(value)));
                    work.extend(f[value].args.iter().copied().chain(inputs.of(value)).map(Need::Value));
                    if f[value].op == Op::Param {
                        work.extend(ways_to(cfg.home(value)));
                    }
                }
                _ => {}
            }
        }
        Some(())
    }

    /// What is harmless may as well be shared: the driver can then still see that it is uniform.
    fn share_harmless_values(&mut self, control: &Control, known: &Uniformity) {
        let f = control.cfg.f;
        self.shared.extend(f.params().iter().copied());
        for &value in control.cfg.order().iter().filter(|&&it| self.followed.contains(it)).flat_map(|&it| &f[it].insts)
        {
            let Inst { op, ref args, .. } = f[value];
            let is_harmless = op.is_harmless() || (matches!(op, Op::Load(_)) && !known.varies(value));
            if is_harmless && args.iter().all(|&arg| self.shared.contains(arg) || f[arg].op.is_constant()) {
                self.shared.insert(value);
            }
        }
    }

    /// `None` if their copies would be too large.
    fn find_rejoins(&self, barriers: &Barriers) -> Option<Vec<Rejoin>> {
        let f = barriers.cfg.f;
        let mut by_anchor = BTreeMap::<Block, Vec<(Block, Block)>>::new();
        for &(from, to) in barriers.exits.iter().filter(|exit| !self.followed.contains(exit.1)) {
            by_anchor.entry(self.anchor_after(from)).or_default().push((from, to));
        }
        let mut budget = MAX_GROWTH * (f.values.len() + f.blocks.len());
        let rejoin = |(anchor, exits): (Block, Vec<(Block, Block)>)| {
            let tail = walk::postorder(exits.iter().map(|exit| exit.1), |block| f.successors(block));
            budget = budget.checked_sub(tail.iter().map(|&block| 1 + f[block].insts.len()).sum())?;
            Some(Rejoin { anchor, exits, tail })
        };
        by_anchor.into_iter().map(rejoin).collect()
    }

    /// The loops that a work-item that has left goes round. `None` if it can be on an irreducible cycle.
    fn loops(&self, barriers: &Barriers) -> Option<Vec<Loop>> {
        let loops = barriers.cfg.loops();
        let order = walk::postorder([self.anchor(Function::ENTRY)], |block| self.next(barriers, block).into_iter());
        let rank: SecondaryMap<Block, usize> = order.iter().copied().zip(0..).collect();
        let edges = order.iter().flat_map(|&from| self.next(barriers, from).into_iter().map(move |to| (from, to)));
        let closed = |(from, to)| loops.headed_by(to).filter(|&id| loops[id].latches.contains(&from));
        edges.filter(|&(from, to)| rank[to] >= rank[from]).map(closed).collect()
    }

    /// Where a work-item that has left goes in place of `block`.
    pub fn anchor(&self, block: Block) -> Block {
        self.anchors[block].expect("every way leads to a barrier or an end")
    }

    /// Where it goes after a block whose exit it does not take.
    pub fn anchor_after(&self, block: Block) -> Block {
        self.anchors_after[block].expect("a block without a join decides")
    }

    /// The followed blocks that it can enter next after one.
    fn next(&self, barriers: &Barriers, block: Block) -> Vec<Block> {
        let is_taken = |&to: &Block| self.ahead.contains(to) || self.followed.contains(to);
        match self.decides.contains(block) {
            _ if !self.ahead.contains(block) => Vec::new(),
            true => barriers.cfg.f.successors(block).filter(is_taken).map(|to| self.anchor(to)).collect(),
            false => vec![self.anchor_after(block)],
        }
    }
}

fn place_to_watch(barriers: &Barriers, id: Loop) -> Block {
    let (cfg, data) = (barriers.cfg, &barriers.cfg.loops()[id]);
    let always_run = cfg.dominators.ancestors(data.latches[0]).take_while(|&it| cfg.dominates(data.header, it));
    let stops_group = |&it: &Block| {
        barriers.blocks.contains(it) && matches!(barriers.operation(it), Op::Barrier(Scope::Workgroup, ..))
    };
    always_run.filter(stops_group).last().unwrap_or(data.header)
}
