//! Random programs that are defined: free of races, and with each barrier reached by all or none.
//!
//! Each work-item stirs what it computes into one variable, its state, and stores that at the end.

mod control;
mod kinds;
mod launches;
mod statements;
mod together;
mod values;

use fastrand::Rng;
use harness::Platform;
pub use kinds::Kind;

use super::expression::{Cast, Expr, I32, I64, Operand, Query, Type, Variable};
use super::program::{Array, Block, Program, SLOTS, Scope, Shape, Statement, SubGroups};

/// Which live work-items agree on a value, or get to a place together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Group,
    SubGroup,
    Item,
}

#[derive(Clone, Copy)]
struct Known {
    variable: Variable,
    level: Level,
    /// A loop's counter is not.
    assignable: bool,
}

/// What may have happened to the shared array since the last barrier. Each work-item writes only its own word.
#[derive(Clone, Copy, Default, PartialEq)]
struct Pending {
    writes: bool,
    reads_of_others: bool,
}

impl Pending {
    const ANYTHING: Self = Self { writes: true, reads_of_others: true };

    fn or(self, other: Self) -> Self {
        Self { writes: self.writes || other.writes, reads_of_others: self.reads_of_others || other.reads_of_others }
    }
}

#[derive(Clone, Copy)]
struct Place {
    level: Level,
    depth: u8,
    in_callee: bool,
    /// Whether no other work-item writes this one's word of the shared array, as some trees do.
    owns_word: bool,
}

struct Generator {
    random: Rng,
    kinds: Vec<Kind>,
    shape: Shape,
    word: Type,
    /// Where work-items exchange values.
    shared: Array,
    /// Whether a work-item's words of output lie side by side, or those of neighbours do.
    strided: bool,
    state: Variable,
    variables: usize,
    /// How many more statements to choose.
    budget: usize,
    place: Place,
    known: Vec<Known>,
    pending: Pending,
    block: Block,
}

/// A program of the `needed` kinds, and some of the `allowed`. Gives the kinds too.
pub fn generate(seed: u64, needed: &[Kind], allowed: &[Kind]) -> (Program, Vec<Kind>) {
    let mut random = Rng::with_seed(seed);
    let mut takes = |kind: &Kind| {
        let chance = match kind {
            Kind::Barriers | Kind::NestedBarriers => 0.7,
            Kind::SomeSubGroups | Kind::ShortSubGroups | Kind::Affine | Kind::Grids | Kind::LoadedConditions => 0.5,
            _ => 0.35,
        };
        random.f32() < chance && allowed.contains(kind) || needed.contains(kind)
    };
    let kinds: Vec<_> = Kind::ALL.into_iter().filter(&mut takes).collect();
    let sub_groups = match random.u8(..4) {
        _ if !kinds.contains(&Kind::SubGroups) => SubGroups::Unused,
        0 => SubGroups::AnySize,
        _ if Platform::current() == Platform::PoclCuda => SubGroups::Required(32),
        _ => SubGroups::Required([4, 8, 8, 16, 32][random.usize(..5)]),
    };
    let shape = launches::shape(&mut random, &kinds, sub_groups);
    let launches = launches::arguments(&mut random, &shape);
    let word = if random.bool() { I32 } else { I64 };
    let generator = Generator {
        shared: [Array::Shared, Array::Shared, Array::Dynamic, Array::Scratch][random.usize(..4)],
        strided: random.bool(),
        state: Variable { number: 0, of: word },
        variables: 1,
        // Drivers treat simple kernels and intricate ones differently.
        budget: random.usize(2..14),
        place: Place { level: Level::Group, depth: 0, in_callee: false, owns_word: true },
        known: Vec::new(),
        pending: Pending::default(),
        block: Block::new(),
        kinds: kinds.clone(),
        random,
        shape,
        word,
    };
    (Program { seed, shape, word, sub_groups, launches, body: generator.body(needed) }, kinds)
}

impl Generator {
    fn body(mut self, needed: &[Kind]) -> Block {
        self.push(Statement::Assign(self.state, self.shape.global_index().to(self.word)));
        if self.has(Kind::Private) {
            self.fill_private_arrays();
        }
        if self.shares() && self.shared != Array::Scratch {
            self.write_own(self.state.expr());
        }
        if needed.contains(&Kind::Exits) {
            self.check();
        }
        while self.budget > 0 {
            self.statement();
        }
        // Otherwise the last barrier may stand in a branch, so that ways from different barriers meet in the tail.
        if needed.contains(&Kind::Barriers) && self.chance(0.7) {
            self.exchange();
        }
        self.forget(0);
        self.push(Statement::Store { pointer: self.output(0.expr()), value: self.state.expr() });
        self.block
    }

    fn has(&self, kind: Kind) -> bool {
        self.kinds.contains(&kind)
    }

    fn shares(&self) -> bool {
        self.has(Kind::Barriers) || self.has(Kind::Trees)
    }

    fn chance(&mut self, chance: f32) -> bool {
        self.random.f32() < chance
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// Does one of the choices, by their weights.
    fn one_of<T>(&mut self, choices: &[Choice<T>]) -> T {
        let mut ticket = self.random.usize(..choices.iter().map(|(weight, _)| weight).sum::<usize>());
        for (weight, choice) in choices {
            match ticket.checked_sub(*weight) {
                Some(rest) => ticket = rest,
                None => return choice(self),
            }
        }
        unreachable!("the ticket is below the sum")
    }

    fn push(&mut self, statement: Statement) {
        self.block.push(statement);
    }

    fn fresh(&mut self, of: Type) -> Variable {
        self.variables += 1;
        Variable { number: self.variables - 1, of }
    }

    /// A variable that only its maker uses.
    fn temporary(&mut self, value: Expr) -> Variable {
        let variable = self.fresh(value.of());
        self.push(Statement::Assign(variable, value));
        variable
    }

    /// Offers a variable to the statements that follow in this block. It lives to the block's end.
    fn offer(&mut self, variable: Variable, level: Level) {
        self.known.push(Known { variable, level: level.max(self.place.level), assignable: true });
    }

    fn keep(&mut self, value: Expr, level: Level) {
        let variable = self.temporary(value);
        self.offer(variable, level);
    }

    /// Stirs each variable into the state, except the first `kept`.
    fn forget(&mut self, kept: usize) {
        for known in self.known.split_off(kept) {
            self.stir(self.as_number(known.variable));
        }
    }

    fn as_number(&self, variable: Variable) -> Expr {
        match variable.of {
            Type::Int(_) => variable.expr(),
            Type::Float => variable.cast(Cast::Bitcast, I32),
            Type::Pointer(_) => variable.load(self.word),
        }
    }

    fn stir(&mut self, number: Expr) {
        let folded = if number.of().bits() > self.word.bits() { (number.clone() >> 32) ^ number } else { number };
        self.push(Statement::Assign(self.state, self.state * 3 + folded));
    }

    /// The block that `fill` makes, where the work-items of `level` are together.
    fn nested(&mut self, level: Level, fill: impl FnOnce(&mut Self)) -> Block {
        let (outer, place, known) = (std::mem::take(&mut self.block), self.place, self.known.len());
        self.place = Place { level: level.max(place.level), depth: place.depth + 1, ..place };
        fill(self);
        self.forget(known);
        self.place = place;
        std::mem::replace(&mut self.block, outer)
    }

    fn may_meet(&self, scope: Scope) -> bool {
        let allowed = self.place.depth == 0 || self.has(Kind::NestedBarriers);
        match scope {
            Scope::Group => allowed && self.place.level == Level::Group,
            Scope::SubGroup if self.place.level == Level::SubGroup => {
                self.has(Kind::SubGroups) && self.has(Kind::SomeSubGroups)
            }
            Scope::SubGroup => self.has(Kind::SubGroups) && self.may_meet(Scope::Group),
        }
    }

    /// One of a work-item's own words of output.
    fn output(&self, slot: Expr) -> Expr {
        let own = self.shape.global_index();
        let count = self.shape.total(Query::GlobalSize);
        Array::Output.at(if self.strided { own * SLOTS + slot } else { own + count * slot })
    }

    /// The word of the shared array that belongs to the work-item with this local index.
    fn shared(&self, index: impl Operand) -> Expr {
        match self.shared {
            Array::Scratch => self.shared.at(self.shape.group_index() * self.group_size() + index),
            local => local.at(index),
        }
    }

    fn group_size(&self) -> Expr {
        self.shape.total(Query::LocalSize)
    }
}

/// A weight, and a way to make something.
type Choice<'a, T> = (usize, &'a dyn Fn(&mut Generator) -> T);

fn weight(possible: bool, weight: usize) -> usize {
    if possible { weight } else { 0 }
}
