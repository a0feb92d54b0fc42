//! Lets equal error paths share their code (cross-jumping). On a GPU a `printf` is larger than most kernels.
//!
//! ```text
//! if i > n { report; return }            if i > n { goto fail }
//! A                              =>      A
//! if j > m { report; return }            if j > m { fail: report; return }
//! ```

use crate::ir::*;
use rustc_hash::FxHashMap;

/// An operand, as it looks from within one block.
#[derive(PartialEq, Eq, Hash)]
enum Operand {
    Own(usize),
    Other(Value),
}

/// All that tells a block from another.
#[derive(PartialEq, Eq, Hash)]
struct Tail {
    insts: Vec<(Op, Type, Flags, Vec<Operand>)>,
    /// `None` for a return.
    next: Option<Block>,
    passed: Vec<Operand>,
}

impl Function {
    /// Merges the blocks that call or print the same, and go on in the same way. Those in which an operation `waits`
    /// for other work-items stay apart. Returns how many it removed.
    pub fn merge_tails(&mut self, waits: impl Fn(Op) -> bool) -> usize {
        let reports = |op: Op| matches!(op, Op::PRINTF | Op::Call(_) | Op::Atomic(..));
        let is_candidate = |&block: &Block| {
            let (data, ops) = (&self[block], || self[block].insts.iter().map(|&value| self[value].op));
            let has_one_way = matches!(data.exit.kind, ExitKind::Jump | ExitKind::Return);
            has_one_way && data.params.is_empty() && ops().any(reports) && !ops().any(&waits)
        };
        let candidates: Vec<Block> = self.block_ids().skip(1).filter(is_candidate).collect();
        if candidates.len() < 2 {
            return 0;
        }
        let mut places = SecondaryMap::<Value, Option<(Block, usize)>>::new();
        for &block in &candidates {
            for (position, &value) in self[block].insts.iter().enumerate() {
                places[value] = Some((block, position));
            }
        }
        let mut is_needed_later = EntitySet::new();
        for block in self.block_ids() {
            let operands = self[block].insts.iter().flat_map(|&it| &self[it].args).copied();
            let homes = operands.chain(self[block].exit.operands()).filter_map(|it| places[it]).map(|place| place.0);
            is_needed_later.extend(homes.filter(|&home| home != block));
        }
        let (mut firsts, mut equals) = (FxHashMap::default(), FxHashMap::default());
        for block in candidates.into_iter().filter(|&block| !is_needed_later.contains(block)) {
            let first = *firsts.entry(self.tail(block, &places)).or_insert(block);
            equals.extend((first != block).then_some((block, first)));
        }
        if !equals.is_empty() {
            for edge in self.blocks.iter_mut().flat_map(|block| &mut block.exit.edges) {
                edge.to = *equals.get(&edge.to).unwrap_or(&edge.to);
            }
            self.sort_blocks();
        }
        equals.len()
    }

    fn tail(&self, block: Block, places: &SecondaryMap<Value, Option<(Block, usize)>>) -> Tail {
        const MAX_EMPTY_BLOCKS: usize = 8;
        let operand = |value: Value| places[value].map_or(Operand::Other(value), |place| Operand::Own(place.1));
        let inst = |&value: &Value| {
            let Inst { op, ty, flags, ref args, .. } = self[value];
            (op, ty, flags, args.iter().copied().map(operand).collect())
        };
        let after = |exit: &&Exit| {
            let next = &self[exit.edges.first()?.to];
            (next.params.is_empty() && next.insts.is_empty() && next.exit.edges.len() < 2).then_some(&next.exit)
        };
        let own = &self[block].exit;
        let exit = std::iter::successors(Some(own), after).take(MAX_EMPTY_BLOCKS).last().unwrap_or(own);
        let (next, passed) = (exit.edges.first().map(|edge| edge.to), exit.operands().map(operand).collect());
        Tail { insts: self[block].insts.iter().map(inst).collect(), next, passed }
    }
}
