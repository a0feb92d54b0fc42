//! Simplifications made as instructions are built, so that general expansions come out short.

use super::{Builder, Cmp, FloatCmp, Op, Type, Value};

pub fn sign_extend(bits: u64, ty: Type) -> i64 {
    let unused = 64 - ty.bits().min(64);
    (bits << unused) as i64 >> unused
}

/// A binary operation on operands of type `ty`. The result may have stray high bits.
pub fn evaluate(op: Op, ty: Type, left: u64, right: u64) -> Option<u64> {
    let (signed_left, signed_right) = (sign_extend(left, ty), sign_extend(right, ty));
    let in_range = right < ty.bits().into();
    Some(match op {
        Op::Add => left.wrapping_add(right),
        Op::Sub => left.wrapping_sub(right),
        Op::Mul => left.wrapping_mul(right),
        Op::And => left & right,
        Op::Or => left | right,
        Op::Xor => left ^ right,
        Op::UDiv => left.checked_div(right)?,
        Op::SDiv => signed_left.checked_div(signed_right)? as u64,
        Op::URem => left.checked_rem(right)?,
        Op::Shl if in_range => left << right,
        Op::LShr if in_range => left >> right,
        Op::AShr if in_range => (signed_left >> right) as u64,
        Op::ICmp(cmp) => u64::from(match cmp {
            Cmp::Eq => left == right,
            Cmp::Ne => left != right,
            Cmp::Ult => left < right,
            Cmp::Ule => left <= right,
            Cmp::Slt => signed_left < signed_right,
            Cmp::Sle => signed_left <= signed_right,
        }),
        _ => return None,
    })
}

impl Builder<'_> {
    /// An existing value or a constant that equals the instruction.
    pub fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match *args {
            [value] if op == Op::Alias => Some(value),
            [first, ..] if ty.is_vector() || self.ty(first).is_vector() => self.fold_vector(op, ty, args),
            [value] => self.fold_cast(op, ty, value),
            [left, right] => self.fold_binary(op, ty, left, right),
            [condition, then, otherwise] if matches!(op, Op::Select) => match self.f[condition].op {
                Op::Const(0) => Some(otherwise),
                Op::Const(_) => Some(then),
                _ => (then == otherwise).then_some(then),
            },
            _ => None,
        }
    }

    fn fold_vector(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match (op, self.f[args[0]].op) {
            (Op::Splat | Op::Lane, Op::Const(bits)) => Some(self.constant(ty, bits)),
            (Op::Lane, Op::Splat) => Some(self.f[args[0]].args[0]),
            (Op::Or, Op::Const(0)) | (Op::Select, Op::Const(1)) => Some(args[1]),
            (Op::ZExt, _) if self.ty(args[0]) == ty => Some(args[0]),
            _ => None,
        }
    }

    fn fold_cast(&mut self, op: Op, ty: Type, value: Value) -> Option<Value> {
        use Op::*;
        let (inner, from) = (self.f[value].op, self.ty(value));
        match (op, inner) {
            (Trunc | ZExt | SExt | Bitcast | FloatCast | SpaceCast, _) if from == ty => Some(value),
            (Freeze, Const(_) | WideConst) => Some(value),
            (Trunc | ZExt | Bitcast | PtrToInt | SpaceCast, Const(bits)) | (IntToPtr, Const(bits @ 0)) => {
                Some(self.constant(ty, bits))
            }
            (SExt, Const(bits)) => {
                let signed = sign_extend(bits, from);
                Some(self.f.constant_from(ty, |limb| if limb == 0 { signed } else { signed >> 63 } as u64))
            }
            (Trunc, ZExt | SExt) | (Bitcast, Bitcast) => Some(self.f[value].args[0]).filter(|&it| self.ty(it) == ty),
            _ => None,
        }
    }

    fn fold_binary(&mut self, op: Op, ty: Type, left: Value, right: Value) -> Option<Value> {
        use Op::*;
        let ones = self.ty(left).mask();
        match (op, self.f[left].op, self.f[right].op) {
            (_, Const(x), Const(y)) if op != PtrAdd => {
                evaluate(op, self.ty(left), x, y).map(|bits| self.constant(ty, bits))
            }
            (Add | Sub | Or | Xor | Shl | LShr | AShr | PtrAdd, _, Const(0))
            | (Mul | UDiv, _, Const(1))
            | (Mul | And | Shl | LShr | AShr, Const(0), _) => Some(left),
            (Add | Or | Xor, Const(0), _) | (Mul, Const(1), _) | (Mul | And, _, Const(0)) => Some(right),
            (And, _, Const(bits)) | (Or, Const(bits), _) if bits == ones => Some(left),
            (And, Const(bits), _) | (Or, _, Const(bits)) if bits == ones => Some(right),
            // Drivers make a library call of `OpOrdered`.
            (FCmp(cmp @ (FloatCmp::Ord | FloatCmp::Uno)), _, other) if other == Const(0) || left == right => {
                Some(self.fcmp(if cmp == FloatCmp::Ord { FloatCmp::Oeq } else { FloatCmp::Une }, left, left))
            }
            (ICmp(Cmp::Ult), _, Const(0)) => Some(self.bool(false)),
            (ICmp(cmp), ..) if left == right => Some(self.bool(matches!(cmp, Cmp::Eq | Cmp::Ule | Cmp::Sle))),
            _ => None,
        }
    }
}
