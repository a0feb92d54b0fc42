//! Copies blocks within a function.

use crate::ir::*;
use rustc_hash::FxHashMap;

pub struct Copied {
    pub blocks: FxHashMap<Block, Block>,
    pub values: FxHashMap<Value, Value>,
}

impl Copied {
    /// The copy of a value, or the value itself if it is from elsewhere.
    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    /// Each value with its copy, as [`Function::repair_ssa`] takes them.
    pub fn pairs(&self) -> impl Iterator<Item = (Value, Value)> + '_ {
        self.values.iter().map(|(&value, &copy)| (value, copy))
    }
}

impl Function {
    /// Uses and edges between the blocks lead to the copies. Nothing else does yet.
    pub fn copy_blocks(&mut self, originals: &[Block]) -> Copied {
        let blocks = originals.iter().map(|&block| (block, self.add_block(&[]))).collect();
        let mut copied = Copied { blocks, values: FxHashMap::default() };
        for original in originals {
            let mut data = self[*original].clone();
            for value in data.params.iter_mut().chain(&mut data.insts) {
                let copy = self.add(self[*value].clone());
                copied.values.insert(std::mem::replace(value, copy), copy);
            }
            for edge in &mut data.exit.edges {
                edge.to = *copied.blocks.get(&edge.to).unwrap_or(&edge.to);
            }
            self[copied.blocks[original]] = data;
        }
        for original in originals {
            self.update_uses(copied.blocks[original], |_, value| copied.value(value));
        }
        copied
    }

    /// Replaces each operand of a block's instructions and exit by what `update` makes of it.
    pub fn update_uses(&mut self, block: Block, mut update: impl FnMut(&mut Self, Value) -> Value) {
        for position in 0..self[block].insts.len() {
            let value = self[block].insts[position];
            for index in 0..self[value].args.len() {
                self[value].args[index] = update(self, self[value].args[index]);
            }
        }
        let mut exit = std::mem::take(&mut self[block].exit);
        for operand in exit.operands_mut() {
            *operand = update(self, *operand);
        }
        self[block].exit = exit;
    }
}
