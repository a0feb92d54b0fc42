//! Counting, reversing and funnel-shifting bits.

use crate::ir::*;

/// An integer as native words, lowest first, and the number of zeros that pad the last.
fn words(b: &mut Builder, x: Value) -> (Values, u64) {
    let width = b.ty(x).bits();
    let word = Type::int(width.next_power_of_two().clamp(8, 64));
    let cut = |start: u32| {
        let shifted = b.lshr(x, u64::from(start));
        b.unsigned(shifted, word)
    };
    ((0..width).step_by(64).map(cut).collect(), (width.next_multiple_of(word.bits()) - width).into())
}

/// Leading zeros, trailing zeros or ones, as a native integer.
pub fn count(b: &mut Builder, which: Intrinsic, x: Value) -> Value {
    let (mut words, padding) = words(b, x);
    let (word, top) = (b.ty(words[0]), words.len() - 1);
    let math = match which {
        Intrinsic::LeadingZeros => Math::clz,
        Intrinsic::TrailingZeros => {
            words[top] = b.or(words[top], !(word.mask() >> padding));
            words.reverse();
            Math::ctz
        }
        _ => Math::popcount,
    };
    let mut total = b.math(math, &words[..1]);
    for &next in &words[1..] {
        let here = b.math(math, &[next]);
        let both = b.add(here, total);
        let is_zero = if math == Math::popcount { b.bool(true) } else { b.cmp(Cmp::Eq, next, 0) };
        total = b.select(is_zero, both, here);
    }
    b.sub(total, if math == Math::clz { padding } else { 0 })
}

/// Reverses the order of an integer's groups of `group` bits.
pub fn reverse(b: &mut Builder, x: Value, group: u32) -> Value {
    let (words, padding) = words(b, x);
    let word = b.ty(words[0]).bits();
    let padded = Type::int(word * words.len() as u32);
    let mut result = b.constant(padded, 0);
    for (mut value, position) in words.into_iter().rev().zip(0..) {
        for step in (group.ilog2()..word.ilog2()).map(|log| 1u64 << log) {
            // Runs of `step` ones and zeros in turn.
            let mask = u64::MAX / ((1 << step) + 1);
            let (low, high) = (b.and(value, mask), b.lshr(value, step));
            let (up, down) = (b.shl(low, step), b.and(high, mask));
            value = b.or(up, down);
        }
        let value = b.unsigned(value, padded);
        let placed = b.shl(value, 64 * position);
        result = b.or(result, placed);
    }
    let result = b.lshr(result, padding);
    b.unsigned(result, b.ty(x))
}

pub fn funnel(b: &mut Builder, left: bool, high: Value, low: Value, amount: Value) -> Value {
    let ty = b.ty(high);
    let width = u64::from(ty.bits());
    let amount = match b.f.bits(amount) {
        _ if width == 1 => return if left { high } else { low },
        Some(known) => b.constant(ty, known % width),
        None if width.is_power_of_two() => b.and(amount, width - 1),
        None => b.binary(Op::URem, amount, width),
    };
    let (main, main_shift, other, other_shift) =
        if left { (high, Op::Shl, low, Op::LShr) } else { (low, Op::LShr, high, Op::Shl) };
    // Two steps, since a shift by the whole width is undefined.
    let last = b.constant(ty, width - 1);
    let rest = b.sub(last, amount);
    let other = b.binary(other_shift, other, 1);
    let (main, other) = (b.binary(main_shift, main, amount), b.binary(other_shift, other, rest));
    b.or(main, other)
}
