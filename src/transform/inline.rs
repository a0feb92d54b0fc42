//! Inlines calls.

use crate::ir::*;
use rustc_hash::FxHashMap;

impl Builder<'_> {
    /// Builds a copy of `callee` at the cursor, and gives what it returns.
    pub fn inline(&mut self, callee: &Function, args: &[Value]) -> Values {
        let order = callee.reverse_postorder();
        let mut values = SecondaryMap::<Value, Option<Value>>::with_capacity(callee.values.len());
        let mut blocks = SecondaryMap::with_default(self.block);
        for &block in &order[1..] {
            blocks[block] = self.f.add_block(&callee.types(&callee[block].params));
        }
        let after = self.f.add_block(&callee.returns);
        for &block in &order {
            let params = self.enter(blocks[block]);
            let params = if block == Function::ENTRY { args } else { &params };
            for (&old, &new) in callee[block].params.iter().zip(params) {
                values[old] = Some(new);
            }
            let copy = |b: &mut Self, values: &SecondaryMap<Value, Option<Value>>, olds: &[Value]| -> Values {
                olds.iter().map(|&old| values[old].unwrap_or_else(|| b.f.copy_constant(callee, old))).collect()
            };
            for &value in &callee[block].insts {
                let Inst { op, ty, flags, loc, ref args } = callee[value];
                let args = copy(self, &values, args);
                self.loc = loc;
                values[value] = Some(self.flagged(op, ty, &args, flags));
            }
            let exit = &callee[block].exit;
            let args = copy(self, &values, &exit.args);
            let edge = |edge: &Edge| Edge { to: blocks[edge.to], args: copy(self, &values, &edge.args) };
            let edges: Vec<Edge> = exit.edges.iter().map(edge).collect();
            match exit.kind {
                ExitKind::Return => self.jump(after, &args),
                kind => self.exit(kind, &args, edges),
            }
        }
        self.enter(after)
    }
}

impl Function {
    /// Replaces calls. `replace` builds the new code and gives its results, or declines.
    pub fn replace_calls(
        &mut self,
        mut replace: impl FnMut(&mut Builder, FunctionId, &[Value]) -> Option<Values>,
    ) -> usize {
        let mut tuples: FxHashMap<Value, Values> = FxHashMap::default();
        let mut count = 0;
        self.rewrite(
            |_, inst| matches!(inst.op, Op::Call(_) | Op::Extract(_)),
            |b, value| {
                let Inst { op, ty, args, .. } = b.f[value].clone();
                let results = match op {
                    Op::Call(callee) => replace(b, callee, &args),
                    Op::Extract(index) => {
                        return tuples.get(&args[0]).map_or(Rewrite::Keep, |all| all[index as usize].into());
                    }
                    _ => None,
                };
                let Some(results) = results else { return Rewrite::Keep };
                count += 1;
                match ty {
                    Type::Void => {}
                    Type::Tuple => _ = tuples.insert(value, results),
                    _ => return results[0].into(),
                }
                Rewrite::Remove
            },
        );
        count
    }
}

impl Module {
    /// A copy of a function with every call to one that `wanted` marks inlined, at any depth.
    pub fn inlined(&self, id: FunctionId, wanted: &EntitySet<FunctionId>) -> Function {
        let mut caller = self[id].clone();
        if !caller.calls().any(|(_, callee)| wanted.contains(callee)) {
            caller.hoist_allocas();
            return caller;
        }
        let mut tuples = FxHashMap::default();
        // Each copy starts a new block, which the loop comes to later.
        let mut done = 0;
        while done < caller.blocks.len() {
            self.inline_in(&mut caller.at(Block::new(done)), wanted, &mut tuples);
            done += 1;
        }
        for value in caller.value_ids() {
            if let Op::Extract(index) = caller[value].op
                && let Some(results) = tuples.get(&caller[value].args[0])
            {
                caller.replace(value, results[index as usize]);
            }
        }
        caller.apply_replacements();
        caller.merge_blocks();
        caller.hoist_allocas();
        caller
    }

    /// Inlines the calls of the cursor's block, and notes the results of those that have several.
    fn inline_in(&self, b: &mut Builder, wanted: &EntitySet<FunctionId>, tuples: &mut FxHashMap<Value, Values>) {
        let (insts, exit) = (std::mem::take(&mut b.f[b.block].insts), std::mem::take(&mut b.f[b.block].exit));
        for value in insts {
            match b.f[value].op {
                Op::Call(callee) if wanted.contains(callee) => {
                    b.f.resolve_args(value);
                    let (start, Inst { ty, args, .. }) = (b.f.add_block(&[]), b.f[value].clone());
                    b.jump(start, &[]);
                    b.enter(start);
                    let results = b.inline(&self[callee], &args);
                    match ty {
                        Type::Void => {}
                        Type::Tuple => _ = tuples.insert(value, results),
                        _ => b.f.replace(value, results[0]),
                    }
                }
                _ => b.place(value),
            }
        }
        b.f[b.block].exit = exit;
    }

    pub fn inline_calls(&mut self, wanted: &EntitySet<FunctionId>) {
        for id in self.callees_first(self.kernels()) {
            let stays = !wanted.contains(id) || self[id].kernel.is_some();
            if stays && self[id].calls().any(|(_, callee)| wanted.contains(callee)) {
                self[id] = self.inlined(id, wanted);
            }
        }
        self.remove_dead_functions();
    }
}
