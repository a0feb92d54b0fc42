//! Value numbering over the dominator tree (Briggs, Cooper and Simpson, 1997): what was computed before is not
//! computed again, and a condition that led to a block is a constant there.

use crate::analysis::affine::Test;
use crate::analysis::cfg::Cfg;
use crate::analysis::dominators::Dominators;
use crate::analysis::memory::reads_argument;
use crate::ir::*;
use rustc_hash::FxHashMap;

struct Known {
    dominators: Dominators,
    /// The walk is in preorder, so an entry that does not dominate one block dominates no later one.
    computed: FxHashMap<(Op, Type, Values), (Block, Value)>,
    decided: FxHashMap<Value, (Block, bool)>,
}

impl Function {
    /// Returns how many branches it decided.
    pub fn number_values(&mut self) -> usize {
        let Cfg { dominators, predecessors, .. } = Cfg::new(self);
        let mut order = dominators.order.clone();
        order.sort_unstable_by_key(|&block| dominators.preorder(block));
        let (mut known, mut count) =
            (Known { dominators, computed: Default::default(), decided: Default::default() }, 0);
        for block in order {
            if let [from] = predecessors[block][..]
                && self[from].exit.kind == ExitKind::Branch
            {
                for test in Test::for_edge(self, from, usize::from(self[from].exit.edges[0].to != block)) {
                    if known.truth(test.condition, block).is_none() {
                        known.decided.insert(test.condition, (block, test.holds));
                    }
                }
            }
            let mut b = self.at(block);
            for value in std::mem::take(&mut b.f[block].insts) {
                match known.equal(&mut b, value) {
                    Some(equal) => b.f.replace(value, equal),
                    None => b.place(value),
                }
            }
            if let Some(&condition) = self[block].exit.args.first() {
                let now = known.current(&mut self.at(block), condition);
                count += usize::from(self[block].exit.kind == ExitKind::Branch && self.bits(now).is_some());
                self[block].exit.args[0] = now;
            }
        }
        self.apply_replacements();
        self.sort_blocks();
        count
    }
}

impl Known {
    fn truth(&self, condition: Value, block: Block) -> Option<bool> {
        self.decided.get(&condition).filter(|it| self.dominators.dominates(it.0, block)).map(|it| it.1)
    }

    fn current(&self, b: &mut Builder, value: Value) -> Value {
        let value = b.f.resolve(value);
        if b.ty(value) == Type::BOOL { self.truth(value, b.block).map_or(value, |it| b.bool(it)) } else { value }
    }

    /// An earlier value that equals the instruction.
    fn equal(&mut self, b: &mut Builder, value: Value) -> Option<Value> {
        for index in 0..b.f[value].args.len() {
            b.f[value].args[index] = self.current(b, b.f[value].args[index]);
        }
        let Inst { op, ty, flags, args, .. } = b.f[value].clone();
        // Permissions to round otherwise may change a result, so such instructions are not merged.
        if !(op.is_pure() || reads_argument(b.f, &b.f[value])) || flags.intersects(Flags::FAST) {
            return None;
        }
        if let Some(simpler) = b.fold(op, ty, &args) {
            return Some(simpler);
        }
        let entry = self.computed.entry((op, ty, args)).or_insert((b.block, value));
        if entry.1 == value || !self.dominators.dominates(entry.0, b.block) {
            *entry = (b.block, value);
            return None;
        }
        b.f[entry.1].flags &= flags;
        Some(entry.1)
    }
}
