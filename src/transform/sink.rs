//! Moves what the entry computes down to its uses, but into no cycle: the late schedule of Click, "Global Code
//! Motion, Global Value Numbering" (1995). A value then takes a register for less long, and the driver can simplify it
//! by the branches that lead to it.

use crate::analysis::cfg::Cfg;
use crate::analysis::memory::reads_argument;
use crate::ir::*;

impl Function {
    pub fn sink_from_entry(&mut self) {
        self.sort_blocks();
        let places = latest_places(&Cfg::new(self));
        let mut moved = SecondaryMap::<Block, Vec<Value>>::new();
        for value in std::mem::take(&mut self[Self::ENTRY].insts) {
            moved[places[value].unwrap_or(Self::ENTRY)].push(value);
        }
        for (block, values) in moved.iter().filter(|(_, values)| !values.is_empty()) {
            self[block].insts.splice(0..0, values.iter().copied());
        }
    }
}

fn latest_places(cfg: &Cfg) -> SecondaryMap<Value, Option<Block>> {
    let (f, cycles, dominators) = (cfg.f, cfg.cycles(), &cfg.dominators);
    let mut outside = SecondaryMap::<Block, Block>::new();
    for &block in &cfg.order()[1..] {
        outside[block] = dominators.parent(block).filter(|_| cycles[block].is_some()).map_or(block, |it| outside[it]);
    }
    let mut places = SecondaryMap::<Value, Option<Block>>::new();
    let need = |places: &mut SecondaryMap<Value, Option<Block>>, value: Value, block: Block| {
        let place = places[value].get_or_insert(block);
        *place = dominators.ancestors(*place).find(|&it| cfg.dominates(it, block)).unwrap_or(Function::ENTRY);
    };
    for &block in cfg.order().iter().rev() {
        let insts = f[block].insts.iter().filter(|_| block != Function::ENTRY);
        for used in insts.flat_map(|&it| &f[it].args).copied().chain(f[block].exit.operands()) {
            if cfg.home(used) == Function::ENTRY && !f[used].op.is_constant() {
                need(&mut places, used, block);
            }
        }
    }
    for &value in f[Function::ENTRY].insts.iter().rev() {
        let moves = f[value].op.is_harmless() || reads_argument(f, &f[value]);
        let place = places[value].filter(|_| moves).map_or(Function::ENTRY, |block| outside[block]);
        places[value] = Some(place);
        for &arg in &f[value].args {
            need(&mut places, arg, place);
        }
    }
    places
}
