//! Lets only kernels name some built-in variables or globals. A callee gets those that it needs as parameters.

use crate::ir::*;

impl Module {
    /// `wanted` must only accept what has no arguments, and is the same wherever a work-item computes it.
    pub fn pass_as_parameters(&mut self, wanted: impl Fn(&Module, &Inst) -> bool) {
        let mut needs = SecondaryMap::<FunctionId, Vec<(Op, Type)>>::new();
        for id in self.callees_first(self.kernels()) {
            let mut f = std::mem::take(&mut self[id]);
            f.rewrite(
                |_, inst| matches!(inst.op, Op::Call(callee) if !needs[callee].is_empty()),
                |b, call| {
                    let Op::Call(callee) = b.f[call].op else { return Rewrite::Keep };
                    for &(op, ty) in &needs[callee] {
                        let arg = if op.is_constant() { b.f.intern(op, ty) } else { b.op(op, ty, &[]) };
                        b.f[call].args.push(arg);
                    }
                    Rewrite::Keep
                },
            );
            if f.kernel.is_none() {
                let mut used = EntitySet::new();
                f.for_each_use(|value| _ = used.insert(value));
                let values: Vec<Value> = used.iter().filter(|&value| wanted(self, &f[value])).collect();
                needs[id] = take_as_parameters(&mut f, &values);
            }
            self[id] = f;
        }
    }
}

fn take_as_parameters(f: &mut Function, values: &[Value]) -> Vec<(Op, Type)> {
    let (first, mut needs) = (f.params().len(), Vec::new());
    for &value in values {
        let need = (f[value].op, f[value].ty);
        let position = needs.iter().position(|&known| known == need).unwrap_or_else(|| {
            f.add_param(Function::ENTRY, need.1);
            needs.push(need);
            needs.len() - 1
        });
        f.replace(value, f.params()[first + position]);
    }
    f.apply_replacements();
    needs
}
