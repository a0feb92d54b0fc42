//! Restores SSA form after a pass has changed the control flow or copied definitions.

use super::cfg::{Cfg, neighbours};
use super::{Block, Function, Op, Type, Value};
use rustc_hash::FxHashMap;

/// Finds the value that a variable has at the end of a block, adding block parameters where paths meet.
pub(super) struct Reaching<'a> {
    cfg: &'a Cfg,
    lost_in: &'a dyn Fn(Value, Block) -> bool,
    pub at_end: FxHashMap<(Value, Block), Value>,
    at_start: FxHashMap<(Value, Block), Value>,
    /// New parameters whose arguments are still to be found.
    open: Vec<(Value, Block, Value)>,
    /// Stand-ins for a variable where any value will do. They end as zero.
    undefined: FxHashMap<Type, Value>,
}

impl<'a> Reaching<'a> {
    pub fn new(cfg: &'a Cfg, lost_in: &'a dyn Fn(Value, Block) -> bool) -> Self {
        Self {
            cfg,
            lost_in,
            at_end: FxHashMap::default(),
            at_start: FxHashMap::default(),
            open: Vec::new(),
            undefined: FxHashMap::default(),
        }
    }

    /// Passes the new parameters their arguments.
    pub fn finish(mut self, f: &mut Function) {
        while let Some((variable, block, param)) = self.open.pop() {
            f[block].params.push(param);
            let mut sources: Vec<_> = neighbours(&self.cfg.predecessors, block.index()).map(Block::new).collect();
            sources.dedup();
            for from in sources {
                let value = self.end(f, variable, from);
                f[from].exit.edges.iter_mut().filter(|edge| edge.to == block).for_each(|edge| edge.args.push(value));
            }
        }
        let homes = f.homes();
        let precedes = |value: Value, param: Value| {
            let (above, below) = (homes[value.index()], homes[param.index()]);
            above != below && self.cfg.dominators.dominates(above.index(), below.index())
        };
        f.remove_params_of_one_value(|value| self.undefined.values().any(|&it| it == value), precedes);
        self.undefined.values().for_each(|&value| f[value].op = Op::Const(0));
    }

    fn undefined(&mut self, f: &mut Function, ty: Type) -> Value {
        *self.undefined.entry(ty).or_insert_with(|| f.new_param(ty))
    }

    fn end(&mut self, f: &mut Function, variable: Value, block: Block) -> Value {
        self.at_end.get(&(variable, block)).copied().unwrap_or_else(|| self.start(f, variable, block))
    }

    pub fn start(&mut self, f: &mut Function, variable: Value, mut block: Block) -> Value {
        let ty = f[variable].ty;
        let mut path = Vec::new();
        let value = loop {
            if let Some(&known) = self.at_start.get(&(variable, block)) {
                break known;
            }
            path.push(block);
            match self.cfg.predecessors[block.index()][..] {
                _ if (self.lost_in)(variable, block) || !self.cfg.dominators.dominates(0, block.index()) => {
                    break self.undefined(f, ty);
                }
                [] => break self.undefined(f, ty),
                [only] => block = Block::new(only as usize),
                _ => {
                    let param = f.new_param(ty);
                    self.open.push((variable, block, param));
                    break param;
                }
            }
            if let Some(&known) = self.at_end.get(&(variable, block)) {
                break known;
            }
        };
        self.at_start.extend(path.into_iter().map(|block| ((variable, block), value)));
        value
    }
}

impl Function {
    /// Gives each use the latest definition on the path that led to it, or zero if there is none.
    /// `copies` pairs a value with further definitions of it, each in another block.
    /// `lost_in` says that a value need not survive a block.
    pub fn repair_ssa(&mut self, copies: &[(Value, Value)], lost_in: impl Fn(Value, Block) -> bool) {
        let (cfg, homes) = (Cfg::new(self), self.homes());
        let mut reaching = Reaching::new(&cfg, &lost_in);
        let mut originals: Vec<Option<Value>> = vec![None; homes.len()];
        for &(original, copy) in copies {
            for definition in [original, copy] {
                originals[definition.index()] = Some(original);
                reaching.at_end.insert((original, homes[definition.index()]), definition);
            }
        }
        let mut fix = |f: &mut Self, value: Value, block: Block| match (homes[value.index()], originals[value.index()])
        {
            (home, _) if home == block => value,
            (_, Some(original)) => reaching.start(f, original, block),
            (home, None) if cfg.dominators.dominates(home.index(), block.index()) => value,
            (home, None) => {
                reaching.at_end.insert((value, home), value);
                reaching.start(f, value, block)
            }
        };
        for block in self.block_ids() {
            for position in 0..self[block].insts.len() {
                let value = self[block].insts[position];
                for index in 0..self[value].args.len() {
                    self[value].args[index] = fix(self, self[value].args[index], block);
                }
            }
            let mut exit = std::mem::take(&mut self[block].exit);
            exit.operands_mut().for_each(|operand| *operand = fix(self, *operand, block));
            self[block].exit = exit;
        }
        reaching.finish(self);
    }

    /// Moves every variable to the top of the entry block, the one place where SPIR-V allows it.
    pub fn hoist_allocas(&mut self) {
        let is_alloca = |op| matches!(op, Op::Alloca { .. });
        let allocas: Vec<Value> = self.find(is_alloca).map(|(value, _)| value).collect();
        if !self[Self::ENTRY].insts.starts_with(&allocas) {
            let values = &self.values;
            self.blocks.iter_mut().for_each(|block| block.insts.retain(|value| !is_alloca(values[value.index()].op)));
            self[Self::ENTRY].insts.splice(0..0, allocas);
        }
    }
}
