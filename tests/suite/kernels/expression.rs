//! The expressions of a [program](super::program), and operators to build them with.

use std::ops;

use super::program::{Argument, Array, Space};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Int(u32),
    Float,
    Pointer(Space),
}

pub const BOOL: Type = Type::Int(1);
pub const I32: Type = Type::Int(32);
pub const I64: Type = Type::Int(64);

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::Float => 32,
            Self::Pointer(_) => 64,
        }
    }

    pub fn wrap(self, number: u64) -> u64 {
        number & u64::MAX >> (64 - self.bits())
    }

    pub fn signed(self, bits: u64) -> i64 {
        (bits << (64 - self.bits())) as i64 >> (64 - self.bits())
    }

    pub fn constant(self, number: u64) -> Expr {
        Expr::Constant(self, self.wrap(number))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variable {
    pub number: usize,
    pub of: Type,
}

/// The names of these three, in lower case, are LLVM's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    LShr,
    UDiv,
    URem,
    SDiv,
    SRem,
    UMin,
    UMax,
    SMin,
    SMax,
    FAdd,
    FMul,
}

#[derive(Clone, Copy, Debug)]
pub enum Predicate {
    Eq,
    Ne,
    Ult,
    Ule,
    Ugt,
    Uge,
    Slt,
    Sle,
    Sgt,
    Sge,
}

#[derive(Clone, Copy, Debug)]
pub enum Cast {
    Trunc,
    ZExt,
    SExt,
    UIToFP,
    Bitcast,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Query {
    GlobalId,
    LocalId,
    GroupId,
    GlobalOffset,
    GlobalSize,
    LocalSize,
    NumGroups,
    SubGroupId,
    SubGroupLocalId,
    SubGroupSize,
    NumSubGroups,
}

impl Query {
    pub fn has_axes(self) -> bool {
        !matches!(self, Self::SubGroupId | Self::SubGroupLocalId | Self::SubGroupSize | Self::NumSubGroups)
    }

    pub fn along(self, axis: usize) -> Expr {
        Expr::Query(self, axis)
    }
}

#[derive(Clone, Debug)]
pub enum Expr {
    Constant(Type, u64),
    Variable(Variable),
    Argument(Argument),
    Query(Query, usize),
    Binary(Op, Box<[Expr; 2]>),
    Compare(Predicate, Box<[Expr; 2]>),
    Cast(Cast, Type, Box<Expr>),
    /// A condition, the value if it holds, and the other. Both are computed.
    Select(Box<[Expr; 3]>),
    /// An address.
    Element(Array, Box<Expr>),
    Load(Type, Box<Expr>),
}

impl Expr {
    pub fn of(&self) -> Type {
        match self {
            Self::Constant(of, _) | Self::Cast(_, of, _) | Self::Load(of, _) => *of,
            Self::Variable(variable) => variable.of,
            Self::Query(query, _) if !query.has_axes() => I32,
            Self::Argument(_) | Self::Query(..) => I64,
            Self::Binary(_, operands) => operands[0].of(),
            Self::Compare(..) => BOOL,
            Self::Select(operands) => operands[1].of(),
            Self::Element(array, _) => Type::Pointer(array.space()),
        }
    }

    pub fn float(number: f32) -> Self {
        Self::Constant(Type::Float, number.to_bits().into())
    }
}

/// What can stand for an expression. The second operand of an operator is resized to the type of the first.
pub trait Operand: Sized {
    fn expr(self) -> Expr;

    fn cast(self, cast: Cast, to: Type) -> Expr {
        Expr::Cast(cast, to, Box::new(self.expr()))
    }

    fn resize(self, extension: Cast, to: Type) -> Expr {
        match self.expr() {
            same if same.of() == to => same,
            Expr::Constant(I64, number) => to.constant(number),
            other if other.of().bits() > to.bits() => other.cast(Cast::Trunc, to),
            other => other.cast(extension, to),
        }
    }

    fn to(self, of: Type) -> Expr {
        self.resize(Cast::ZExt, of)
    }

    fn binary(self, op: Op, other: impl Operand) -> Expr {
        Expr::Binary(op, Box::new(alike(self, other)))
    }

    fn is(self, predicate: Predicate, other: impl Operand) -> Expr {
        Expr::Compare(predicate, Box::new(alike(self, other)))
    }

    fn select(self, then: impl Operand, otherwise: impl Operand) -> Expr {
        let [then, otherwise] = alike(then, otherwise);
        Expr::Select(Box::new([self.expr(), then, otherwise]))
    }

    fn load(self, of: Type) -> Expr {
        Expr::Load(of, Box::new(self.expr()))
    }
}

fn alike(first: impl Operand, second: impl Operand) -> [Expr; 2] {
    let first = first.expr();
    let second = second.to(first.of());
    [first, second]
}

impl Array {
    pub fn at(self, index: impl Operand) -> Expr {
        Expr::Element(self, Box::new(index.to(I64)))
    }
}

impl Operand for Expr {
    fn expr(self) -> Expr {
        self
    }
}

impl Operand for Variable {
    fn expr(self) -> Expr {
        Expr::Variable(self)
    }
}

impl Operand for Argument {
    fn expr(self) -> Expr {
        Expr::Argument(self)
    }
}

impl Operand for Query {
    fn expr(self) -> Expr {
        self.along(0)
    }
}

impl Operand for u64 {
    fn expr(self) -> Expr {
        I64.constant(self)
    }
}

macro_rules! operators {
    ($left:ty) => {
        operators!($left: Add add Add, Sub sub Sub, Mul mul Mul, Rem rem URem, Shr shr LShr);
        operators!($left: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
    };
    ($left:ty: $($name:ident $method:ident $op:ident),*) => {$(
        impl<T: Operand> ops::$name<T> for $left {
            type Output = Expr;

            fn $method(self, other: T) -> Expr {
                self.binary(Op::$op, other)
            }
        }
    )*};
}

operators!(Expr);
operators!(Variable);
