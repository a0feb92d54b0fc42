//! Removes what cannot run or is not used.

use super::{Block, Edge, Exit, ExitKind, Flags, Function, FunctionId, Module, Op, Value};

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
        let mut renamed = vec![Self::ENTRY; self.blocks.len()];
        order.iter().enumerate().for_each(|(position, block)| renamed[block.index()] = Block::new(position));
        self.blocks = order.iter().map(|&block| std::mem::take(&mut self[block])).collect();
        let edges = self.blocks.iter_mut().flat_map(|block| &mut block.exit.edges);
        edges.for_each(|edge| edge.to = renamed[edge.to.index()]);
    }

    /// Every pair of a block parameter and a value that an edge passes to it, sorted by parameter.
    pub fn param_inputs(&self) -> ParamInputs {
        let mut pairs = Vec::new();
        for edge in self.blocks.iter().flat_map(|block| &block.exit.edges).filter(|edge| !edge.args.is_empty()) {
            pairs.extend(self[edge.to].params.iter().copied().zip(edge.args.iter().copied()));
        }
        pairs.sort_unstable();
        ParamInputs(pairs)
    }

    /// Marks `roots` and every value that they are computed from, looking only `through` some operations.
    pub fn slice(&self, mut roots: Vec<Value>, through: impl Fn(Op) -> bool) -> Vec<bool> {
        let inputs = self.param_inputs();
        let mut marks = vec![false; self.values.len()];
        while let Some(value) = roots.pop() {
            if !std::mem::replace(&mut marks[value.index()], true) {
                match self[value].op {
                    Op::Param => roots.extend(inputs.of(value)),
                    op if through(op) => roots.extend(self[value].args.iter().filter(|arg| !marks[arg.index()])),
                    _ => {}
                }
            }
        }
        marks
    }

    pub fn remove_dead_code(&mut self) {
        let mut roots = Vec::with_capacity(self.values.len() / 2);
        for block in &self.blocks {
            let needed = |&&value: &&Value| self[value].op.has_effect() || self[value].flags.has(Flags::VOLATILE);
            roots.extend(block.insts.iter().filter(needed).chain(&block.exit.args));
        }
        let live = self.slice(roots, |_| true);
        self.blocks.iter_mut().for_each(|block| block.insts.retain(|value| live[value.index()]));
        self.retain_params(|param| live[param.index()]);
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
        self.blocks[1..].iter_mut().for_each(|block| block.params.retain(|param| keep(*param)));
    }

    /// Replaces each block parameter that only ever gets one value.
    pub fn remove_trivial_params(&mut self) {
        self.remove_params_of_one_value(|_| false, |_, _| true);
    }

    /// Inputs that `is_any` do not count, if `precedes` says that the one value is available at the parameter.
    pub(super) fn remove_params_of_one_value(
        &mut self,
        is_any: impl Fn(Value) -> bool,
        precedes: impl Fn(Value, Value) -> bool,
    ) {
        let inputs = self.param_inputs();
        let mut users: Vec<Vec<Value>> = vec![Vec::new(); self.values.len()];
        inputs.0.iter().filter(|pair| self[pair.1].op == Op::Param).for_each(|pair| users[pair.1.index()].push(pair.0));
        let mut work: Vec<Value> =
            self.reverse_postorder().into_iter().skip(1).rev().flat_map(|it| self[it].params.clone()).collect();
        while let Some(param) = work.pop() {
            // Chains of replaced parameters would make each lookup longer than the last.
            inputs.of(param).for_each(|input| self.shorten(input));
            let all = || inputs.of(param).map(|input| self.resolve(input)).filter(|&input| input != param);
            let mut others = all().filter(|&input| !is_any(input));
            if self[param].op == Op::Param
                && let Some(only) = others.next().or_else(|| all().next())
                && others.all(|input| input == only)
                && (!all().any(&is_any) || precedes(only, param))
            {
                self.replace(param, only);
                let waiting = std::mem::take(&mut users[param.index()]);
                work.extend(waiting.iter().filter(|&&user| self[user].op == Op::Param));
                users[only.index()].extend(waiting.into_iter().filter(|&user| self[user].op == Op::Param));
            }
        }
        let replaced: Vec<bool> = self.values.iter().map(|inst| inst.op == Op::Alias).collect();
        self.retain_params(|param| !replaced[param.index()]);
        self.apply_replacements();
    }
}

pub struct ParamInputs(pub Vec<(Value, Value)>);

impl ParamInputs {
    pub fn of(&self, param: Value) -> impl Iterator<Item = Value> + '_ {
        let start = self.0.partition_point(|pair| pair.0 < param);
        self.0[start..].iter().take_while(move |pair| pair.0 == param).map(|pair| pair.1)
    }
}

impl Function {
    /// Leaves one return, so that all ways meet in a block.
    pub fn merge_returns(&mut self) {
        let returns: Vec<Block> = self.return_blocks().collect();
        let end = self.add_block(&self.returns.clone());
        let results = self[end].params.clone();
        self.at(end).ret(&results);
        returns.into_iter().for_each(|block| self[block].exit = Exit::jump(Edge::new(end, &self[block].exit.args)));
    }

    /// Leaves the form that phis can express: at most one way from a block to another, but for equal cases.
    fn separate_edges(&mut self) {
        for block in self.block_ids() {
            let Exit { kind, ref edges, .. } = self[block].exit;
            match kind {
                ExitKind::Branch if edges[0].to == edges[1].to => _ = self.split_edge(block, 1),
                ExitKind::Switch => {
                    let mut first = rustc_hash::FxHashMap::default();
                    let differs = |&index: &usize| {
                        *first.entry(edges[index].to).or_insert(&edges[index].args) != &edges[index].args
                    };
                    let clashes: Vec<usize> = (0..edges.len()).filter(differs).collect();
                    clashes.into_iter().for_each(|index| _ = self.split_edge(block, index));
                }
                _ => {}
            }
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
