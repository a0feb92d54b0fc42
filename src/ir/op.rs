//! Operations. Unless a comment says otherwise, one means what its LLVM namesake means.

use super::{FunctionId, GlobalId, Type};
pub use rspirv::spirv::{BuiltIn, OpenclStd100Op as Math, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // These five stand in no block.
    /// The bits of a scalar, zero-extended. A pointer constant is null.
    Const(u64),
    /// An integer of over 64 bits. The arguments are its 64-bit constants, lowest first.
    WideConst,
    Global(GlobalId),
    Param,
    /// A replaced value, until its uses are updated.
    Alias,

    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    ICmp(Cmp),
    FAdd,
    FSub,
    FMul,
    FDiv,
    FNeg,
    FCmp(FloatCmp),
    Select,
    Freeze,

    Trunc,
    ZExt,
    SExt,
    Bitcast,
    FloatCast,
    FloatToUInt,
    FloatToSInt,
    UIntToFloat,
    SIntToFloat,
    PtrToInt,
    IntToPtr,
    SpaceCast,

    /// A vector with its argument in every lane.
    Splat,
    /// Arguments: vector, 64-bit lane.
    Lane,
    /// Arguments: vector, the lane's new value, 64-bit lane.
    WithLane,

    /// A pointer plus a 64-bit number of bytes.
    PtrAdd,
    /// A pointer plus a 64-bit number of elements of this size. No analysis knows it, so it is made last.
    Element(u16),
    /// `count` elements of private memory.
    Alloca {
        element: Type,
        count: u32,
        align: Align,
    },
    Load(Align),
    /// Arguments: pointer, value.
    Store(Align),
    /// Arguments: destination, source, 64-bit length.
    MemCopy(Align, Align),
    MemMove(Align, Align),
    /// Arguments: destination, byte, 64-bit length.
    MemSet(Align),
    /// Arguments: pointer, value, expected value; as many as the kind needs. Gives the old value.
    Atomic(Atomic, Scope, Ordering),
    Fence(Scope, Semantics),
    /// The scope of the work-items that meet, and the scope of the memory that is ordered.
    Barrier(Scope, Scope, Semantics),
    Group(Group, Scope),

    Intrinsic(Intrinsic),
    /// An instruction of OpenCL.std, `printf` included.
    Math(Math),
    /// One component of a built-in variable.
    BuiltIn(BuiltIn, u8),
    Call(FunctionId),
    /// A call to a function of the driver, by its place in [`Module::imports`](super::Module::imports).
    Import(u32),
    Extract(u32),
}

/// The logarithm of an alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    /// No driver gains from more than a page, and SPIR-V's operand cannot hold LLVM's largest.
    pub fn new(bytes: u64) -> Self {
        Self(bytes.max(1).trailing_zeros().min(12) as u8)
    }

    pub fn of(ty: Type) -> Self {
        Self::new(ty.size().next_power_of_two())
    }

    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    /// What is left of the alignment `offset` bytes further on.
    pub fn at(self, offset: u64) -> Self {
        Self::new(self.bytes() | offset)
    }
}

/// Greater-than is written as less-than with the operands swapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cmp {
    Eq,
    Ne,
    Ult,
    Ule,
    Slt,
    Sle,
}

impl Cmp {
    pub fn less(signed: bool) -> Self {
        if signed { Self::Slt } else { Self::Ult }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Slt | Self::Sle)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatCmp {
    Oeq,
    One,
    Olt,
    Ole,
    Ueq,
    Une,
    Ult,
    Ule,
    Ord,
    Uno,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Load,
    Store,
    Exchange,
    CompareExchange,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    FAdd,
    FSub,
    FMin,
    FMax,
    FMinimum,
    FMaximum,
    IncWrap,
    DecWrap,
    SubCond,
    SubSat,
}

/// The numbers are SPIR-V's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering {
    Relaxed = 0,
    Acquire = 2,
    Release = 4,
    AcquireRelease = 8,
    SeqCst = 16,
}

impl Ordering {
    /// A load cannot release, and a store cannot acquire.
    pub fn for_access(self, kind: Atomic) -> Self {
        match (kind, self) {
            (Atomic::Load, Self::Release) | (Atomic::Store, Self::Acquire) => Self::Relaxed,
            (Atomic::Load, Self::AcquireRelease) => Self::Acquire,
            (Atomic::Store, Self::AcquireRelease) => Self::Release,
            _ => self,
        }
    }
}

/// An ordering and the memory that it covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Semantics {
    pub ordering: Ordering,
    pub local: bool,
    pub global: bool,
    pub image: bool,
}

impl Semantics {
    pub const LOCAL: Self = Self { ordering: Ordering::SeqCst, local: true, global: false, image: false };

    pub fn all(ordering: Ordering) -> Self {
        Self { ordering, local: true, global: true, image: false }
    }

    pub fn bits(self) -> u32 {
        self.ordering as u32 | u32::from(self.local) << 8 | u32::from(self.global) << 9 | u32::from(self.image) << 11
    }
}

/// What a group or sub-group does together. The first argument is the value, the second a 32-bit lane.
///
/// Each works among the work-items that reach it together. For a shuffle or a ballot that may be any part of a
/// sub-group. The others need all that have not exited, unless the target has non-uniform votes or arithmetic.
/// The `groups` pass leaves only `Shuffle`, `ShuffleXor`, `All`, `Any`, `Ballot` and `Reduce`, on 32 or 64 bits, and
/// for a work-group only the votes and `Reduce`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    /// The value of the lane that each work-item names. It is unspecified if that lane is absent or does not exist.
    Shuffle,
    /// The lane is one's own xor, minus or plus the second argument.
    ShuffleXor,
    ShuffleUp,
    ShuffleDown,
    /// A shuffle in which all name the same lane.
    Broadcast,
    /// Of a boolean.
    All,
    Any,
    /// One of four 32-bit words, with a bit set for each lane that is present and whose boolean is true.
    Ballot(u8),
    /// A scan goes by the lane or the local linear id, and an empty one gives the identity: +0 for `FAdd`. The order of
    /// a float sum is free. `FMin` and `FMax` skip a NaN.
    Reduce(Reduction, Scan),
    /// A `Reduce` that any part of a sub-group may reach. Of booleans, `UMin` is `All` and `UMax` is `Any`.
    ReduceActive(Reduction, Scan),
}

impl Group {
    /// The operand that leaves the result of a vote or reduction as it is.
    pub fn neutral(self, ty: Type) -> u64 {
        match self {
            // The first lane gets the empty sum, which is the positive zero.
            Self::Reduce(Reduction::FAdd, Scan::Exclusive) => 0,
            Self::All | Self::Reduce(Reduction::UMin, _) => u64::MAX,
            Self::Reduce(Reduction::SMin, _) => ty.sign_bit() - 1,
            Self::Reduce(Reduction::SMax | Reduction::FAdd, _) => ty.sign_bit(),
            Self::Reduce(Reduction::FMin, _) => ty.infinity(),
            Self::Reduce(Reduction::FMax, _) => ty.infinity() | ty.sign_bit(),
            _ => 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    IAdd,
    FAdd,
    SMin,
    UMin,
    FMin,
    SMax,
    UMax,
    FMax,
}

/// The numbers are SPIR-V's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scan {
    Total = 0,
    Inclusive = 1,
    Exclusive = 2,
}

/// What the `intrinsics` pass expands. A `bool` says whether the operands are signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    Abs,
    Min(bool),
    Max(bool),
    Compare(bool),
    /// Whether the operation overflows; its result is a separate, plain instruction.
    AddOverflows(bool),
    SubOverflows(bool),
    MulOverflows(bool),
    AddSat(bool),
    SubSat(bool),
    ShlSat(bool),
    FunnelLeft,
    FunnelRight,
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    ByteSwap,
    BitReverse,
    FloatToIntSat(bool),
    Minimum,
    Maximum,
    MinimumNum,
    MaximumNum,
    MulAdd,
    PowI,
    Ldexp,
    IsClass(u16),
}

bitflags::bitflags! {
    /// Promises and permissions on an instruction. Dropping any but `VOLATILE` is always right.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        // The fast-math bits are those of LLVM's C API.
        const NO_NAN = 1 << 1;
        const NO_INF = 1 << 2;
        const NO_SIGNED_ZERO = 1 << 3;
        const RECIPROCAL = 1 << 4;
        const CONTRACT = 1 << 5;
        const FAST = 0x7f;
        const NO_SIGNED_WRAP = 1 << 7;
        const NO_UNSIGNED_WRAP = 1 << 8;
        const IN_BOUNDS = 1 << 9;
        const VOLATILE = 1 << 10;
    }
}

impl Flags {
    pub const NONE: Self = Self::empty();

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl Op {
    pub const LOCAL_BARRIER: Self = Self::Barrier(Scope::Workgroup, Scope::Workgroup, Semantics::LOCAL);
    pub const PRINTF: Self = Self::Math(Math::printf);

    /// One barrier of the group that orders all that those among `ops` order, and local memory.
    pub fn strongest_barrier(ops: impl IntoIterator<Item = Self>) -> Self {
        let (mut widest, mut all) = (Scope::Workgroup, Semantics::LOCAL);
        for op in ops {
            if let Self::Barrier(_, scope, semantics) = op {
                widest = std::cmp::min_by_key(widest, scope, |&it| it as u32);
                (all.global, all.image) = (all.global || semantics.global, all.image || semantics.image);
            }
        }
        Self::Barrier(Scope::Workgroup, widest, all)
    }

    /// Whether the instruction may run where it would not have.
    pub fn is_harmless(self) -> bool {
        self.is_pure() && !self.is_division() && !matches!(self, Self::Extract(_))
    }

    /// Whether the value is available everywhere in its function.
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Const(_) | Self::WideConst | Self::Global(_))
    }

    /// Whether other work-items must take part.
    pub fn is_collective(self) -> bool {
        matches!(self, Self::Barrier(..) | Self::Group(..))
    }

    /// Whether the instruction depends on how the group is divided into sub-groups.
    pub fn is_for_sub_group(self) -> bool {
        match self {
            Self::BuiltIn(variable, _) => {
                variable != BuiltIn::WorkDim && built_in_shape(variable) == Some((Type::I32, false))
            }
            _ => matches!(self, Self::Barrier(Scope::Subgroup, ..) | Self::Group(_, Scope::Subgroup)),
        }
    }

    pub fn may_take_lock(self) -> bool {
        matches!(self, Self::Atomic(kind, ..) if kind != Atomic::Store)
    }

    pub fn is_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }

    /// Whether the instruction matters even if its result is not used.
    pub fn has_effect(self) -> bool {
        use Op::*;
        match self {
            Store(_) | MemCopy(..) | MemMove(..) | MemSet(_) | Atomic(..) | Fence(..) | Barrier(..) => true,
            Call(_) | Import(_) => true,
            Math(math) => math == self::Math::printf || writes_last_argument(math),
            _ => false,
        }
    }

    /// Whether the result follows from the arguments alone, for one work-item.
    pub fn is_pure(self) -> bool {
        !self.has_effect() && !matches!(self, Self::Load(_) | Self::Alloca { .. } | Self::Param | Self::Group(..))
    }

    /// How many leading arguments are addresses that the instruction reads or writes.
    pub fn addresses(self) -> usize {
        match self {
            Self::Load(_) | Self::Store(_) | Self::MemSet(_) | Self::Atomic(..) => 1,
            Self::MemCopy(..) | Self::MemMove(..) => 2,
            _ => 0,
        }
    }
}

/// Whether a second result comes back through a pointer.
pub fn writes_last_argument(math: Math) -> bool {
    matches!(math, Math::fract | Math::frexp | Math::lgamma_r | Math::modf | Math::remquo | Math::sincos)
}

/// The type of a built-in variable's components, and whether it has three.
pub fn built_in_shape(variable: BuiltIn) -> Option<(Type, bool)> {
    use BuiltIn::*;
    match variable {
        GlobalInvocationId
        | GlobalOffset
        | LocalInvocationId
        | WorkgroupId
        | GlobalSize
        | WorkgroupSize
        | EnqueuedWorkgroupSize
        | NumWorkgroups => Some((Type::I64, true)),
        GlobalLinearId | LocalInvocationIndex => Some((Type::I64, false)),
        SubgroupId
        | SubgroupLocalInvocationId
        | WorkDim
        | SubgroupSize
        | SubgroupMaxSize
        | NumSubgroups
        | NumEnqueuedSubgroups => Some((Type::I32, false)),
        _ => None,
    }
}
