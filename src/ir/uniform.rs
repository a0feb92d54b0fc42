//! Which values are the same for every work-item of a group, and which blocks they all run.

use super::cfg::{Cfg, Dominators, neighbours};
use super::*;

pub struct Uniformity {
    varying: Vec<bool>,
    /// Whether a block is run by only some work-items, or not equally often by all.
    pub divergent: Vec<bool>,
}

/// Whether an instruction can give each work-item another result from the same arguments.
/// `loads_vary` answers for plain loads.
pub fn differs(module: &Module, inst: &Inst, loads_vary: impl FnOnce() -> bool) -> bool {
    use BuiltIn::*;
    match inst.op {
        Op::BuiltIn(variable, _) => matches!(
            variable,
            GlobalInvocationId
                | LocalInvocationId
                | GlobalLinearId
                | LocalInvocationIndex
                | SubgroupId
                | SubgroupLocalInvocationId
                | SubgroupSize
        ),
        Op::Load(_) => inst.flags.has(Flags::VOLATILE) || loads_vary(),
        Op::Call(callee) => !module[callee].is_helper,
        op => !op.is_pure(),
    }
}

impl Uniformity {
    /// Follows only the edges that `joins`, the post-dominators, were computed with: those that `keep` selects.
    /// `is_source` is asked about instructions and the function's parameters.
    pub fn new(
        f: &Function,
        cfg: &Cfg,
        joins: &Dominators,
        keep: impl Fn(usize, usize) -> bool,
        is_source: impl Fn(Value) -> bool,
    ) -> Self {
        let mut this = Self { varying: vec![false; f.values.len()], divergent: vec![false; f.blocks.len()] };
        let sources =
            f.params().iter().copied().chain(f.insts().map(|(value, _)| value)).filter(|&value| is_source(value));
        sources.for_each(|value| this.varying[value.index()] = true);
        let keep = &keep;
        let targets = |from: usize| neighbours(&cfg.successors, from).filter(move |&to| keep(from, to));
        let mut has_split = vec![false; f.blocks.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &index in &cfg.dominators.order {
                let (block, divergent) = (&f.blocks[index], this.divergent[index]);
                for &value in block.params.iter().chain(&block.insts) {
                    this.varying[value.index()] |= divergent || f[value].args.iter().any(|&arg| this.varies(arg));
                }
                for edge in &block.exit.edges {
                    for (&arg, param) in edge.args.iter().zip(&f[edge.to].params) {
                        changed |= this.varies(arg) && !std::mem::replace(&mut this.varying[param.index()], true);
                    }
                }
                // A branch in a divergent block joins no later than the one that made it so.
                let splits = block.exit.edges.len() > 1 && !divergent && this.varies(block.exit.args[0]);
                if splits && !std::mem::replace(&mut has_split[index], true) && targets(index).count() > 1 {
                    let (join, mut work) = (joins.parent(index), targets(index).collect::<Vec<_>>());
                    while let Some(next) = work.pop() {
                        if Some(next) != join && !std::mem::replace(&mut this.divergent[next], true) {
                            work.extend(targets(next));
                        }
                    }
                    let params = join.and_then(|join| f.blocks.get(join)).into_iter().flat_map(|join| &join.params);
                    params.for_each(|param| this.varying[param.index()] = true);
                    changed = true;
                }
            }
        }
        this
    }

    /// A value made after the analysis is taken to vary.
    pub fn varies(&self, value: Value) -> bool {
        self.varying.get(value.index()).is_none_or(|&varies| varies)
    }

    /// Whether all work-items reach the block and leave it the same way.
    pub fn leaves_together(&self, f: &Function, block: usize) -> bool {
        let exit = &f.blocks[block].exit;
        !self.divergent[block] && (exit.edges.len() < 2 || !self.varies(exit.args[0]))
    }
}

impl Module {
    /// Uniformity along all edges of a kernel, where only what is read from the arguments counts as equal.
    pub fn uniformity(&self, kernel: &Function, cfg: &Cfg, joins: &Dominators) -> Uniformity {
        let is_source = self.sources(kernel, |load| !kernel.reads_argument(&kernel[load]));
        Uniformity::new(kernel, cfg, joins, |_, _| true, is_source)
    }

    /// The test for [`Uniformity::new`].
    pub fn sources(&self, kernel: &Function, load_varies: impl Fn(Value) -> bool) -> impl Fn(Value) -> bool {
        let written = self.written_arguments(kernel);
        move |value| match kernel[value].op {
            Op::Param => written.contains(&value),
            _ => differs(self, &kernel[value], || load_varies(value)),
        }
    }

    /// Brings out the values that variables, phis and branches hide from the analysis.
    pub fn expose_uniform_values(&self, f: &mut Function) {
        f.promote_variables();
        let written = self.written_arguments(f);
        let is_stable = |f: &Function, load: &Inst| f.reads_argument(load) && !written.contains(&f.base(load.args[0]));
        f.hoist_invariants(is_stable);
        f.merge_equal_inputs(is_stable);
    }

    /// The by-value arguments of a kernel that may be written.
    pub fn written_arguments(&self, f: &Function) -> Vec<Value> {
        let Some(kernel) = &f.kernel else { return Vec::new() };
        let mut callees: Vec<Vec<bool>> = vec![Vec::new(); self.functions.len()];
        for id in self.callees_first(f.calls().filter(|&(call, _)| !f[call].args.is_empty()).map(|(_, callee)| callee))
        {
            callees[id.index()] = written_params(&self[id], &callees);
        }
        let all = f.params().iter().zip(&kernel.arguments).zip(written_params(f, &callees));
        all.filter(|((_, argument), written)| *written && argument.by_value.is_some())
            .map(|((&param, _), _)| param)
            .collect()
    }
}

fn written_params(f: &Function, callees: &[Vec<bool>]) -> Vec<bool> {
    if f.params().is_empty() {
        return Vec::new();
    }
    let (bases, mut written) = (f.bases(), vec![false; f.values.len()]);
    for (_, inst) in f.insts() {
        for (position, arg) in inst.args.iter().enumerate() {
            written[bases[arg.index()].index()] |= match inst.op {
                Op::Load(_) | Op::PtrAdd | Op::SpaceCast | Op::ICmp(_) => false,
                Op::MemCopy(..) => position == 0,
                Op::Call(callee) => callees[callee.index()][position],
                _ => true,
            };
        }
    }
    f.blocks.iter().flat_map(|block| block.exit.operands()).for_each(|it| written[bases[it.index()].index()] = true);
    f.params().iter().map(|param| written[param.index()]).collect()
}

impl Function {
    /// Whether a value is a short expression in the size of the group.
    pub fn follows_from_group_size(&self, value: Value) -> bool {
        let mut work = vec![value];
        (0..32).find_map(|_| {
            let Some(value) = work.pop() else { return Some(true) };
            work.extend(&self[value].args);
            match self[value].op {
                Op::BuiltIn(variable, _) => (variable != BuiltIn::WorkgroupSize).then_some(false),
                op => (!op.is_pure()).then_some(false),
            }
        }) == Some(true)
    }

    /// Whether a load reads a fixed place inside a by-value argument, which cannot fault.
    pub fn reads_argument(&self, load: &Inst) -> bool {
        let (base, offset) = self.base_and_offset(load.args[0]);
        let position = self.params().iter().position(|&param| param == base);
        let argument = position.and_then(|position| self.kernel.as_ref()?.arguments.get(position));
        !load.flags.has(Flags::VOLATILE)
            && argument.is_some_and(|it| it.by_value.is_some() && offset.saturating_add(load.ty.size()) <= it.size)
    }
}
