//! The types that a random module draws from, and their constants.

use std::fmt;

use fastrand::Rng;

/// A pointer with [`ROOM`](super::memory::ROOM) initialized bytes behind it. Only its space shows in LLVM's type.
#[derive(Clone, Copy, PartialEq)]
pub struct Pointer {
    pub space: u8,
    pub writable: bool,
    pub align: usize,
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Int(usize),
    Float(&'static str, usize),
    Pointer(Pointer),
    Vector(usize, Box<Type>),
    Array(usize, Box<Type>),
    Struct { fields: Vec<Type>, packed: bool },
}

pub const FLOATS: [Type; 4] =
    [Type::Float("half", 16), Type::Float("bfloat", 16), Type::Float("float", 32), Type::Float("double", 64)];

pub fn list(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Pointer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.space == 0 { out.write_str("ptr") } else { write!(out, "ptr addrspace({})", self.space) }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(width) => write!(out, "i{width}"),
            Self::Float(name, _) => out.write_str(name),
            Self::Pointer(pointer) => pointer.fmt(out),
            Self::Vector(lanes, lane) => write!(out, "<{lanes} x {lane}>"),
            Self::Array(length, element) => write!(out, "[{length} x {element}]"),
            Self::Struct { fields, packed: false } => write!(out, "{{{}}}", list(fields)),
            Self::Struct { fields, packed: true } => write!(out, "<{{{}}}>", list(fields)),
        }
    }
}

impl Type {
    pub fn random_int(random: &mut Rng) -> Self {
        Self::Int(match random.u8(..10) {
            0..3 => 8 << random.u8(..4),
            3..5 => [1, 2, 24, 33, 63, 65, 96, 128, 128, 129, 256][random.usize(..11)],
            5..8 => random.usize(1..64),
            8 => random.usize(65..128),
            _ => random.usize(65..260),
        })
    }

    /// The element of a vector, or the type itself.
    pub fn lane(&self) -> &Self {
        if let Self::Vector(_, lane) = self { lane } else { self }
    }

    /// A scalar or vector of the same shape.
    pub fn with_lane(&self, lane: Self) -> Self {
        if let Self::Vector(lanes, _) = self { Self::Vector(*lanes, lane.into()) } else { lane }
    }

    pub fn is_int(&self) -> bool {
        matches!(self.lane(), Self::Int(_))
    }

    pub fn is_float(&self) -> bool {
        matches!(self.lane(), Self::Float(..))
    }

    pub fn is_number(&self) -> bool {
        self.is_int() || self.is_float()
    }

    pub fn bits(&self) -> usize {
        match self {
            Self::Int(bits) | Self::Float(_, bits) => *bits,
            Self::Vector(lanes, lane) => lanes * lane.bits(),
            _ => panic!("{self} is no number"),
        }
    }

    /// Empty for all but aggregates.
    pub fn fields(&self) -> Vec<Self> {
        match self {
            Self::Array(length, element) => vec![(**element).clone(); *length],
            Self::Struct { fields, .. } => fields.clone(),
            _ => Vec::new(),
        }
    }

    /// `scalar` in every lane.
    pub fn splat(&self, scalar: impl fmt::Display) -> String {
        if let Self::Vector(_, lane) = self { format!("splat ({lane} {scalar})") } else { scalar.to_string() }
    }

    /// `None` if the type holds a pointer.
    pub fn constant(&self, random: &mut Rng) -> Option<String> {
        let mut each = |parts: Vec<Self>| {
            parts.iter().map(|part| Some(format!("{part} {}", part.constant(random)?))).collect::<Option<Vec<_>>>()
        };
        Some(match self {
            Self::Pointer(_) => return None,
            Self::Vector(lanes, lane) => format!("<{}>", list(each(vec![(**lane).clone(); *lanes])?)),
            Self::Array(0, _) => "zeroinitializer".into(),
            Self::Array(..) => format!("[{}]", list(each(self.fields())?)),
            Self::Struct { packed: false, .. } => format!("{{{}}}", list(each(self.fields())?)),
            Self::Struct { packed: true, .. } => format!("<{{{}}}>", list(each(self.fields())?)),
            Self::Float(..) => ["0.0", "-0.0", "1.0", "-1.5", "0.375", "7.0", "1024.0"][random.usize(..7)].into(),
            Self::Int(width) => {
                let (one, low) = (num_bigint::BigInt::from(1), random.usize(..*width));
                let value = match random.u8(..5) {
                    0 => random.i8(-2..4).into(),
                    1 => &one << low,
                    2 => (&one << low) - 1,
                    3 => -(&one << low),
                    _ => (0..width.div_ceil(64)).fold(one.clone(), |bits, _| (bits << 64) + random.u64(..)),
                };
                (value & ((one << width) - 1u8)).to_string()
            }
        })
    }
}
