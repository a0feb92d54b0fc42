//! Finds block parameters that get the same expression on every edge. LLVM makes them when it moves a
//! computation into the arms of a branch, and they hide that the value is uniform.

use super::{Builder, Function, Inst, Op, Value, Values};

const MAX_DEPTH: usize = 5;

impl Function {
    /// Computes each such parameter in its block instead. `is_stable` says whether a load always gives the same.
    pub fn merge_equal_inputs(&mut self, is_stable: impl Fn(&Self, &Inst) -> bool) {
        let inputs = self.param_inputs();
        let mut merged = vec![false; self.values.len()];
        for block in self.reverse_postorder().into_iter().skip(1) {
            let mut head = Vec::new();
            for param in self[block].params.clone() {
                let mut others = inputs.of(param).filter(|&input| self.resolve(input) != param);
                let Some(first) = others.next() else { continue };
                let others: Values = others.collect();
                if others.iter().all(|&other| self.is_equal(first, other, MAX_DEPTH, &is_stable)) {
                    let rest = std::mem::replace(&mut self[block].insts, head);
                    let value = rebuild(&mut self.at(block), first, &others);
                    head = std::mem::replace(&mut self[block].insts, rest);
                    self.replace(param, value);
                    merged[param.index()] = true;
                }
            }
            self[block].insts.splice(0..0, head);
        }
        if merged.contains(&true) {
            self.retain_params(|param| !merged[param.index()]);
            self.apply_replacements();
            self.remove_dead_code();
        }
    }

    fn is_equal(&self, left: Value, right: Value, depth: usize, is_stable: &impl Fn(&Self, &Inst) -> bool) -> bool {
        let (left, right) = (self.resolve(left), self.resolve(right));
        let (x, y) = (&self[left], &self[right]);
        left == right
            || (depth > 0
                && (x.op, x.ty, x.flags) == (y.op, y.ty, y.flags)
                && !matches!(x.op, Op::Extract(_))
                && (x.op.is_pure() || (matches!(x.op, Op::Load(_)) && is_stable(self, x)))
                && x.args.iter().zip(&y.args).all(|(&left, &right)| self.is_equal(left, right, depth - 1, is_stable)))
    }
}

/// A copy of the part of `first` that the equal `others` do not share with it.
fn rebuild(b: &mut Builder, first: Value, others: &[Value]) -> Value {
    let first = b.f.resolve(first);
    let Inst { op, ty, flags, args, .. } = b.f[first].clone();
    if op.is_constant() || others.iter().all(|&other| b.f.resolve(other) == first) {
        return first;
    }
    let arg = |(index, arg): (usize, Value)| {
        let others: Values = others.iter().map(|&other| b.f[b.f.resolve(other)].args[index]).collect();
        rebuild(b, arg, &others)
    };
    let args: Values = args.into_iter().enumerate().map(arg).collect();
    b.flagged(op, ty, &args, flags)
}
