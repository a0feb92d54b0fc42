//! Numbers, conditions and addresses. Those of a [`Level`] are the same for all its live work-items.

use super::{Generator, Kind, Known, Level, weight};
use crate::kernels::expression::{BOOL, Cast, Expr, I32, I64, Op, Operand, Predicate, Query, Type};
use crate::kernels::program::{Argument, Array, INPUT, SLOTS};

const PREDICATES: [Predicate; 10] = {
    use Predicate::*;
    [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge]
};

impl Generator {
    pub fn level(&mut self) -> Level {
        let sub_group = if self.has(Kind::SubGroups) { Level::SubGroup } else { Level::Group };
        self.pick(&[Level::Group, sub_group, Level::Item, Level::Item])
    }

    pub fn known(&mut self, suits: impl Fn(&Known) -> bool) -> Option<Known> {
        let suitable: Vec<_> = self.known.iter().copied().filter(suits).collect();
        self.random.choice(suitable)
    }

    fn axis(&mut self) -> usize {
        if self.chance(0.6) { 0 } else { self.random.usize(..self.shape.dimensions) }
    }

    /// An integer of at least 32 bits.
    pub fn number(&mut self, level: Level) -> Expr {
        let first = self.leaf(level);
        let first =
            if first.of().bits() < 32 { first.resize(self.pick(&[Cast::ZExt, Cast::SExt]), I32) } else { first };
        if self.chance(0.6) {
            return first;
        }
        let (op, level) =
            (self.pick(&[Op::Add, Op::Sub, Op::Mul, Op::Xor, Op::UMin, Op::SMax]), self.level().min(level));
        first.binary(op, self.leaf(level))
    }

    fn leaf(&mut self, level: Level) -> Expr {
        if let Some(known) = self.known(|it| it.level == level).filter(|_| self.chance(0.4)) {
            return self.as_number(known.variable);
        }
        let loads = level == Level::Item || self.has(Kind::LoadedConditions);
        let [group, sub_group, item] = [Level::Group, Level::SubGroup, Level::Item].map(|it| it == level);
        self.one_of(&[
            (weight(group, 3), &|_| Argument::Choice.expr()),
            (weight(group, 1), &|g| g.random.u64(..9).expr()),
            (weight(group, 2), &|g| g.pick(&[Query::GroupId, Query::GroupId, Query::LocalSize]).along(g.axis())),
            (weight(group && self.has(Kind::SubGroups), 1), &|_| Query::NumSubGroups.expr()),
            (weight(sub_group, 5), &|g| g.pick(&[Query::SubGroupId, Query::SubGroupId, Query::SubGroupSize]).expr()),
            (weight(item, 3), &|g| g.state.expr()),
            (weight(item, 2), &|g| g.pick(&[Query::LocalId, Query::GlobalId]).along(g.axis())),
            (weight(item && self.has(Kind::SubGroups), 1), &|_| Query::SubGroupLocalId.expr()),
            (weight(item && self.has(Kind::Affine), 2), &|g| g.affine()),
            (weight(item, 2), &|g| g.own_word().load(g.word)),
            (weight(item && self.shares() && self.place.owns_word, 1), &|g| {
                g.shared(g.shape.local_index()).load(g.word)
            }),
            (weight(item && self.place.in_callee && self.has(Kind::Private), 2), &|g| {
                Array::Passed.at(g.slot()).load(g.word)
            }),
            (weight(loads, 2), &|g| Array::Input.at(g.leaf(level).to(I64) % INPUT).load(g.word)),
            (weight(loads && self.shares() && !self.pending.writes, 3), &|g| g.read_shared(level)),
        ])
    }

    /// No write may be pending.
    pub fn read_shared(&mut self, level: Level) -> Expr {
        self.pending.reads_of_others = true;
        let (own, size) = (self.shape.local_index(), self.group_size());
        let index = match (level, self.random.u8(..4)) {
            (Level::Item, 0) => size - 1 - own,
            (Level::Item, 1 | 2) => (own + self.random.u64(1..9)) % size,
            (Level::Group, 0) => 0.expr(),
            _ => self.leaf(level).to(I64) % size,
        };
        self.shared(index).load(self.word)
    }

    pub fn slot(&mut self) -> Expr {
        if self.chance(0.5) {
            return self.random.u64(..SLOTS).expr();
        }
        let level = self.level();
        self.leaf(level).to(I64) & (SLOTS - 1)
    }

    /// The address of a word that no other work-item touches.
    pub fn own_word(&mut self) -> Expr {
        if let Some(known) = self.known(|it| matches!(it.variable.of, Type::Pointer(_))).filter(|_| self.chance(0.4)) {
            return known.variable.expr();
        }
        let slot = self.slot();
        match self.random.u8(..if self.has(Kind::Private) { 6 } else { 1 }) {
            0 | 1 => self.output(slot),
            2 | 3 => Array::Private.at(slot),
            4 => Array::Spare.at(slot),
            _ => self.state.to(BOOL).select(Array::Private.at(slot.clone()), Array::Spare.at(slot)),
        }
    }

    pub fn condition(&mut self, level: Level) -> Expr {
        if let Some(known) = self.known(|it| it.level == level && it.variable.of == BOOL).filter(|_| self.chance(0.6)) {
            return known.variable.expr();
        }
        let item = level == Level::Item;
        self.one_of(&[
            (3, &|g| g.number(level).to(BOOL)),
            (3, &|g| (g.number(level) & 3).is(g.pick(&PREDICATES), g.random.u64(1..3))),
            (weight(item, 1), &|g| g.shape.local_index().is(g.pick(&PREDICATES), g.number(Level::Group) & 7)),
            (weight(item && self.has(Kind::Affine), 10), &|g| g.affine_test()),
        ])
    }

    fn affine_test(&mut self) -> Expr {
        let (index, predicate) = (self.affine(), self.pick(&PREDICATES));
        let bound = self.pick(&[Argument::Bound, Argument::Bound, Argument::Length]).to(index.of());
        let test = if self.chance(0.7) { index.is(predicate, bound) } else { bound.is(predicate, index) };
        if self.chance(0.2) { test.binary(self.pick(&[Op::And, Op::Or]), self.affine_test()) } else { test }
    }

    /// An id, or its quotient or remainder, scaled and shifted in 32 or 64 bits.
    pub fn affine(&mut self) -> Expr {
        let (of, axis) = (self.pick(&[I32, I64, I64]), self.axis());
        let (id, shift) = match self.random.u8(..6) {
            0 | 1 => (Query::GlobalId.along(axis), Argument::Base),
            2 => (Query::LocalId.along(axis), Argument::Shift),
            3 => (self.shape.global_index(), Argument::Shift),
            4 => (self.shape.local_index(), Argument::Shift),
            _ => (Query::GroupId.to(of) * Query::LocalSize + Query::LocalId, Argument::Shift),
        };
        let id = id.to(of);
        let mut index = match self.random.u8(..8) {
            0 => id,
            1 => id * self.pick(&[2, 3, u64::MAX]) + shift,
            2 => id * Argument::Choice + shift,
            3 => Argument::Bound.to(of) - id,
            4 => id + shift - 1,
            5 => (id + shift).binary(self.pick(&[Op::Add, Op::Sub]), Query::LocalId.along(axis)),
            _ => id + shift,
        };
        // As from a linear index to Cartesian ones.
        for divisor in [Argument::Divisor.expr(), Argument::Choice.expr() + 1] {
            if !self.chance(0.3) {
                break;
            }
            let (divide, rest) = self.pick(&[(Op::UDiv, Op::URem), (Op::SDiv, Op::SRem)]);
            let quotient = index.clone().binary(divide, divisor.clone());
            index = match self.random.u8(..5) {
                0 | 1 => quotient + self.random.u64(..2),
                2 => index.binary(rest, divisor),
                3 => index - quotient * divisor,
                _ => quotient * 24 + index.binary(rest, divisor),
            };
        }
        if self.chance(0.5) { index.resize(self.pick(&[Cast::ZExt, Cast::SExt]), I64) } else { index }
    }

    /// A float of at least 1.
    pub fn float(&mut self, number: Expr) -> Expr {
        ((number.to(I32) & 0xFFFF) + 1).cast(Cast::UIToFP, Type::Float).binary(Op::FMul, Expr::float(1.1))
    }
}
