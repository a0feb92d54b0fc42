//! Restores SSA form after a pass has changed the control flow or copied definitions.
//!
//! Parameters go to the iterated dominance frontier of the definitions (Cytron and others, 1991), but only those
//! that a use asks for.

use crate::analysis::cfg::Cfg;
use crate::analysis::dominators::{Dominators, Graph};
use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;
use std::collections::BTreeMap;

/// What is known of the control flow. It stays true while only parameters and arguments are added.
pub(super) struct Joins {
    predecessors: Graph,
    dominators: Dominators,
    frontiers: Graph,
    /// How many more parameters and arguments may be made. Many values that live through a join of many ways would
    /// need a number that is quadratic.
    budget: Cell<usize>,
}

const BUDGET_PER_VALUE: usize = 8;
const LEAST_BUDGET: usize = 10_000;

/// A block in which a variable gets a new value, by an instruction or where ways meet.
struct Change {
    block: Block,
    is_join: bool,
    param: Option<Value>,
    at_end: Option<Value>,
    /// The last change that dominates this one.
    before: Option<usize>,
}

/// Finds the value that one variable has in a block. Where it has none, that is zero.
pub(super) struct Variable<'a> {
    joins: &'a Joins,
    ty: Type,
    /// In the preorder of the dominator tree.
    changes: Vec<Change>,
    /// New parameters whose arguments are still to be found.
    open: Vec<(Block, Value)>,
}

impl Joins {
    pub fn new(cfg: Cfg) -> Self {
        let frontiers = cfg.dominators.frontiers(&cfg.predecessors);
        let budget = Cell::new(LEAST_BUDGET + BUDGET_PER_VALUE * cfg.f.values.len());
        Self { predecessors: cfg.predecessors, dominators: cfg.dominators, frontiers, budget }
    }

    /// Whether further variables had better be in memory.
    pub fn is_spent(&self) -> bool {
        self.budget.get() == 0
    }

    fn spend(&self, count: usize) {
        self.budget.set(self.budget.get().saturating_sub(count));
    }

    /// `definitions` has the value at the end of each block that sets the variable. Unless it `is_carried`, it is set
    /// anew in each iteration of a loop around them all before it is used.
    pub fn variable(&self, ty: Type, definitions: &[(Block, Value)], is_carried: bool) -> Variable<'_> {
        let dominators = &self.dominators;
        let mut ends: FxHashMap<Block, Value> = definitions.iter().copied().collect();
        ends.retain(|&block, _| dominators.is_reachable(block));
        let mut blocks: Vec<Block> = ends.keys().copied().collect();
        let (mut work, mut joins) = (blocks.clone(), FxHashSet::default());
        while let Some(block) = work.pop() {
            self.spend(self.frontiers[block].len());
            for &join in &self.frontiers[block] {
                let is_needed = is_carried || !ends.keys().all(|&block| dominators.dominates(join, block));
                if is_needed && joins.insert(join) && !ends.contains_key(&join) {
                    blocks.push(join);
                    work.push(join);
                }
            }
        }
        blocks.sort_unstable_by_key(|&block| dominators.preorder(block));
        let mut variable = Variable { joins: self, ty, changes: Vec::new(), open: Vec::new() };
        for block in blocks {
            let (at_end, before) = (ends.get(&block).copied(), variable.last_change(block));
            variable.changes.push(Change { block, is_join: joins.contains(&block), param: None, at_end, before });
        }
        variable
    }
}

impl Variable<'_> {
    /// The last change in a dominator of `block`, itself included.
    fn last_change(&self, block: Block) -> Option<usize> {
        let dominators = &self.joins.dominators;
        let earlier = self.changes.partition_point(|it| dominators.preorder(it.block) <= dominators.preorder(block));
        std::iter::successors(earlier.checked_sub(1), |&index| self.changes[index].before)
            .find(|&index| dominators.dominates(self.changes[index].block, block))
    }

    fn param(&mut self, f: &mut Function, index: usize) -> Value {
        let change = &mut self.changes[index];
        *change.param.get_or_insert_with(|| {
            let param = f.new_param(self.ty);
            self.open.push((change.block, param));
            param
        })
    }

    fn after(&mut self, f: &mut Function, change: Option<usize>) -> Value {
        match change {
            Some(index) => self.changes[index].at_end.unwrap_or_else(|| self.param(f, index)),
            None => f.constant(self.ty, 0),
        }
    }

    pub fn at_start(&mut self, f: &mut Function, block: Block) -> Value {
        match self.last_change(block) {
            Some(index) if self.changes[index].block != block => self.after(f, Some(index)),
            Some(index) if self.changes[index].is_join => self.param(f, index),
            Some(index) => self.after(f, self.changes[index].before),
            None => self.after(f, None),
        }
    }

    /// Passes the new parameters their arguments, and zero from a block after which the value `is_lost`.
    pub fn finish(mut self, f: &mut Function, is_lost: impl Fn(Block) -> bool) {
        while let Some((block, param)) = self.open.pop() {
            f[block].params.push(param);
            self.joins.spend(self.joins.predecessors[block].len());
            for same in self.joins.predecessors[block].chunk_by(|left, right| left == right) {
                let value = self.after(f, self.last_change(same[0]).filter(|_| !is_lost(same[0])));
                for edge in f[same[0]].exit.edges.iter_mut().filter(|edge| edge.to == block) {
                    edge.args.push(value);
                }
            }
        }
    }
}

/// For each value, the reachable blocks that use it although `is_available` says that it is not.
fn stray_uses(cfg: &Cfg, is_available: impl Fn(Value, Block) -> bool) -> BTreeMap<Value, Vec<Block>> {
    let (f, mut strays) = (cfg.f, BTreeMap::<Value, Vec<Block>>::new());
    for &block in cfg.order() {
        let operands = f.operands(block);
        for value in operands.filter(|&value| cfg.home(value) != block && !is_available(value, block)) {
            let blocks = strays.entry(value).or_default();
            blocks.extend(Some(block).filter(|block| blocks.last() != Some(block)));
        }
    }
    strays
}

impl Function {
    /// Gives each use the latest definition on the way that led to it, or zero if there is none.
    /// `copies` pairs a value with further definitions of it, each in another block.
    pub fn repair_ssa(&mut self, copies: &[(Value, Value)]) {
        self.repair_ssa_unless(copies, |_, _| false);
    }

    /// The same, where it does not matter what a value is on the ways on from a block at whose end it `is_lost`.
    pub fn repair_ssa_unless(&mut self, copies: &[(Value, Value)], is_lost: impl Fn(Value, Block) -> bool) {
        let cfg = Cfg::new(self);
        let mut others = FxHashMap::<Value, Vec<(Block, Value)>>::default();
        for &(original, copy) in copies {
            others.entry(original).or_default().push((cfg.home(copy), copy));
        }
        let strays = stray_uses(&cfg, |it, block| !others.contains_key(&it) && cfg.dominates(cfg.home(it), block));
        for &value in strays.keys() {
            others.entry(value).or_default().push((cfg.home(value), value));
        }
        let (joins, mut found) = (Joins::new(cfg), FxHashMap::default());
        for (value, blocks) in strays.into_iter().filter(|(value, _)| others[value].len() > 1 || !joins.is_spent()) {
            let mut variable = joins.variable(self[value].ty, &others[&value], false);
            for block in blocks {
                found.insert((value, block), variable.at_start(self, block));
            }
            variable.finish(self, |block| is_lost(value, block));
        }
        self.update_strays(&found);
        if joins.is_spent() {
            self.repair_ssa_through_memory();
        }
    }

    fn update_strays(&mut self, found: &FxHashMap<(Value, Block), Value>) {
        for block in walk::set_of(found.keys().map(|key| key.1)).iter() {
            self.update_uses(block, |_, value| found.get(&(value, block)).copied().unwrap_or(value));
        }
    }

    /// The other way to restore the form: each value that no longer dominates a use passes through a private variable.
    /// Where many values live through many joins, that is far less code.
    pub fn repair_ssa_through_memory(&mut self) {
        let cfg = Cfg::new(self);
        let strays = stray_uses(&cfg, |value, block| cfg.dominates(cfg.home(value), block));
        let homes: Vec<Block> = strays.keys().map(|&value| cfg.home(value)).collect();
        let (mut found, mut loads) = (FxHashMap::default(), BTreeMap::<Block, Vec<Value>>::new());
        for ((value, blocks), home) in strays.into_iter().zip(homes) {
            let (ty, stored) = (self[value].ty, self[value].ty.in_memory());
            let variable = self.at(Self::ENTRY).alloca(stored, 1, Align::of(stored));
            self.at(home).save(variable, value);
            for block in blocks {
                let end = self[block].insts.len();
                found.insert((value, block), self.at(block).restore(ty, variable));
                loads.entry(block).or_default().extend(self[block].insts.drain(end..));
            }
        }
        self.update_strays(&found);
        for (block, loads) in loads {
            self[block].insts.splice(0..0, loads);
        }
        self.hoist_allocas();
    }
}
