//! Branches, loops and calls.

use super::{Generator, Kind, Known, Level, Pending};
use crate::kernels::expression::{Expr, I32, I64, Op, Operand, Predicate, Query};
use crate::kernels::program::{Argument, Array, Block, Statement};

/// `while`: the test comes first.
pub fn while_loop(more: Expr, mut body: Block) -> Statement {
    body.insert(0, Statement::unless(more, vec![Statement::Break]));
    Statement::Loop { midway: None, halves: [body, Block::new()] }
}

impl Generator {
    /// Of a branch or a loop. Where work-items may meet inside, it mostly keeps them together.
    fn control_level(&mut self) -> Level {
        if self.has(Kind::SubGroups) && self.has(Kind::SomeSubGroups) && self.chance(0.5) {
            Level::SubGroup
        } else if self.has(Kind::NestedBarriers) && self.chance(0.5) {
            Level::Group
        } else {
            self.level()
        }
    }

    pub fn branch(&mut self) {
        let level = self.control_level();
        let (selector, ways) = if self.chance(0.15) { (self.number(level) & 3, 3) } else { (self.condition(level), 2) };
        let (before, surely_full) = (self.pending, self.random.usize(..ways));
        let (mut arms, mut after) = (Vec::new(), Pending::default());
        for way in 0..ways {
            // Unless the group stays together, one arm can race with another.
            if level.max(self.place.level) == Level::Group {
                self.pending = before;
            }
            let is_full = way == surely_full || self.random.bool();
            arms.push(if is_full { self.nested(level, Self::statements) } else { Block::new() });
            after = after.or(self.pending);
        }
        self.pending = after;
        self.push(Statement::Branch(selector, arms));
    }

    /// Up to four rounds, tested at the top or at the bottom. It may have a second exit, and a second entry.
    pub fn repeat(&mut self) {
        let level = self.control_level().max(self.place.level);
        let count = self.number(level) & 3;
        let (count, round) = (self.temporary(count), self.pick(&[I32, I64]).constant(0));
        let round = self.temporary(round);
        let midway = (self.has(Kind::Irreducible) && self.chance(0.7)).then(|| self.condition(level));
        let may_meet = level == Level::Group && self.has(Kind::NestedBarriers) && self.shares();
        if may_meet && self.random.bool() {
            self.pending = Pending::ANYTHING;
        }
        let before = self.pending;
        self.known.push(Known { variable: round, level, assignable: false });

        let mut first = self.nested(level, Self::statements);
        if self.chance(0.25) {
            first.push(Statement::when(self.condition(level), vec![Statement::Break]));
        }
        self.pending = if midway.is_some() { self.pending.or(before) } else { self.pending };
        let at_the_break = self.pending;
        let mut second = self.nested(level, |g| {
            if midway.is_some() || first.len() < 3 && g.random.bool() {
                g.statement();
            }
            // The next round must not find more pending than the first did.
            if may_meet && g.pending.or(before) != before {
                g.barrier();
            }
        });
        self.pending = self.pending.or(before).or(at_the_break);
        second.push(Statement::Assign(round, round + 1));

        let predicate =
            if midway.is_some() { Predicate::Ult } else { self.pick(&[Predicate::Ult, Predicate::Slt, Predicate::Ne]) };
        let test = |more| Statement::unless(more, vec![Statement::Break]);
        let form = self.random.u8(..3);
        match form {
            0 => first.insert(0, test(round.is(predicate, count))),
            1 => second.push(test(round.is(predicate, count))),
            _ => second.push(test(round.is(Predicate::Ule, count))),
        }
        let whole = Statement::Loop { midway, halves: [first, second] };
        // Rotated, as LLVM leaves a loop: a guard before it, and the test at its end.
        self.push(if form == 1 { Statement::when(count.is(Predicate::Ne, 0), vec![whole]) } else { whole });
    }

    /// A uniform loop that work-items leave by an error, each in another round. Only the rest agree on its values.
    pub fn thinning_loop(&mut self) {
        let (count, total) = ((self.number(Level::Group) & 3) + 1, self.number(Level::Group));
        let [count, total, round] = [count, total, I64.constant(0)].map(|value| self.temporary(value));
        let body = self.nested(Level::Group, |g| {
            g.push(Statement::Assign(total, total * 5 + round));
            g.check_of(round * 1000 + g.shape.global_index());
            g.push(Statement::Assign(round, round + 1));
            g.push(Statement::unless(round.is(Predicate::Ult, count), vec![Statement::Break]));
        });
        self.push(Statement::Loop { midway: None, halves: [body, Block::new()] });
        self.offer(total, Level::Group);
    }

    /// A sum of floats, whose order must stay: over a grid-stride loop, or along a row as in a matrix product.
    pub fn array_loop(&mut self) {
        let sum = self.temporary(Expr::float(0.0));
        let (first, step, end, level) = if self.random.bool() {
            (self.shape.global_index(), self.shape.total(Query::GlobalSize), Argument::Length, Level::Item)
        } else {
            (0.expr(), 1.expr(), Argument::Divisor, Level::Group)
        };
        let index = self.temporary(first);
        let body = self.nested(level, |g| {
            let mut term = g.float(Array::Input.at(index).load(g.word));
            if level == Level::Group {
                let across = Array::Input.at(index * Argument::Choice + g.shape.local_index());
                term = term.binary(Op::FMul, g.float(across.load(g.word)));
            }
            g.push(Statement::Assign(sum, sum.binary(Op::FAdd, term)));
            if g.chance(0.3) {
                g.checked_load();
            }
            g.push(Statement::Assign(index, index + step));
        });
        let predicate = self.pick(&[Predicate::Ult, Predicate::Slt]);
        self.push(while_loop(index.is(predicate, end), body));
        self.offer(sum, Level::Item);
    }

    pub fn call(&mut self) {
        let (level, twice) = (self.level(), self.chance(0.3));
        let result = self.fresh(I32);
        if twice && self.place.level == Level::Group {
            self.pending = Pending::ANYTHING;
        }
        let body = self.nested(Level::Group, |g| {
            g.place.in_callee = true;
            g.statements();
            let value = g.number(level).to(result.of);
            g.push(Statement::Assign(result, value));
        });
        let call = Statement::Call { results: vec![self.state, result], inline: self.random.bool(), body };
        if twice {
            self.push(call.clone());
        }
        self.push(call);
        self.offer(result, level);
    }
}
