//! Brings out the values that are the same for a whole group. Julia hides them in variables, and LLVM moves a
//! computation into the arms of a branch and joins the copies with a phi.

use crate::analysis::memory::reads_argument;
use crate::ir::*;

const MAX_DEPTH: usize = 5;

impl Function {
    pub fn expose_uniform_values(&mut self) {
        self.promote_variables();
        self.hoist_invariants();
        self.merge_equal_inputs();
    }

    /// Moves to the entry each harmless instruction that only needs ids, sizes and arguments, once for all equals.
    fn hoist_invariants(&mut self) {
        let mut available = walk::set_of(self.value_ids().filter(|&value| self[value].op.is_constant()));
        available.extend(self.params().iter().copied());
        let (mut hoisted, mut known) = (Vec::new(), rustc_hash::FxHashMap::default());
        for block in self.reverse_postorder() {
            let mut insts = std::mem::take(&mut self[block].insts);
            insts.retain(|&value| {
                self.resolve_args(value);
                let inst = &self[value];
                // A library call is too costly to run where it may not be needed.
                let is_cheap = inst.op.is_harmless() && !matches!(inst.op, Op::Math(_) | Op::FDiv);
                let moves =
                    inst.args.iter().all(|&arg| available.contains(arg)) && (is_cheap || reads_argument(self, inst));
                if moves {
                    match *known.entry((inst.op, inst.ty, inst.flags, inst.args.clone())).or_insert(value) {
                        first if first != value => self.replace(value, first),
                        _ => hoisted.push(value),
                    }
                    available.insert(value);
                }
                !moves
            });
            self[block].insts = insts;
        }
        self[Self::ENTRY].insts.splice(0..0, hoisted);
        self.apply_replacements();
    }

    /// Computes in its block each parameter that gets the same expression on every edge.
    fn merge_equal_inputs(&mut self) {
        let inputs = self.param_inputs();
        let mut has_merged = false;
        for block in self.reverse_postorder().into_iter().skip(1) {
            let mut head = Vec::new();
            for param in self[block].params.clone() {
                let mut others = inputs.of(param).filter(|&input| self.resolve(input) != param);
                let Some(first) = others.next() else { continue };
                let others: Values = others.collect();
                if others.iter().all(|&other| self.is_equal(first, other, MAX_DEPTH)) {
                    let rest = std::mem::replace(&mut self[block].insts, head);
                    let value = rebuild(&mut self.at(block), first, &others);
                    head = std::mem::replace(&mut self[block].insts, rest);
                    self.replace(param, value);
                    has_merged = true;
                }
            }
            self[block].insts.splice(0..0, head);
        }
        if has_merged {
            self.apply_param_replacements();
            self.remove_dead_code();
        }
    }

    fn is_equal(&self, left: Value, right: Value, depth: usize) -> bool {
        let (left, right) = (self.resolve(left), self.resolve(right));
        let (x, y) = (&self[left], &self[right]);
        left == right
            || (depth > 0
                && (x.op, x.ty, x.flags) == (y.op, y.ty, y.flags)
                && !matches!(x.op, Op::Extract(_))
                && (x.op.is_pure() || reads_argument(self, x))
                && x.args.iter().zip(&y.args).all(|(&left, &right)| self.is_equal(left, right, depth - 1)))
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
