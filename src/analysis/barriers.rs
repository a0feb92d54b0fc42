//! Where a kernel's barriers are, and the edges after which there is none. "Barrier" here is anything that a group
//! or sub-group must do together. [`Function::isolate_barriers`] must have given each a block of its own.

use super::cfg::Cfg;
use super::control::Control;
use super::memory::{Memory, reads_argument};
use crate::ir::*;

pub struct Barriers<'a> {
    pub cfg: &'a Cfg<'a>,
    pub blocks: EntitySet<Block>,
    /// The blocks from whose start a barrier can be reached.
    pub ahead: EntitySet<Block>,
    /// The edges after which none can. Each leads to an empty block that nothing else leads to.
    pub exits: Vec<(Block, Block)>,
}

impl<'a> Barriers<'a> {
    pub fn new(cfg: &'a Cfg<'a>, is_barrier: impl Fn(Op) -> bool) -> Self {
        let f = cfg.f;
        let holds_one = |&block: &Block| f[block].insts.first().is_some_and(|&first| is_barrier(f[first].op));
        let blocks = walk::set_of(cfg.order().iter().copied().filter(holds_one));
        let ahead = cfg.before(blocks.iter());
        let edges = ahead.iter().flat_map(|from| f.successors(from).map(move |to| (from, to)));
        let exits = edges.filter(|&(_, to)| !ahead.contains(to)).collect();
        Self { cfg, blocks, ahead, exits }
    }

    /// The control flow of the work-items that have not left.
    pub fn control(&self) -> Control<'a> {
        Control::new(self.cfg, |_, to| self.ahead.contains(to))
    }

    pub fn operation(&self, block: Block) -> Op {
        self.cfg.f[self.cfg.f[block].insts[0]].op
    }

    /// The loads that give all work-items the same from the same address. An instruction that `disturbs` is taken to
    /// change what any load sees that no barrier of the whole group parts from it.
    pub fn steady_loads(&self, disturbs: impl Fn(&Memory, &Inst) -> bool) -> EntitySet<Value> {
        let (cfg, f) = (self.cfg, self.cfg.f);
        let memory = Memory::new(f);
        let parts = |block: Block| self.blocks.contains(block) && !self.operation(block).is_for_sub_group();
        let neighbours = |block: Block| {
            let all = cfg.successors[block].iter().chain(&cfg.predecessors[block]).copied();
            all.filter(|&other| self.ahead.contains(other) && !parts(other))
        };
        let is_disturbed = |&block: &Block| !parts(block) && f[block].insts.iter().any(|&it| disturbs(&memory, &f[it]));
        let racy = walk::reachable(self.ahead.iter().filter(is_disturbed), neighbours);
        let is_steady = |&(load, inst): &(Value, &Inst)| {
            let is_calm = self.ahead.contains(cfg.home(load)) && !racy.contains(cfg.home(load));
            reads_argument(f, inst) || (is_calm && memory.is_shared(inst.args[0]))
        };
        walk::set_of(f.find(|op| matches!(op, Op::Load(_))).filter(is_steady).map(|(load, _)| load))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::samples::*;

    #[test]
    fn a_return_before_a_barrier_is_an_exit_and_so_is_the_way_on_from_the_last() {
        let mut f = shaped(&[&[1, 2], &[2], &[]]);
        f.at(block(1)).op(Op::LOCAL_BARRIER, Type::Void, &[]);
        f.isolate_barriers(Op::is_collective);
        let cfg = Cfg::new(&f);
        let barriers = Barriers::new(&cfg, Op::is_collective);
        let sources: Vec<Block> = barriers.exits.iter().map(|exit| exit.0).collect();
        assert_eq!(sources, [block(0), barriers.blocks.iter().next().expect("a barrier")]);
    }
}
