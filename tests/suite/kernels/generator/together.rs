//! What work-items do together: barriers, and the calls of groups and sub-groups.

use super::control::while_loop;
use super::{Generator, Kind, Level, Pending};
use crate::kernels::expression::{BOOL, Expr, I32, I64, Op, Operand, Predicate, Query, Type, Variable};
use crate::kernels::program::{Argument, Array, Collective, Scope, Statement};

impl Generator {
    pub fn barrier(&mut self) {
        self.push(Statement::Barrier(Scope::Group));
        self.pending = Pending::default();
    }

    pub fn write_own(&mut self, value: Expr) {
        if self.pending.reads_of_others {
            self.barrier();
        }
        self.push(Statement::Store { pointer: self.shared(self.shape.local_index()), value });
        self.pending.writes = true;
    }

    pub fn exchange(&mut self) {
        self.write_own(self.state.expr());
        self.barrier();
        let level = if self.has(Kind::LoadedConditions) { self.level() } else { Level::Item };
        let theirs = self.read_shared(level);
        self.keep(theirs, level);
    }

    /// A load, and behind a barrier a store to the same word: whoever repeats the load gets another value.
    pub fn overwrite(&mut self) {
        let is_shared = self.random.bool();
        let pointer = if is_shared { self.shared(self.shape.local_index()) } else { self.own_word() };
        let pointer = self.temporary(pointer);
        let loaded = pointer.load(self.word);
        match self.random.u8(..3) {
            0 => self.keep(loaded, Level::Item),
            1 => self.keep(loaded.to(BOOL), Level::Item),
            _ => {
                let choice = self.temporary(I32.constant(11));
                self.push(Statement::when(loaded.to(BOOL), vec![Statement::Assign(choice, I32.constant(22))]));
                self.offer(choice, Level::Item);
            }
        }
        self.barrier();
        self.push(Statement::Store { pointer: pointer.expr(), value: pointer.load(self.word) ^ u64::MAX });
        self.pending.writes = is_shared;
        if self.random.bool() {
            self.barrier();
        }
    }

    pub fn histogram(&mut self) {
        let bin = (self.state >> 1).to(I64) % self.group_size();
        self.barrier();
        self.atomic_on(Op::Add, self.shared(bin), self.state.expr());
        self.barrier();
        self.keep(self.shared(self.shape.local_index()).load(self.word), Level::Item);
    }

    /// A reduction or a scan in the shared array, for a group of any size.
    pub fn tree(&mut self) {
        // The word of a work-item that has left may hold no float.
        let is_float = self.word == I32 && !self.has(Kind::Exits) && self.random.bool();
        let (of, op) = if is_float { (Type::Float, Op::FAdd) } else { (self.word, self.pick(&[Op::Add, Op::UMax])) };
        let leaf = if is_float { self.float(self.state.expr()) } else { self.state.expr() };
        self.write_own(leaf);

        let (own, size, form) = (self.shape.local_index(), self.group_size(), self.random.u8(..3));
        let halves = form == 0;
        let width = self.temporary(if halves { size.clone() >> 1 } else { 1.expr() });
        let (works, near, far) = match form {
            0 => (own.clone().is(Predicate::Ult, width), own.clone(), own + width),
            // Neighbours first, as in OpenCL.jl.
            1 => {
                let near = width * 2 * own;
                ((near.clone() + width).is(Predicate::Slt, size.clone()), near.clone(), near + width)
            }
            _ => (own.clone().is(Predicate::Uge, width), own.clone(), own - width),
        };
        let (is_by_neighbours, is_scan, meets_first) = (form == 1, form == 2, self.random.bool());
        if !meets_first {
            self.barrier();
        }
        let (sum, barrier) = (self.fresh(of), || vec![Statement::Barrier(Scope::Group)]);
        let both = self.shared(near.clone()).load(of).binary(op, self.shared(far).load(of));
        self.pending = Pending::ANYTHING;
        let add = self.nested(Level::Item, |g| {
            g.place.owns_word = !is_by_neighbours;
            if g.has(Kind::Exits) && g.chance(0.4) {
                g.check();
            }
            g.push(Statement::Assign(sum, both));
        });
        let store = vec![Statement::Store { pointer: self.shared(near), value: sum.expr() }];
        let work = if is_scan {
            [vec![Statement::when(works.clone(), add)], barrier(), vec![Statement::when(works, store)]].concat()
        } else {
            vec![Statement::when(works, [add, store].concat())]
        };
        let mut round = if meets_first { [barrier(), work] } else { [work, barrier()] }.concat();
        round.push(Statement::Assign(width, if halves { width >> 1 } else { width * 2 }));
        self.push(while_loop(if halves { width.is(Predicate::Ne, 0) } else { width.is(Predicate::Ult, size) }, round));
        if meets_first {
            self.barrier();
        }
        self.pending = Pending::default();
        let level = if is_scan || !self.has(Kind::LoadedConditions) { Level::Item } else { Level::Group };
        let result = self.read_shared(level);
        self.keep(result, level);
    }

    fn ask(&mut self, scope: Scope, collective: Collective, value: Expr) -> Variable {
        let result = self.fresh(if let Collective::Ballot = collective { I32 } else { value.of() });
        self.push(Statement::Collective { scope, collective, value, result });
        result
    }

    pub fn collective(&mut self, scope: Scope) {
        let whole = if scope == Scope::Group { Level::Group } else { Level::SubGroup };
        let op = self.pick(&[Op::Add, Op::Add, Op::UMin, Op::UMax, Op::SMin, Op::SMax]);
        let (collective, level) = match self.random.u8(..8) {
            0 => (Collective::ScanInclusive(op), Level::Item),
            1 => (Collective::ScanExclusive(op), Level::Item),
            2 => (Collective::All, whole),
            3 => (Collective::Any, whole),
            4 if scope == Scope::SubGroup => (Collective::Ballot, whole),
            5 if scope == Scope::SubGroup => (Collective::Broadcast(self.live_lane(Level::SubGroup)), whole),
            4 | 5 if self.shape.dimensions == 1 && !self.has(Kind::Exits) => {
                (Collective::Broadcast(Argument::Choice.expr() % self.group_size()), whole)
            }
            _ => (Collective::Reduce(op), whole),
        };
        // Even a uniform operand gives a scan that is not.
        let from = self.level().max(self.level());
        let is_vote = matches!(collective, Collective::All | Collective::Any | Collective::Ballot);
        let value = if is_vote { self.condition(from) } else { self.number(from) };
        let result = self.ask(scope, collective, value);
        self.offer(result, level);
    }

    fn live_lane(&mut self, level: Level) -> Expr {
        if !self.has(Kind::Exits) {
            return self.number(level).to(I32) % Query::SubGroupSize;
        }
        let last = self.ask(Scope::SubGroup, Collective::Reduce(Op::UMax), Query::SubGroupLocalId.expr());
        if level == Level::Item { self.condition(level).select(Query::SubGroupLocalId, last) } else { last.expr() }
    }

    pub fn shuffle(&mut self) {
        let value = self.number(Level::Item);
        if self.has(Kind::Exits) || self.random.bool() {
            let lane = self.live_lane(Level::Item);
            let theirs = self.ask(Scope::SubGroup, Collective::Shuffle(lane), value);
            return self.offer(theirs, Level::Item);
        }
        let mask = I32.constant(self.random.u64(1..8));
        let exists = (mask.clone() ^ Query::SubGroupLocalId).is(Predicate::Ult, Query::SubGroupSize);
        let theirs = self.ask(Scope::SubGroup, Collective::ShuffleXor(mask), value);
        self.keep(exists.select(theirs, 0), Level::Item);
    }

    /// Through local memory, between sub-group barriers.
    pub fn sub_group_exchange(&mut self) {
        let own = self.shape.local_index();
        let lane = self.live_lane(Level::Item);
        let partner = self.ask(Scope::SubGroup, Collective::Shuffle(lane), own.clone().to(I32));
        self.push(Statement::Store { pointer: Array::Lanes.at(own), value: self.state.expr() });
        self.push(Statement::Barrier(Scope::SubGroup));
        self.keep(Array::Lanes.at(partner).load(self.word), Level::Item);
        self.push(Statement::Barrier(Scope::SubGroup));
    }
}
