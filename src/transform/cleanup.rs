//! Removes what cannot run or is not used.

use crate::ir::*;

impl Function {
    /// Drops unreachable blocks, and numbers the others in reverse postorder.
    pub fn sort_blocks(&mut self) {
        for block in self.block_ids() {
            let exit = &self[block].exit;
            if exit.kind == ExitKind::Branch
                && let Op::Const(condition) = self[exit.args[0]].op
            {
                self[block].exit = Exit::jump(exit.edges[usize::from(condition == 0)].clone());
            }
        }
        let order = self.reverse_postorder();
        if order.iter().copied().eq(self.block_ids()) {
            return;
        }
        let renamed: SecondaryMap<Block, Block> = order.iter().copied().zip(self.block_ids()).collect();
        self.blocks = order.iter().map(|&block| std::mem::take(&mut self[block])).collect();
        for edge in self.blocks.iter_mut().flat_map(|block| &mut block.exit.edges) {
            edge.to = renamed[edge.to];
        }
    }

    pub fn remove_dead_code(&mut self) {
        let mut roots = Vec::with_capacity(self.values.len() / 2);
        for block in &self.blocks {
            roots.extend(block.insts.iter().filter(|&&value| self[value].is_needed()).chain(&block.exit.args));
        }
        let live = self.sources(roots, |_| true);
        self.retain_insts(|value| live.contains(value));
        self.retain_params(|param| live.contains(param));
    }

    pub fn retain_insts(&mut self, keep: impl Fn(Value) -> bool) {
        for block in &mut self.blocks {
            block.insts.retain(|&value| keep(value));
        }
    }

    /// Removes block parameters, and the arguments for them. The function's own stay.
    pub fn retain_params(&mut self, keep: impl Fn(Value) -> bool) {
        if self.blocks[1..].iter().all(|block| block.params.iter().all(|&param| keep(param))) {
            return;
        }
        for block in self.block_ids() {
            let mut edges = std::mem::take(&mut self[block].exit.edges);
            for Edge { to, args } in &mut edges {
                let mut params = self[*to].params.iter();
                args.retain(|_| params.next().is_some_and(|&param| keep(param)));
            }
            self[block].exit.edges = edges;
        }
        for block in &mut self.blocks[1..] {
            block.params.retain(|param| keep(*param));
        }
    }

    /// Removes the block parameters that have been replaced, and updates all uses.
    pub fn apply_param_replacements(&mut self) {
        let replaced = walk::set_of(self.value_ids().filter(|&value| self[value].op == Op::Alias));
        self.retain_params(|param| !replaced.contains(param));
        self.apply_replacements();
    }

    /// Replaces each block parameter that only ever gets one value.
    pub fn remove_trivial_params(&mut self) {
        let inputs = self.param_inputs();
        let mut users = SecondaryMap::<Value, Vec<Value>>::new();
        for &(param, input) in inputs.0.iter().filter(|pair| self[pair.1].op == Op::Param) {
            users[input].push(param);
        }
        let mut work: Vec<Value> =
            self.reverse_postorder().into_iter().skip(1).rev().flat_map(|it| self[it].params.clone()).collect();
        while let Some(param) = work.pop() {
            // Chains of replaced parameters would make each lookup longer than the last.
            for input in inputs.of(param) {
                self.shorten(input);
            }
            let mut others = inputs.of(param).map(|input| self.resolve(input)).filter(|&input| input != param);
            let only = others.next().filter(|&first| others.all(|input| input == first));
            drop(others);
            if let Some(only) = only.filter(|_| self[param].op == Op::Param) {
                self.replace(param, only);
                let mut waiting = std::mem::take(&mut users[param]);
                waiting.retain(|&user| self[user].op == Op::Param);
                work.extend(&waiting);
                users[only].extend(waiting);
            }
        }
        self.apply_param_replacements();
    }

    /// Moves every variable to the top of the entry block, the one place where SPIR-V allows it.
    pub fn hoist_allocas(&mut self) {
        let allocas: Vec<Value> = self.find(|op| matches!(op, Op::Alloca { .. })).map(|(value, _)| value).collect();
        if !self[Self::ENTRY].insts.starts_with(&allocas) {
            let moved = walk::set_of(allocas.iter().copied());
            self.retain_insts(|value| !moved.contains(value));
            self[Self::ENTRY].insts.splice(0..0, allocas);
        }
    }
}

impl Module {
    /// The last step before the module is verified and written.
    pub fn tidy(&mut self) {
        for f in &mut self.functions {
            f.separate_edges();
            f.sort_blocks();
            f.remove_dead_code();
            f.hoist_allocas();
        }
        self.remove_dead_functions();
    }

    /// Drops the functions that no kernel calls. The others keep their order.
    pub fn remove_dead_functions(&mut self) {
        let mut live = self.callees_first(self.kernels());
        if live.len() == self.functions.len() {
            return;
        }
        live.sort_unstable();
        self.functions = live.iter().map(|&id| std::mem::take(&mut self[id])).collect();
        for inst in self.functions.iter_mut().flat_map(|f| &mut f.values) {
            if let Op::Call(callee) = &mut inst.op {
                *callee = FunctionId::new(live.binary_search(callee).unwrap_or(0));
            }
        }
    }
}
