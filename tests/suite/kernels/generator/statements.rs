//! The choice of a statement, and those that a work-item does by itself.

use super::{Generator, Kind, Level, weight};
use crate::kernels::expression::{BOOL, Expr, I32, I64, Op, Operand, Predicate, Type};
use crate::kernels::program::{Argument, Array, COUNTERS, Exit, INPUT, SLOTS, Scope, Statement};

impl Generator {
    pub fn statements(&mut self) {
        for _ in 0..self.random.usize(1..4) {
            self.statement();
        }
    }

    pub fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        let nests = self.place.depth < 3 && self.budget > 0;
        let together = |kind| self.has(kind) && self.may_meet(Scope::Group);
        self.one_of(&[
            (3, &Self::new_variable),
            (3, &Self::assignment),
            (3, &Self::store),
            (weight(self.has(Kind::Private), 2), &Self::copy),
            (weight(self.has(Kind::Atomics), 2), &Self::atomic),
            (weight(self.has(Kind::Exits), 4), &Self::check),
            (weight(self.has(Kind::Affine), 5), &Self::checked_load),
            (weight(self.has(Kind::Affine) && self.place.depth < 3, 2), &Self::array_loop),
            (weight(self.has(Kind::Exits) && self.place.depth < 3, 2), &Self::thinning_loop),
            (weight(nests, 6), &Self::branch),
            (weight(nests, 5), &Self::repeat),
            (weight(nests && self.has(Kind::Callees), 4), &Self::call),
            (weight(self.shares() && !self.pending.reads_of_others, 2), &|g| g.write_own(g.state.expr())),
            (weight(together(Kind::Barriers), 4), &Self::barrier),
            (weight(together(Kind::Barriers), 5), &Self::exchange),
            (weight(together(Kind::Barriers), 3), &Self::overwrite),
            (weight(together(Kind::Barriers) && self.has(Kind::Atomics), 1), &Self::histogram),
            (weight(together(Kind::Trees), 4), &Self::tree),
            (weight(together(Kind::Collectives), 5), &|g| g.collective(Scope::Group)),
            (weight(self.may_meet(Scope::SubGroup), 6), &|g| g.collective(Scope::SubGroup)),
            (weight(self.may_meet(Scope::SubGroup), 5), &Self::shuffle),
            (weight(self.may_meet(Scope::SubGroup), 2), &Self::sub_group_exchange),
        ]);
    }

    fn new_variable(&mut self) {
        let level = self.level();
        let value = match self.random.u8(..8) {
            0 if self.has(Kind::Private) => {
                let pointer = self.own_word();
                return self.keep(pointer, Level::Item);
            }
            1 => self.value(Type::Float, level),
            2 | 3 => self.value(BOOL, level),
            4 => {
                let narrow = Type::Int(self.pick(&[8, 16]));
                self.value(narrow, level)
            }
            _ => self.number(level),
        };
        self.keep(value, level);
    }

    fn value(&mut self, of: Type, level: Level) -> Expr {
        if of == BOOL {
            return self.condition(level);
        }
        let number = self.number(level);
        if of == Type::Float { self.float(number) } else { number.to(of) }
    }

    fn assignment(&mut self) {
        let here = self.place.level;
        let Some(known) = self.known(|it| it.assignable && it.level >= here) else {
            let number = self.number(Level::Item);
            return self.stir(number);
        };
        let (variable, level) = (known.variable, self.level().min(known.level));
        let value = match variable.of {
            Type::Pointer(_) => Some(self.own_word()).filter(|it| it.of() == variable.of).unwrap_or(variable.expr()),
            Type::Float => variable.binary(Op::FMul, Expr::float(0.7)).binary(Op::FAdd, self.value(Type::Float, level)),
            // In a branch, this makes a value depend on the condition by control flow alone.
            of if self.chance(0.3) => of.constant(self.random.u64(..100)),
            of if self.chance(0.5) => variable + self.value(of, level),
            of => self.value(of, level),
        };
        self.push(Statement::Assign(variable, value));
    }

    fn store(&mut self) {
        let passed = self.place.in_callee && self.has(Kind::Private) && self.chance(0.3);
        let pointer = if passed { Array::Passed.at(self.slot()) } else { self.own_word() };
        let level = self.level();
        let value = self.number(level).to(self.word);
        self.push(Statement::Store { pointer, value });
    }

    pub fn fill_private_arrays(&mut self) {
        for slot in 0..SLOTS {
            self.push(Statement::Store { pointer: Array::Private.at(slot), value: self.state + 1000 * slot });
        }
        let (from, as_value) = (Array::Input.at(self.shape.global_index()), self.random.bool());
        self.push(Statement::Copy { to: Array::Spare.at(0), from, as_value });
    }

    fn copy(&mut self) {
        let mut ends = vec![Array::Private.at(0), Array::Spare.at(0)];
        ends.extend(self.strided.then(|| self.output(0.expr())));
        ends.extend(self.place.in_callee.then(|| Array::Passed.at(0)));
        let to = ends.swap_remove(self.random.usize(..ends.len()));
        ends.push(Array::Input.at(self.number(Level::Item) % (INPUT - SLOTS)));
        let (from, as_value) = (ends.swap_remove(self.random.usize(..ends.len())), self.random.bool());
        self.push(Statement::Copy { to, from, as_value });
    }

    pub fn atomic_on(&mut self, op: Op, pointer: Expr, value: Expr) -> Expr {
        let old = self.fresh(self.word);
        self.push(Statement::Atomic { op, pointer, value: value.to(self.word), old });
        old.expr()
    }

    /// Each counter has one operation, so the order does not show.
    fn atomic(&mut self) {
        let level = self.level();
        let value = self.number(level);
        match self.random.u64(..5) {
            counter @ 0..3 => {
                self.atomic_on([Op::Add, Op::Xor, Op::UMax][counter as usize], Array::Counters.at(counter), value)
            }
            3 => {
                // Who gets which ticket is left to chance, but each is drawn once.
                let ticket = self.atomic_on(Op::Add, Array::Counters.at(3), 1.expr());
                self.atomic_on(Op::Add, Array::Counters.at(ticket.clone() % 4 + 4), ticket)
            }
            _ => {
                let bin = self.number(Level::Item) % (COUNTERS - 4) + 4;
                self.atomic_on(Op::Add, Array::Counters.at(bin), value)
            }
        };
    }

    fn exit_unless(&mut self, passes: Expr) {
        // Only the kernel's own `ret` is an exit.
        let exits = [Exit::Unreachable, Exit::Trap, Exit::Return, Exit::Quiet];
        let exit = Statement::Exit(self.pick(&exits[..if self.place.in_callee { 2 } else { 4 }]));
        let mut path = self.nested(Level::Item, |g| {
            if g.chance(0.2) {
                g.store();
            }
        });
        path.push(exit);
        self.push(Statement::unless(passes, path));
    }

    /// Fails at the rate that an argument gives. What follows would fault for a work-item that failed and went on.
    pub fn check(&mut self) {
        let level = self.level();
        let number = self.number(level);
        self.check_of(number);
    }

    pub fn check_of(&mut self, number: Expr) {
        let hash = ((number.to(I32) ^ self.random.u64(..)) * 0x9E37_79B1) >> 24;
        let passes = self.temporary(hash.is(Predicate::Uge, Argument::Rate));
        self.exit_unless(passes.expr());
        match self.random.u8(..3) {
            0 => self.stir(self.state.binary(Op::UDiv, passes.select(3, 0))),
            1 => self.stir(Array::Input.at(passes.select(self.state.to(I64) % INPUT, 1 << 48)).load(self.word)),
            _ => {}
        }
    }

    /// A load behind a bounds check, in one of its spellings.
    pub fn checked_load(&mut self) {
        let index = self.affine();
        let index = self.temporary(index);
        let inside = match self.random.u8(..4) {
            0 => index.is(Predicate::Sge, 0) & index.is(Predicate::Slt, Argument::Length),
            1 => Argument::Length.to(index.of).is(Predicate::Ugt, index),
            _ => index.is(Predicate::Ult, Argument::Length),
        };
        let element = Array::Input.at(index).load(self.word);
        if self.has(Kind::Exits) && self.chance(0.5) {
            self.exit_unless(inside);
            return self.keep(element, Level::Item);
        }
        let then = self.nested(Level::Item, |g| {
            g.stir(element);
            if g.random.bool() {
                g.store();
            }
        });
        self.push(Statement::when(inside, then));
    }
}
