//! Operations that several passes spell out in plain instructions, which need nothing of a driver's library.

use crate::ir::{FloatCmp::*, *};

/// Two operands of a reduction, reduced.
pub fn combine(b: &mut Builder, reduction: Reduction, x: Value, y: Value) -> Value {
    use Reduction::*;
    match reduction {
        IAdd => b.add(x, y),
        FAdd => b.binary(Op::FAdd, x, y),
        FMin => extreme(b, Intrinsic::MinimumNum, x, y, Flags::NONE),
        FMax => extreme(b, Intrinsic::MaximumNum, x, y, Flags::NONE),
        SMin | UMin | SMax | UMax => {
            let is_less = b.cmp(Cmp::less(matches!(reduction, SMin | SMax)), x, y);
            if matches!(reduction, SMin | UMin) { b.select(is_less, x, y) } else { b.select(is_less, y, x) }
        }
    }
}

/// What a lane for which `holds` is true or false adds to one word of a ballot.
pub fn ballot_bit(b: &mut Builder, word: u8, holds: Value, lane: Value) -> Value {
    let (own_word, position, one) = (b.lshr(lane, 5), b.and(lane, 31), b.constant(Type::I32, 1));
    let (is_in_word, bit) = (b.cmp(Cmp::Eq, own_word, u64::from(word)), b.shl(one, position));
    let counts = b.and(holds, is_in_word);
    b.select(counts, bit, 0)
}

/// The minimum or maximum with -0 below +0, which either returns or ignores a NaN.
pub fn extreme(b: &mut Builder, which: Intrinsic, x: Value, y: Value, flags: Flags) -> Value {
    let wants_least = matches!(which, Intrinsic::Minimum | Intrinsic::MinimumNum);
    let keeps_nan = matches!(which, Intrinsic::Minimum | Intrinsic::Maximum);
    if keeps_nan && b.ty(x).bits() > 16 && !flags.contains(Flags::NO_SIGNED_ZERO) {
        return by_difference(b, wants_least, x, y);
    }
    let mut takes_x = if wants_least { b.fcmp(Olt, x, y) } else { b.fcmp(Olt, y, x) };
    if !flags.contains(Flags::NO_NAN) {
        let tested = if keeps_nan { x } else { y };
        let is_nan = b.fcmp(Uno, tested, tested);
        takes_x = b.or(takes_x, is_nan);
    }
    let chosen = b.select(takes_x, x, y);
    if flags.contains(Flags::NO_SIGNED_ZERO) {
        return chosen;
    }
    // Equal numbers differ at most in the sign of zero.
    let (equal, x_bits, y_bits) = (b.fcmp(Oeq, x, y), b.bits_of(x), b.bits_of(y));
    let merged = b.binary(if wants_least { Op::Or } else { Op::And }, x_bits, y_bits);
    let merged = b.reinterpret(merged, b.ty(x));
    b.select(equal, merged, chosen)
}

/// The sign of the difference also orders the zeros, and it is a NaN if either operand is.
fn by_difference(b: &mut Builder, wants_least: bool, x: Value, y: Value) -> Value {
    let difference = b.binary(Op::FSub, x, y);
    let bits = b.bits_of(difference);
    let is_less = b.is_negative(bits);
    let chosen = if wants_least { b.select(is_less, x, y) } else { b.select(is_less, y, x) };
    let (x_is_nan, y_is_nan) = (b.fcmp(Uno, x, x), b.fcmp(Uno, y, y));
    let has_nan = b.or(x_is_nan, y_is_nan);
    b.select(has_nan, difference, chosen)
}
