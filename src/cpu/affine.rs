//! A value of several neighbouring work-items, as its value for the first and its step from one to the next.

use crate::analysis::affine::Slope;
use crate::analysis::range::possible_bits;
use crate::ir::*;

#[derive(Clone, Copy)]
pub struct Affine {
    pub first: Value,
    /// An integer of the value's size.
    pub step: Value,
    /// What is known of the step before the kernel runs.
    pub slope: Slope,
}

pub fn step_type(ty: Type) -> Type {
    if ty.is_int() { ty } else { Type::I64 }
}

impl Affine {
    pub fn uniform(b: &mut Builder, value: Value) -> Self {
        Self::with_slope(b, value, 0)
    }

    pub fn with_slope(b: &mut Builder, first: Value, slope: i64) -> Self {
        Self { first, step: b.constant(step_type(b.ty(first)), slope as u64), slope: Slope::exactly(slope) }
    }

    pub fn is_uniform(self) -> bool {
        self.slope == Slope::ZERO
    }

    /// The instruction for the first work-item.
    pub fn first_of(b: &mut Builder, inst: &Inst, operands: &[Self]) -> Value {
        b.speculate(Inst { args: operands.iter().map(|it| it.first).collect(), ..inst.clone() })
    }

    /// An instruction for which [`Slope::of`] has found `slope`.
    pub fn of(b: &mut Builder, inst: &Inst, operands: &[Self], slope: Slope) -> Self {
        let first = Self::first_of(b, inst, operands);
        if let Some(slope) = slope.constant() {
            return Self::with_slope(b, first, slope);
        }
        let step = match (inst.op, operands) {
            (Op::Add | Op::PtrAdd, [left, right]) => b.add(left.step, right.step),
            (Op::Sub, [left, right]) => b.sub(left.step, right.step),
            (Op::Mul, [factor, other] | [other, factor]) if factor.is_uniform() => b.mul(other.step, factor.first),
            (Op::Shl, [value, count]) => {
                b.speculate(Inst { args: smallvec::smallvec![value.step, count.first], ..inst.clone() })
            }
            (Op::Xor, [value, _]) => b.neg(value.step),
            (Op::Select, [condition, then, otherwise]) => b.select(condition.first, then.step, otherwise.step),
            _ => b.unsigned(operands[0].step, step_type(inst.ty)),
        };
        Self { first, step, slope }
    }

    /// The value for the work-item that comes `distance` after the first.
    pub fn at(self, b: &mut Builder, distance: Value) -> Value {
        if self.is_uniform() {
            return self.first;
        }
        let distance = b.unsigned(distance, b.ty(self.step));
        let growth = b.mul(distance, self.step);
        if b.ty(self.first).is_ptr() { b.offset(self.first, growth) } else { b.add(self.first, growth) }
    }
}

/// LLVM writes a sum whose terms share no bit as an `or`.
pub fn add_disjoint_bits(f: &mut Function) {
    let is_sum = |inst: &Inst| {
        inst.op == Op::Or
            && inst.ty.is_native_int()
            && possible_bits(f, inst.args[0]) & possible_bits(f, inst.args[1]) == 0
    };
    for value in f.insts().filter(|it| is_sum(it.1)).map(|it| it.0).collect::<Vec<_>>() {
        f[value].op = Op::Add;
    }
}
