//! Types. The importer takes aggregates and vectors apart, so there are only scalars until the `cpu` pass.

/// The numbers are LLVM's address spaces. Until the `spaces` pass has run, `Private` can point anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Private = 0,
    Global = 1,
    Constant = 2,
    Local = 3,
    Generic = 4,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Int(u16),
    Half,
    BFloat,
    Float,
    Double,
    Ptr(Space),
    /// The several results of a call, which [`Op::Extract`](super::Op::Extract) takes apart.
    Tuple,
    /// `bits` is the size of one lane. A constant has the same value in each.
    Vector {
        bits: u8,
        is_float: bool,
        lanes: u8,
    },
}

impl Type {
    pub const BOOL: Self = Self::Int(1);
    pub const I8: Self = Self::Int(8);
    pub const I16: Self = Self::Int(16);
    pub const I32: Self = Self::Int(32);
    pub const I64: Self = Self::Int(64);

    pub fn int(bits: u32) -> Self {
        Self::Int(u16::try_from(bits).expect("the importer limits widths"))
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Void | Self::Tuple => 0,
            Self::Int(bits) => bits.into(),
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double | Self::Ptr(_) => 64,
            Self::Vector { bits, lanes, .. } => u32::from(bits) * u32::from(lanes),
        }
    }

    /// A vector of a legal scalar. Pointers become integers.
    pub fn times(self, lanes: u8) -> Self {
        if lanes == 1 { self } else { Self::Vector { bits: self.bits() as u8, is_float: self.is_float(), lanes } }
    }

    /// A scalar, with as many lanes as `other`.
    pub fn like(self, other: Self) -> Self {
        self.times(other.lanes())
    }

    pub fn lanes(self) -> u8 {
        if let Self::Vector { lanes, .. } = self { lanes } else { 1 }
    }

    pub fn is_vector(self) -> bool {
        self.lanes() > 1
    }

    /// The type of a vector's lanes, or a scalar itself.
    pub fn lane(self) -> Self {
        match self {
            Self::Vector { bits, is_float: false, .. } => Self::Int(bits.into()),
            Self::Vector { bits: 16, .. } => Self::Half,
            Self::Vector { bits: 32, .. } => Self::Float,
            Self::Vector { .. } => Self::Double,
            scalar => scalar,
        }
    }

    /// The bytes that a store writes.
    pub fn size(self) -> u64 {
        self.bits().div_ceil(8).into()
    }

    /// All ones in the type's low 64 bits.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.lane().bits().clamp(1, 64))
    }

    /// The type that holds this one in memory.
    pub fn in_memory(self) -> Self {
        if self.lane() == Self::BOOL { Self::I8.like(self) } else { self }
    }

    pub fn as_int(self) -> Self {
        Self::int(self.bits())
    }

    pub fn is_int(self) -> bool {
        matches!(self, Self::Int(_))
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::BFloat | Self::Float | Self::Double)
    }

    pub fn is_ptr(self) -> bool {
        matches!(self, Self::Ptr(_))
    }

    /// An integer that SPIR-V has arithmetic for.
    pub fn is_native_int(self) -> bool {
        matches!(self, Self::Int(8 | 16 | 32 | 64))
    }

    /// An integer that SPIR-V has no type for.
    pub fn is_odd_int(self) -> bool {
        self.is_int() && self != Self::BOOL && !self.is_native_int()
    }

    pub fn space(self) -> Option<Space> {
        if let Self::Ptr(space) = self { Some(space) } else { None }
    }

    /// The stored bits of a float's significand.
    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::Half => 10,
            Self::BFloat => 7,
            Self::Float => 23,
            _ => 52,
        }
    }

    pub fn exponent_bias(self) -> u64 {
        (1 << (self.bits() - self.fraction_bits() - 2)) - 1
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.lane().bits() - 1)
    }

    pub fn infinity(self) -> u64 {
        (2 * self.exponent_bias() + 1) << self.fraction_bits()
    }

    /// The bits of the float 2^`exponent`, or of infinity if that is too large.
    pub fn power_of_two(self, exponent: i64) -> u64 {
        let bias = self.exponent_bias() as i64;
        ((exponent.min(bias + 1) + bias) as u64) << self.fraction_bits()
    }
}

/// A struct with no implicit padding, as runs of naturally aligned scalars.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Layout {
    pub runs: Vec<(Type, u64)>,
}

impl Layout {
    pub fn push(&mut self, ty: Type, count: u64) {
        match self.runs.last_mut() {
            _ if count == 0 => {}
            // Drivers look for buffers in a struct's own fields, so each pointer is one.
            Some(last) if last.0 == ty && !ty.is_ptr() => last.1 += count,
            _ => self.runs.push((ty, count)),
        }
    }
}
