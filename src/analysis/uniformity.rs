//! Which values are the same for all work-items that compute them together, and which blocks they all run.
//!
//! As in Coutinho and others, "Divergence Analysis and Optimizations" (2011), a value varies for three reasons:
//! an operand varies; it is a parameter of a block that work-items reach by different ways; or it is used after
//! a loop that they leave at different times. Being computed by only some of them is no such reason.

use super::cfg::Cfg;
use super::control::Control;
use super::loops::Loop;
use crate::ir::*;
use smallvec::SmallVec;

pub struct Uniformity<'a> {
    cfg: &'a Cfg<'a>,
    varying: EntitySet<Value>,
    divergent: EntitySet<Block>,
    /// The loops that work-items leave at different times.
    ragged: EntitySet<Loop>,
}

/// Whether an instruction can give the members of a group or sub-group different results from the same arguments.
/// `load_varies` answers for a plain load.
pub fn differs(module: &Module, inst: &Inst, among: Scope, load_varies: impl FnOnce() -> bool) -> bool {
    use BuiltIn::*;
    match inst.op {
        Op::BuiltIn(SubgroupId | SubgroupSize, _) => among != Scope::Subgroup,
        Op::BuiltIn(variable, _) => matches!(
            variable,
            GlobalInvocationId | LocalInvocationId | GlobalLinearId | LocalInvocationIndex | SubgroupLocalInvocationId
        ),
        Op::Load(_) => inst.flags.contains(Flags::VOLATILE) || load_varies(),
        Op::Call(callee) => !module[callee].is_helper,
        op => !agrees(op, among) && !op.is_pure(),
    }
}

/// Whether an operation gives all the same result, whatever their operands.
fn agrees(op: Op, among: Scope) -> bool {
    let Op::Group(Group::All | Group::Any | Group::Reduce(_, Scan::Total), scope) = op else { return false };
    scope == Scope::Workgroup || among == Scope::Subgroup
}

impl<'a> Uniformity<'a> {
    /// Among the work-items that stay on the edges that `control` counts. `is_source` is asked about instructions
    /// and the function's parameters.
    pub fn new(control: &'a Control<'a>, among: Scope, is_source: impl Fn(Value) -> bool) -> Self {
        let (cfg, f) = (control.cfg, control.cfg.f);
        let mut users = SecondaryMap::<Value, SmallVec<[Value; 2]>>::with_capacity(f.values.len());
        for (value, inst) in f.insts().filter(|(_, inst)| !agrees(inst.op, among)) {
            for &arg in &inst.args {
                users[arg].push(value);
            }
        }
        for (param, input) in f.param_inputs().0 {
            users[input].push(param);
        }
        let result = Self { cfg, varying: EntitySet::new(), divergent: EntitySet::new(), ragged: EntitySet::new() };
        let mut solver = Solver { control, users, result, apart: SecondaryMap::new(), changed: true };
        for value in f.params().iter().copied().chain(f.insts().map(|(value, _)| value)).filter(|&it| is_source(it)) {
            solver.mark(value);
        }
        while std::mem::take(&mut solver.changed) {
            for &block in cfg.order() {
                solver.visit(block, among);
            }
        }
        solver.result
    }

    /// Whether a value varies where it is defined.
    pub fn varies(&self, value: Value) -> bool {
        self.varying.contains(value)
    }

    /// Whether it varies where a block uses it.
    pub fn varies_in(&self, value: Value, block: Block) -> bool {
        self.varies(value)
            || !self.ragged.is_empty() && {
                let loops = self.cfg.loops();
                let mut left = loops.around(self.cfg.home(value)).take_while(|&id| !loops.contains(id, block));
                left.any(|id| self.ragged.contains(id))
            }
    }

    /// Whether a block is run by only some work-items, or not equally often by all.
    pub fn is_divergent(&self, block: Block) -> bool {
        self.divergent.contains(block)
    }

    /// Whether the work-items in a block may take different edges.
    pub fn splits(&self, block: Block) -> bool {
        let exit = &self.cfg.f[block].exit;
        exit.edges.len() > 1 && self.varies_in(exit.args[0], block)
    }

    /// Whether all work-items reach a block and leave it the same way.
    pub fn leaves_together(&self, block: Block) -> bool {
        !self.is_divergent(block) && !self.splits(block)
    }
}

struct Solver<'a> {
    control: &'a Control<'a>,
    users: SecondaryMap<Value, SmallVec<[Value; 2]>>,
    result: Uniformity<'a>,
    /// For each block, the depth of its last dominator since which work-items may have parted and not met again.
    apart: SecondaryMap<Block, Option<u32>>,
    changed: bool,
}

impl Solver<'_> {
    fn mark(&mut self, value: Value) {
        let mut work: Values = smallvec::smallvec![value];
        while let Some(value) = work.pop() {
            if self.result.varying.insert(value) {
                work.extend_from_slice(&self.users[value]);
                self.changed = true;
            }
        }
    }

    fn mark_params(&mut self, block: Block) {
        for &param in &self.control.cfg.f[block].params {
            self.mark(param);
        }
    }

    fn splits(&self, block: Block) -> bool {
        self.control.successors[block].len() > 1 && self.result.splits(block)
    }

    fn apart_after(&self, block: Block) -> Option<u32> {
        if self.splits(block) { Some(self.control.cfg.dominators.depth(block)) } else { self.apart[block] }
    }

    fn visit(&mut self, block: Block, among: Scope) {
        let (cfg, f) = (self.control.cfg, self.control.cfg.f);
        self.visit_join(block);
        if !self.result.ragged.is_empty() {
            for &value in f[block].insts.iter().filter(|&&value| !agrees(f[value].op, among)) {
                if f[value].args.iter().any(|&arg| self.result.varies_in(arg, block)) {
                    self.mark(value);
                }
            }
            for edge in &f[block].exit.edges {
                for (&arg, &param) in edge.args.iter().zip(&f[edge.to].params) {
                    if self.result.varies_in(arg, edge.to) {
                        self.mark(param);
                    }
                }
            }
        }
        let (apart, loops) = (self.apart_after(block), cfg.loops());
        for &to in &self.control.successors[block] {
            for id in loops.around(block).take_while(|&id| !loops.contains(id, to)) {
                if apart >= Some(cfg.dominators.depth(loops[id].header)) {
                    self.changed |= self.result.ragged.insert(id);
                }
            }
        }
        // A branch in a divergent block joins no later than the one that made it so.
        if self.splits(block) && !self.result.is_divergent(block) {
            self.mark_divergent_after(block);
        }
    }

    /// Finds out whether work-items can enter a block together by different edges.
    fn visit_join(&mut self, block: Block) {
        let (control, dominators) = (self.control, &self.control.cfg.dominators);
        let Some(parent) = dominators.parent(block) else { return };
        let ways = |back: bool| {
            control.predecessors[block].iter().copied().filter(move |&it| control.cfg.retreats(it, block) == back)
        };
        let [forward, backward] = [false, true].map(|back| ways(back).filter_map(|it| self.apart_after(it)).max());
        let since_parent = Some(dominators.depth(parent));
        let has_met = control.post_dominates(block, parent);
        self.apart[block] = if has_met { self.apart[parent] } else { forward.min(since_parent) };
        let is_mixed = (forward >= since_parent && ways(false).count() > 1)
            || (backward > since_parent && ways(true).count() > 1)
            || (!control.cfg.loops().are_reducible && self.result.is_divergent(block));
        if is_mixed {
            self.mark_params(block);
        }
    }

    fn mark_divergent_after(&mut self, branch: Block) {
        let (join, loops) = (self.control.join(branch), self.control.cfg.loops());
        let mut work = self.control.successors[branch].to_vec();
        while let Some(block) = work.pop() {
            if Some(block) != join && self.result.divergent.insert(block) {
                work.extend(&self.control.successors[block]);
                self.changed = true;
            }
        }
        let Some(join) = join else { return };
        // Those that wait at the join meet others that have gone round a loop meanwhile.
        for id in loops.around(join) {
            let header = loops[id].header;
            let is_entered_anew = |&from: &Block| !loops.contains(id, from) && self.result.is_divergent(from);
            let comes_round =
                loops.contains(id, branch) && self.control.predecessors[header].iter().any(is_entered_anew);
            if self.result.is_divergent(header) || comes_round {
                self.mark_params(header);
            }
        }
        if !loops.are_reducible {
            self.mark_params(join);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::samples::*;

    fn analyze(f: &Function, among: Scope, check: impl FnOnce(&Uniformity)) {
        let (cfg, module) = (Cfg::new(f), Module::default());
        let is_source = |value: Value| f[value].op != Op::Param && differs(&module, &f[value], among, || true);
        check(&Uniformity::new(&Control::of_all_edges(&cfg), among, is_source));
    }

    fn on_id(b: &mut Builder) -> Value {
        let id = local_id(b);
        b.cmp(Cmp::Ult, id, 5)
    }

    fn number_of_source(b: &mut Builder, _: Value) -> Value {
        b.constant(Type::I64, b.block.index() as u64)
    }

    #[test]
    fn a_uniform_choice_inside_a_divergent_one_stays_uniform() {
        let mut f = shaped(&[&[1, 5], &[2, 3], &[4], &[4], &[5], &[]]);
        set_condition(&mut f, 0, on_id);
        let (inner, outer) = (phi(&mut f, 4, number_of_source), phi(&mut f, 5, number_of_source));
        analyze(&f, Scope::Workgroup, |it| {
            assert!(!it.varies(inner) && it.varies(outer));
            assert_eq!(f.block_ids().filter(|&block| it.is_divergent(block)).collect::<Vec<_>>(), blocks([1, 2, 3, 4]));
        });
    }

    #[test]
    fn a_counter_varies_only_after_its_ragged_loop() {
        let mut f = shaped(&[&[1], &[1, 2], &[]]);
        set_condition(&mut f, 1, on_id);
        let count = counter(&mut f, 0, |b, own| b.add(own, 1));
        let after = f.at(block(2)).add(count, 7);
        analyze(&f, Scope::Workgroup, |it| assert!(!it.varies(count) && it.varies(after)));
    }

    #[test]
    fn a_counter_varies_if_some_go_round_while_others_wait() {
        let mut f = shaped(&[&[1], &[2, 3], &[3, 4], &[1], &[]]);
        set_condition(&mut f, 1, on_id);
        let count = counter(&mut f, 0, |b, own| b.add(own, 1));
        analyze(&f, Scope::Workgroup, |it| assert!(!it.is_divergent(block(2)) && it.varies(count)));
    }

    #[test]
    fn a_sub_group_agrees_on_its_id() {
        let mut f = shaped(&[&[1, 2], &[2], &[]]);
        set_condition(&mut f, 0, |b| {
            let id = b.built_in(BuiltIn::SubgroupId, 0);
            b.cmp(Cmp::Eq, id, 0)
        });
        analyze(&f, Scope::Workgroup, |it| assert!(it.is_divergent(block(1))));
        analyze(&f, Scope::Subgroup, |it| assert!(!it.is_divergent(block(1))));
    }
}
