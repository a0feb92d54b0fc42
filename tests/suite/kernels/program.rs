//! A small structured language of kernels. `text` writes it as LLVM, and `model` says what it means.

use super::expression::{Expr, Op, Query, Type, Variable};

/// How many words [`Array::Input`] has.
pub const INPUT: u64 = 512;
/// How many words each work-item has in [`Array::Output`] and in each private array.
pub const SLOTS: u64 = 4;
pub const COUNTERS: u64 = 8;

#[derive(Clone, Debug)]
pub struct Program {
    pub seed: u64,
    pub shape: Shape,
    /// The type of every array's elements.
    pub word: Type,
    pub sub_groups: SubGroups,
    pub body: Block,
    /// The values of [`Argument::ALL`] in each launch.
    pub launches: Vec<Arguments>,
}

/// Axes beyond `dimensions` have one work-item.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub dimensions: usize,
    pub group: [u64; 3],
    pub groups: [u64; 3],
    pub offset: [u64; 3],
}

impl Shape {
    pub fn group_size(&self) -> u64 {
        self.group.iter().product()
    }

    pub fn items(&self) -> [u64; 3] {
        [0, 1, 2].map(|axis| self.group[axis] * self.groups[axis])
    }

    pub fn item_count(&self) -> u64 {
        self.items().iter().product()
    }

    /// A work-item's place among all, with x running fastest.
    pub fn global_index(&self) -> Expr {
        self.linear(Query::GlobalSize, |axis| Query::GlobalId.along(axis) - Query::GlobalOffset.along(axis))
    }

    pub fn local_index(&self) -> Expr {
        self.linear(Query::LocalSize, |axis| Query::LocalId.along(axis))
    }

    pub fn group_index(&self) -> Expr {
        self.linear(Query::NumGroups, |axis| Query::GroupId.along(axis))
    }

    /// The product of `size` along each axis.
    pub fn total(&self, size: Query) -> Expr {
        (1..self.dimensions).fold(size.along(0), |product, axis| product * size.along(axis))
    }

    fn linear(&self, size: Query, id: impl Fn(usize) -> Expr) -> Expr {
        let last = self.dimensions - 1;
        (0..last).rev().fold(id(last), |outer, axis| outer * size.along(axis) + id(axis))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SubGroups {
    Unused,
    AnySize,
    Required(u64),
}

/// The scalar parameters of every kernel, all of 64 bits.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    /// 0 to 7.
    Choice,
    /// How many of 256 checks fail.
    Rate,
    /// 1 to 20.
    Divisor,
    /// At most [`INPUT`].
    Length,
    /// Added to an id: small, or close to where 32 or 64 bits wrap around.
    Shift,
    /// Like `Shift`, less the global offset along x.
    Base,
    /// Small, or a little past `Shift`.
    Bound,
}

impl Argument {
    pub const ALL: [Self; 7] =
        [Self::Choice, Self::Rate, Self::Divisor, Self::Length, Self::Shift, Self::Base, Self::Bound];
}

pub type Arguments = [u64; Argument::ALL.len()];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Private = 0,
    Global = 1,
    Local = 3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Array {
    /// Noise that nobody writes.
    Input,
    Output,
    /// A word for each work-item, which those of its group may read.
    Scratch,
    Counters,
    /// How often each work-item reported a failure.
    Reports,
    /// Each work-item's sub-group times [`LANES`], plus its lane. The driver chooses them, so the model must be told.
    Places,
    /// A pointer argument, where the other local arrays are variables. All have a word for each work-item.
    Dynamic,
    Shared,
    Lanes,
    Private,
    Spare,
    /// In a callee, the copy of `Private` that it was given by value.
    Passed,
}

pub const LANES: u64 = 1000;

impl Array {
    /// The first [`BUFFERS`](Self::BUFFERS) are the kernel's buffers.
    pub const ALL: [Self; 12] = {
        use Array::*;
        [Input, Output, Scratch, Counters, Reports, Places, Dynamic, Shared, Lanes, Private, Spare, Passed]
    };
    pub const BUFFERS: usize = 6;

    pub fn space(self) -> Space {
        match self {
            Self::Dynamic | Self::Shared | Self::Lanes => Space::Local,
            Self::Private | Self::Spare | Self::Passed => Space::Private,
            _ => Space::Global,
        }
    }

    pub fn length(self, shape: &Shape) -> u64 {
        match (self, self.space()) {
            (Self::Input, _) => INPUT,
            (Self::Output, _) => SLOTS * shape.item_count(),
            (Self::Counters, _) => COUNTERS,
            (_, Space::Global) => shape.item_count(),
            (_, Space::Local) => shape.group_size(),
            (_, Space::Private) => SLOTS,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Group,
    SubGroup,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    /// The only one that is not reported.
    Quiet,
    Return,
    Unreachable,
    Trap,
}

/// What the live work-items of a group or sub-group compute together, each from its own value.
#[derive(Clone, Debug)]
pub enum Collective {
    Reduce(Op),
    ScanInclusive(Op),
    ScanExclusive(Op),
    All,
    Any,
    /// The bits of the first 32 lanes.
    Ballot,
    /// These three are unspecified where the lane is absent.
    Broadcast(Expr),
    Shuffle(Expr),
    ShuffleXor(Expr),
}

pub type Block = Vec<Statement>;

#[derive(Clone, Debug)]
pub enum Statement {
    Assign(Variable, Expr),
    Store {
        pointer: Expr,
        value: Expr,
    },
    /// Of [`SLOTS`] words, by `memcpy` or as one value.
    Copy {
        to: Expr,
        from: Expr,
        as_value: bool,
    },
    Atomic {
        op: Op,
        pointer: Expr,
        value: Expr,
        old: Variable,
    },
    Barrier(Scope),
    Collective {
        scope: Scope,
        collective: Collective,
        value: Expr,
        result: Variable,
    },
    /// The arm with the selector's number, or else the last.
    Branch(Expr, Vec<Block>),
    /// Both halves in turn, until a `Break`. Where `midway` holds it starts with the second, which makes it irreducible.
    Loop {
        midway: Option<Expr>,
        halves: [Block; 2],
    },
    Break,
    Exit(Exit),
    /// Variables are passed by value, and only `results` come back. Calls with equal bodies share a function.
    Call {
        results: Vec<Variable>,
        inline: bool,
        body: Block,
    },
}

impl Statement {
    pub fn when(condition: Expr, then: Block) -> Self {
        Self::Branch(condition, vec![Block::new(), then])
    }

    pub fn unless(condition: Expr, otherwise: Block) -> Self {
        Self::Branch(condition, vec![otherwise, Block::new()])
    }

    pub fn blocks(&mut self) -> &mut [Block] {
        match self {
            Self::Branch(_, arms) => arms,
            Self::Loop { halves, .. } => halves,
            Self::Call { body, .. } => std::slice::from_mut(body),
            _ => &mut [],
        }
    }
}

/// Every block that is one step smaller: less a statement, or with an inner block in its place. Late statements go
/// first, since they use the early ones.
pub fn smaller(block: &Block) -> Vec<Block> {
    let mut all = Vec::new();
    for (index, statement) in block.iter().enumerate().rev() {
        let mut replace = |with: &[Statement]| all.push([&block[..index], with, &block[index + 1..]].concat());
        replace(&[]);
        for (position, inner) in statement.clone().blocks().iter().enumerate().filter(|(_, it)| !it.is_empty()) {
            if !matches!(statement, Statement::Loop { .. }) || !breaks_out(inner) {
                replace(inner);
            }
            for less in smaller(inner) {
                let mut changed = statement.clone();
                changed.blocks()[position] = less;
                replace(&[changed]);
            }
        }
    }
    all
}

fn breaks_out(block: &Block) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Branch(_, arms) => arms.iter().any(breaks_out),
        other => matches!(other, Statement::Break),
    })
}
