//! Computes a value again somewhere else: earlier, for another iteration, or for another work-item.

use crate::analysis::affine::Counter;
use crate::ir::*;
use rustc_hash::FxHashMap;

/// Whether `value` is a short expression, that cannot fault, in the values that `is_given`.
pub fn follows_from(f: &Function, value: Value, is_given: impl Fn(Value) -> bool) -> bool {
    const MAX_STEPS: usize = 256;
    let mut work = vec![value];
    for _ in 0..MAX_STEPS {
        let Some(value) = work.pop() else { return true };
        if !(f[value].op.is_constant() || is_given(value)) {
            if !f[value].op.is_harmless() {
                return false;
            }
            work.extend(&f[value].args);
        }
    }
    false
}

/// Whether a driver that compiles for one group size knows the value.
pub fn follows_from_group_size(f: &Function, value: Value) -> bool {
    let built_in = |it: Value| if let Op::BuiltIn(variable, _) = f[it].op { Some(variable) } else { None };
    let mut work = vec![value];
    for _ in 0..32 {
        let Some(value) = work.pop() else { return true };
        if !f[value].op.is_pure() || built_in(value).is_some_and(|it| it != BuiltIn::WorkgroupSize) {
            return false;
        }
        work.extend(&f[value].args);
    }
    false
}

/// The new values so far. It starts with what replaces the inputs.
pub type Copies = FxHashMap<Value, Value>;

/// Builds a pure expression in the keys of `copies` and the values that `stays` accepts.
pub fn rebuild(b: &mut Builder, value: Value, copies: &mut Copies, stays: impl Fn(Value) -> bool) -> Value {
    let known = |f: &Function, copies: &Copies, value: Value| {
        copies.get(&value).copied().or_else(|| (f[value].op.is_constant() || stays(value)).then_some(value))
    };
    let mut work = vec![value];
    while let Some(&next) = work.last() {
        if known(b.f, copies, next).is_some() {
            work.pop();
        } else if let Some(&missing) = b.f[next].args.iter().find(|&&arg| known(b.f, copies, arg).is_none()) {
            work.push(missing);
        } else {
            let mut inst = b.f[next].clone();
            inst.args = inst.args.iter().filter_map(|&arg| known(b.f, copies, arg)).collect();
            copies.insert(next, b.speculate(inst));
        }
    }
    known(b.f, copies, value).expect("it was just built")
}

/// Builds what an integer counter grows by in each iteration: its next value, if it were zero.
pub fn step_of(b: &mut Builder, counter: &Counter, stays: impl Fn(Value) -> bool) -> Value {
    let zero = b.constant(b.ty(counter.param), 0);
    rebuild(b, counter.next, &mut Copies::from_iter([(counter.param, zero)]), stays)
}

impl Builder<'_> {
    /// Builds an instruction where the tests that kept it defined may not have run.
    pub fn speculate(&mut self, mut inst: Inst) -> Value {
        self.make_safe(&mut inst);
        self.flagged(inst.op, inst.ty, &inst.args, inst.flags)
    }

    /// Lets an instruction give some result for any operands, and the same as before wherever it had one.
    pub fn make_safe(&mut self, inst: &mut Inst) {
        let (ty, args) = (inst.ty, &mut inst.args);
        inst.flags &= Flags::FAST - Flags::NO_NAN - Flags::NO_INF;
        let constant = args.get(1).and_then(|&right| self.f.bits(right));
        if inst.op.is_division() && constant.is_none_or(|divisor| divisor == 0 || divisor == ty.mask()) {
            let mut faults = self.cmp(Cmp::Eq, args[1], 0);
            if matches!(inst.op, Op::SDiv | Op::SRem) {
                let is_lowest = self.cmp(Cmp::Eq, args[0], ty.sign_bit());
                let negates = self.cmp(Cmp::Eq, args[1], u64::MAX);
                let overflows = self.and(is_lowest, negates);
                faults = self.or(faults, overflows);
            }
            let one = self.constant(ty, 1);
            args[1] = self.select(faults, one, args[1]);
        } else if matches!(inst.op, Op::Shl | Op::LShr | Op::AShr) {
            args[1] = self.and(args[1], u64::from(ty.lane().bits() - 1));
        }
    }
}
