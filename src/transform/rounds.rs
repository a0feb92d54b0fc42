//! The general form of a kernel with barriers: one barrier in one loop. In each round a work-item runs from where it
//! stopped to its next barrier or to its end, and the loop goes on while anyone has not ended.
//!
//!     A                     place = start
//!     if c { return }       do {
//!     barrier          →        switch place { start: A; place = c ? ended : 2
//!     B                                        2:     B; place = ended }
//!                           } while anyone(place != ended)
//!
//! This is the continuation form of Karrenberg and Hack, "Improving Performance of OpenCL on CPUs" (2012).

use crate::analysis::barriers::Barriers;
use crate::analysis::cfg::Cfg;
use crate::analysis::memory::reads_argument;
use crate::analysis::uniformity::{Uniformity, differs};
use crate::ir::*;
use smallvec::smallvec;

/// Where a work-item waits. Barriers are numbered from `FIRST`, those of sub-groups before the others.
const ENDED: u64 = 0;
const STARTING: u64 = 1;
const FIRST: u64 = 2;

const SUB_GROUP_BARRIER: Op = Op::Barrier(Scope::Subgroup, Scope::Subgroup, Semantics::LOCAL);

/// What the work-items settle at the end of a round.
pub struct Vote<'a> {
    /// For each, they must find out whether it holds for anyone.
    pub questions: &'a [Value],
    pub round: Value,
    /// The vote must order memory as this does.
    pub barrier: Op,
}

struct Rounds {
    /// The private variable that says where the work-item waits.
    place: Value,
    head: Block,
    meet: Block,
    /// Where the numbers of the whole group's barriers start.
    first_of_group: u64,
    /// Whether the members of a sub-group can wait at different places. The earliest then goes first.
    takes_turns: bool,
}

pub fn apply(
    module: &Module,
    f: &mut Function,
    is_barrier: impl Fn(Op) -> bool + Copy,
    vote: impl FnOnce(&mut Builder, Vote) -> Values,
) {
    f.simplify_loops();
    f.isolate_barriers(is_barrier);
    let latches = latches_if_sub_groups_part(module, f, is_barrier);
    // Those that skip an operation wait for the others before they start the next iteration.
    for &latch in latches.iter().flatten() {
        f.at(latch).op(SUB_GROUP_BARRIER, Type::Void, &[]);
        f.split_block(latch, f[latch].insts.len());
    }
    if latches.is_some() {
        f.isolate_barriers(is_barrier);
    }
    let cfg = Cfg::new(f);
    let firsts = cfg.nested_order().into_iter().filter_map(|block| Some((block, *f[block].insts.first()?)));
    let mut sites: Vec<(Block, Value)> = firsts.filter(|site| is_barrier(f[site.1].op)).collect();
    sites.sort_by_key(|site| !f[site.1].op.is_for_sub_group());
    let first_of_group = FIRST + sites.iter().filter(|site| f[site.1].op.is_for_sub_group()).count() as u64;

    // What the entry computes without an effect needs no variable.
    let computed = f[Function::ENTRY].insts.iter().take_while(|&&it| f[it].op.is_pure() || reads_argument(f, &f[it]));
    let start = f.split_block(Function::ENTRY, computed.count());
    let returns: Vec<Block> = f.return_blocks().collect();
    let (head, meet) = (f.add_block(&[Type::I32, Type::BOOL]), f.add_block(&[]));
    let mut b = f.at(Function::ENTRY);
    let place = b.alloca(Type::I32, 1, Align::of(Type::I32));
    let rounds = Rounds { place, head, meet, first_of_group, takes_turns: latches.is_some() };
    rounds.wait_at(&mut b, STARTING);
    let first = [b.constant(Type::I32, 0), b.bool(true)];
    b.jump(head, &first);
    for block in returns {
        b.enter(block);
        rounds.wait_at(&mut b, ENDED);
        b.jump(meet, &[]);
    }
    rounds.connect(&mut b, start, &sites, vote);
    f.hoist_allocas();
    f.repair_ssa_through_memory();
}

/// If only some members of a sub-group may reach one of its operations: the latches of the loops around them all.
fn latches_if_sub_groups_part(module: &Module, f: &Function, is_barrier: impl Fn(Op) -> bool) -> Option<Vec<Block>> {
    if !f.has(|op| is_barrier(op) && op.is_for_sub_group()) {
        return None;
    }
    let cfg = Cfg::new(f);
    let barriers = Barriers::new(&cfg, is_barrier);
    let (control, among) = (barriers.control(), Scope::Subgroup);
    let is_source = |it: Value| f[it].op != Op::Param && differs(module, &f[it], among, || !reads_argument(f, &f[it]));
    let uniformity = Uniformity::new(&control, among, is_source);
    let sites = || barriers.blocks.iter().filter(|&block| barriers.operation(block).is_for_sub_group());
    let loops = walk::set_of(sites().flat_map(|block| cfg.loops().around(block)));
    let latches = loops.iter().map(|id| cfg.loops()[id].latches[0]);
    sites().any(|block| uniformity.is_divergent(block)).then(|| latches.collect())
}

impl Rounds {
    // Intel's CPU runtime miscompiles the loop if it can see through the place of each work-item.
    fn wait_at(&self, b: &mut Builder, place: u64) {
        let place = b.constant(Type::I32, place);
        b.store(self.place, place, Align::of(Type::I32), Flags::VOLATILE);
    }

    fn place(&self, b: &mut Builder) -> Value {
        b.load(Type::I32, self.place, Align::of(Type::I32), Flags::VOLATILE)
    }

    /// Whether a work-item may leave its place, if that is not a barrier of the whole group.
    fn has_turn(&self, b: &mut Builder, place: Value) -> Value {
        if !self.takes_turns {
            return b.bool(true);
        }
        // The place of those that have ended wraps round, and comes last.
        let order = b.sub(place, 1);
        let earliest =
            b.op(Op::Group(Group::Reduce(Reduction::UMin, Scan::Total), Scope::Subgroup), Type::I32, &[order]);
        b.cmp(Cmp::Eq, order, earliest)
    }

    fn connect(
        &self,
        b: &mut Builder,
        start: Block,
        sites: &[(Block, Value)],
        vote: impl FnOnce(&mut Builder, Vote) -> Values,
    ) {
        let [round, may_go] = b.enter(self.head)[..] else { unreachable!("the head has two parameters") };
        b.enter(self.meet);
        let place = self.place(b);
        let (has_not_ended, is_before_group) =
            (b.cmp(Cmp::Ne, place, ENDED), b.cmp(Cmp::Ult, place, self.first_of_group));
        let mut questions: Values = smallvec![has_not_ended];
        questions.extend((self.first_of_group > FIRST).then(|| b.and(has_not_ended, is_before_group)));
        let barrier = Op::strongest_barrier(sites.iter().map(|site| b.f[site.1].op));
        let answers = vote(b, Vote { questions: &questions, round, barrier });
        // The group's barrier opens in the first round in which no sub-group was still on its way.
        let (has_turn, is_busy) = (self.has_turn(b, place), answers.get(1).copied().unwrap_or_else(|| b.bool(false)));
        let is_open = b.not(is_busy);
        let goes_next = b.select(is_before_group, has_turn, is_open);

        let mut cases: Values = smallvec![place, b.constant(Type::I32, STARTING)];
        let mut resumes: Vec<Edge> = vec![self.meet.into(), start.into()];
        for (&(block, operation), number) in sites.iter().zip(FIRST..) {
            let resume = b.f.split_block(block, 1);
            b.f[block].insts.clear();
            self.wait_at(&mut b.f.at(block), number);
            b.f.at(block).jump(self.meet, &[]);
            cases.push(b.constant(Type::I32, number));
            let mut edge = Edge::from(resume);
            if let Op::Group(..) = b.f[operation].op {
                // Everyone takes part in each round. A work-item takes the result only as it goes on from there.
                let (is_there, each_round) = (b.cmp(Cmp::Eq, place, number), b.f.add(b.f[operation].clone()));
                b.mask_operands(each_round, is_there);
                b.place(each_round);
                edge.args.push(each_round);
                (b.f[operation].op, b.f[operation].args) = (Op::Param, Values::new());
                b.f[resume].params.push(operation);
            }
            resumes.push(edge);
        }
        let (next, end) = (b.add(round, 1), b.f.add_block(&[]));
        b.branch(answers[0], Edge::new(self.head, &[next, goes_next]), end);
        b.f.at(end).ret(&[]);

        b.enter(self.head);
        let place = self.place(b);
        cases[0] = b.select(may_go, place, ENDED);
        b.exit(ExitKind::Switch, &cases, resumes);
    }
}

impl Builder<'_> {
    /// Gives a group operation operands that change nothing, for a work-item that is not `present`.
    pub fn mask_operands(&mut self, operation: Value, present: Value) {
        let Inst { op: Op::Group(group, _), args, .. } = self.f[operation].clone() else { return };
        for (index, arg) in args.into_iter().enumerate() {
            let idle = if index == 0 { group.neutral(self.ty(arg)) } else { 0 };
            self.f[operation].args[index] = self.select(present, arg, idle);
        }
    }
}
