//! Turns private variables into SSA values, so that an analysis can see through them.

use super::cfg::Cfg;
use super::ssa::Reaching;
use super::{Flags, Function, Op, Type, Value};
use rustc_hash::FxHashMap;

impl Function {
    /// Promotes each variable that is only loaded and stored, at fixed offsets that do not overlap.
    pub fn promote_variables(&mut self) {
        if !self.any(|inst| matches!(inst.op, Op::Alloca { .. })) {
            return;
        }
        let (bases, mut stays) = (self.bases(), vec![false; self.values.len()]);
        // Each access as its variable, offset and type.
        let mut accesses: FxHashMap<Value, (Value, u64, Type)> = FxHashMap::default();
        for (value, inst) in self.insts() {
            let mut others = &inst.args[..];
            match inst.op {
                Op::PtrAdd | Op::SpaceCast => continue,
                Op::Load(_) | Op::Store(_) if matches!(self[bases[others[0].index()]].op, Op::Alloca { .. }) => {
                    let (base, offset) = self.base_and_offset(others[0]);
                    if base == bases[others[0].index()] && !inst.flags.has(Flags::VOLATILE) {
                        accesses.insert(value, (base, offset, others.get(1).map_or(inst.ty, |&it| self[it].ty)));
                        others = &others[1..];
                    }
                }
                _ => {}
            }
            others.iter().for_each(|arg| stays[bases[arg.index()].index()] = true);
        }
        self.blocks
            .iter()
            .flat_map(|block| block.exit.operands())
            .for_each(|it| stays[bases[it.index()].index()] = true);
        let mut slots: Vec<(Value, u64, Type)> = accesses.values().copied().collect();
        slots.sort_unstable_by_key(|&(base, offset, _)| (base, offset));
        slots.dedup();
        for pair in slots.windows(2) {
            stays[pair[0].0.index()] |= pair[0].0 == pair[1].0 && pair[1].1 - pair[0].1 < pair[0].2.size();
        }
        slots.retain(|slot| !stays[slot.0.index()]);
        if !slots.is_empty() {
            let variables: FxHashMap<_, Value> = slots.into_iter().map(|slot| (slot, self.new_param(slot.2))).collect();
            self.forward_stores(|access| variables.get(accesses.get(&access)?).copied());
        }
    }

    fn forward_stores(&mut self, variable_of: impl Fn(Value) -> Option<Value>) {
        let cfg = Cfg::new(self);
        let (mut reaching, mut first_loads) = (Reaching::new(&cfg, &|_, _| false), Vec::new());
        for block in self.block_ids() {
            let mut insts = std::mem::take(&mut self[block].insts);
            insts.retain(|&access| {
                let Some(variable) = variable_of(access) else { return true };
                match (self[access].args.get(1), reaching.at_end.get(&(variable, block))) {
                    (Some(&stored), _) => _ = reaching.at_end.insert((variable, block), stored),
                    (None, Some(&known)) => self.replace(access, known),
                    (None, None) => first_loads.push((access, variable, block)),
                }
                false
            });
            self[block].insts = insts;
        }
        for (load, variable, block) in first_loads {
            let value = reaching.start(self, variable, block);
            self.replace(load, value);
        }
        reaching.finish(self);
        self.remove_dead_code();
    }
}
