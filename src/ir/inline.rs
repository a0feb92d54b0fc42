//! Copies code: from a callee, and within a function.

use super::{Block, Builder, Edge, ExitKind, Function, FunctionId, Inst, Module, Op, Rewrite, Type, Value, Values};
use rustc_hash::FxHashMap;

impl Builder<'_> {
    /// Builds a copy of `callee` at the cursor, and gives what it returns.
    pub fn inline(&mut self, callee: &Function, args: &[Value]) -> Values {
        let order = callee.reverse_postorder();
        let mut values: Vec<Option<Value>> = vec![None; callee.values.len()];
        let mut blocks = vec![self.block; callee.blocks.len()];
        for &block in &order[1..] {
            blocks[block.index()] = self.f.add_block(&callee.types(&callee[block].params));
        }
        let after = self.f.add_block(&callee.returns);
        for &block in &order {
            let params = self.enter(blocks[block.index()]);
            let params = if block == Function::ENTRY { args } else { &params };
            callee[block].params.iter().zip(params).for_each(|(old, &new)| values[old.index()] = Some(new));
            let copy = |b: &mut Self, values: &[Option<Value>], olds: &[Value]| -> Values {
                olds.iter().map(|&old| values[old.index()].unwrap_or_else(|| b.f.copy_constant(callee, old))).collect()
            };
            for &value in &callee[block].insts {
                let Inst { op, ty, flags, loc, ref args } = callee[value];
                let args = copy(self, &values, args);
                self.loc = loc;
                values[value.index()] = Some(self.flagged(op, ty, &args, flags));
            }
            let exit = &callee[block].exit;
            let args = copy(self, &values, &exit.args);
            let edge = |edge: &Edge| Edge { to: blocks[edge.to.index()], args: copy(self, &values, &edge.args) };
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
    /// Copies blocks. Uses and edges between them lead to the copies. Returns the new blocks in the same
    /// order, and each value's copy.
    pub fn copy_blocks(&mut self, blocks: &[Block]) -> (Vec<Block>, FxHashMap<Value, Value>) {
        let new: Vec<Block> = blocks.iter().map(|_| self.add_block(&[])).collect();
        let renamed: FxHashMap<Block, Block> = blocks.iter().copied().zip(new.iter().copied()).collect();
        let mut copies = FxHashMap::default();
        for (&old, &block) in blocks.iter().zip(&new) {
            let mut data = self[old].clone();
            for value in data.params.iter_mut().chain(&mut data.insts) {
                let copy = self.add(self[*value].clone());
                copies.insert(std::mem::replace(value, copy), copy);
            }
            data.exit.edges.iter_mut().for_each(|edge| edge.to = *renamed.get(&edge.to).unwrap_or(&edge.to));
            self[block] = data;
        }
        let rename = |value: &mut Value| *value = *copies.get(value).unwrap_or(value);
        for &block in &new {
            let data = &mut self.blocks[block.index()];
            data.insts.iter().for_each(|value| self.values[value.index()].args.iter_mut().for_each(rename));
            data.exit.operands_mut().for_each(rename);
        }
        (new, copies)
    }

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

    /// Appends each block that has a single way in to the block before it.
    pub fn merge_blocks(&mut self) {
        self.sort_blocks();
        let mut entries = vec![0; self.blocks.len()];
        self.block_ids().flat_map(|block| self.successors(block)).for_each(|to| entries[to.index()] += 1);
        for block in self.block_ids() {
            while self[block].exit.kind == ExitKind::Jump && entries[self[block].exit.edges[0].to.index()] == 1 {
                let Edge { to, args } = self[block].exit.edges.remove(0);
                let next = std::mem::take(&mut self[to]);
                next.params.iter().zip(args).for_each(|(&param, arg)| self.replace(param, arg));
                self[block].insts.extend(next.insts);
                self[block].exit = next.exit;
            }
        }
        self.apply_replacements();
        self.sort_blocks();
    }
}

impl Module {
    /// A copy of a function with every call to one that `wanted` marks inlined, at any depth.
    pub fn inlined(&self, id: FunctionId, wanted: &[bool]) -> Function {
        let mut caller = self[id].clone();
        while caller.calls().any(|(_, callee)| wanted[callee.index()]) {
            caller.replace_calls(|b, callee, args| wanted[callee.index()].then(|| b.inline(&self[callee], args)));
            caller.merge_blocks();
        }
        caller.hoist_allocas();
        caller
    }

    pub fn inline_calls(&mut self, wanted: &[bool]) {
        for id in self.callees_first(self.kernels()) {
            let stays = !wanted[id.index()] || self[id].kernel.is_some();
            if stays && self[id].calls().any(|(_, callee)| wanted[callee.index()]) {
                self[id] = self.inlined(id, wanted);
            }
        }
        self.remove_dead_functions();
    }
}
