//! Finds values that are equal. LLVM moves a computation into the arms of a branch and joins the copies with
//! a phi, which hides that the value is uniform.

use super::{Builder, Function, Inst, Op, Value, Values};

const MAX_DEPTH: usize = 5;

impl Function {
    /// Moves to the entry each harmless instruction that only needs ids, sizes and arguments, once for all equals.
    pub fn hoist_invariants(&mut self, is_stable: impl Fn(&Self, &Inst) -> bool) {
        let mut available: Vec<bool> = self.values.iter().map(|inst| inst.op.is_constant()).collect();
        self.params().iter().for_each(|param| available[param.index()] = true);
        let (mut hoisted, mut known) = (Vec::new(), rustc_hash::FxHashMap::default());
        for block in self.reverse_postorder() {
            let mut insts = std::mem::take(&mut self[block].insts);
            insts.retain(|&value| {
                self.resolve_args(value);
                let inst = &self[value];
                // A library call is too costly to run where it may not be needed.
                let is_cheap = inst.op.is_harmless() && !matches!(inst.op, Op::Math(_) | Op::FDiv);
                let moves = inst.args.iter().all(|arg| available[arg.index()])
                    && (is_cheap || (matches!(inst.op, Op::Load(_)) && is_stable(self, inst)));
                if moves {
                    match *known.entry((inst.op, inst.ty, inst.flags, inst.args.clone())).or_insert(value) {
                        first if first != value => self.replace(value, first),
                        _ => hoisted.push(value),
                    }
                    available[value.index()] = true;
                }
                !moves
            });
            self[block].insts = insts;
        }
        self[Self::ENTRY].insts.splice(0..0, hoisted);
        self.apply_replacements();
    }

    /// Computes in its block each parameter that gets the same expression on every edge.
    /// `is_stable` says whether a load always gives the same.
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
