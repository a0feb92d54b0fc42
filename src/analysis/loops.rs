//! The forest of natural loops, found from the inside out by walking back from each latch (Tarjan, 1974).
//!
//! [`Function::simplify_loops`] gives each loop a preheader, one latch and exits of its own.

use super::cfg::Cfg;
use super::dominators::Graph;
use crate::ir::*;
use cranelift_entity::PrimaryMap;
use std::ops::Range;

index!(Loop);

#[derive(Clone)]
pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    pub has_children: bool,
    /// The blocks that jump back to the header.
    pub latches: Vec<Block>,
    /// The one block outside that leads to the header, if it leads nowhere else.
    pub preheader: Option<Block>,
}

pub struct Loops {
    /// Inner loops come first.
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
    /// The places of each loop and of all in it, in a preorder of the forest.
    spans: SecondaryMap<Loop, Range<u32>>,
    /// Whether every cycle has one way in. The other cycles are not in the forest.
    pub are_reducible: bool,
}

impl std::ops::Index<Loop> for Loops {
    type Output = LoopData;
    fn index(&self, id: Loop) -> &LoopData {
        &self.loops[id]
    }
}

impl Loops {
    pub(super) fn new(cfg: &Cfg) -> Self {
        let (loops, innermost, spans) = Default::default();
        let mut this = Self { loops, innermost, spans, are_reducible: true };
        let mut outer = SecondaryMap::new();
        for &header in cfg.order().iter().rev() {
            let sources = || cfg.predecessors[header].iter().copied().filter(|&from| cfg.dominators.is_reachable(from));
            if !sources().any(|from| cfg.retreats(from, header)) {
                continue;
            }
            let (latches, entries): (Vec<_>, Vec<_>) = sources().partition(|&from| cfg.dominates(header, from));
            this.are_reducible &= !entries.iter().any(|&from| cfg.retreats(from, header));
            if !latches.is_empty() {
                let preheader = Some(entries[0]).filter(|&it| entries.len() == 1 && cfg.successors[it].len() == 1);
                this.add(cfg, &mut outer, LoopData { header, parent: None, has_children: false, latches, preheader });
            }
        }
        this.number();
        this
    }

    fn number(&mut self) {
        let (mut sizes, mut next) = (SecondaryMap::with_default(1), SecondaryMap::<Loop, u32>::new());
        for (id, parent) in self.loops.iter().filter_map(|(id, data)| Some((id, data.parent?))) {
            let size = sizes[id];
            sizes[parent] += size;
        }
        let mut next_root = 0;
        for (id, data) in self.loops.iter().rev() {
            let free = data.parent.map_or(&mut next_root, |parent| &mut next[parent]);
            self.spans[id] = *free..*free + sizes[id];
            *free += sizes[id];
            next[id] = self.spans[id].start + 1;
        }
    }

    /// `outer` has, for a loop that is in another, a short cut to one around it.
    fn add(&mut self, cfg: &Cfg, outer: &mut SecondaryMap<Loop, Option<Loop>>, data: LoopData) {
        let (header, mut work) = (data.header, data.latches.clone());
        let id = self.loops.push(data);
        self.innermost[header] = Some(id);
        while let Some(block) = work.pop() {
            let (mut next, mut outermost) = (self.innermost[block], None);
            while let Some(inner) = next {
                outermost = next;
                next = if inner == id { None } else { outer[inner].replace(id) };
            }
            match outermost {
                _ if !cfg.dominators.is_reachable(block) => {}
                Some(outermost) if outermost == id => {}
                Some(inner) => {
                    (self.loops[inner].parent, self.loops[id].has_children) = (Some(id), true);
                    work.extend(&cfg.predecessors[self[inner].header]);
                }
                None => {
                    self.innermost[block] = Some(id);
                    work.extend(&cfg.predecessors[block]);
                }
            }
        }
    }

    /// Inner loops come first.
    pub fn all(&self) -> impl Iterator<Item = Loop> + use<> {
        self.loops.keys()
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops that hold a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> + '_ {
        std::iter::successors(self.innermost[block], |&inner| self[inner].parent)
    }

    /// The loops that hold any of `blocks`.
    pub fn around_all(&self, blocks: impl IntoIterator<Item = Block>) -> EntitySet<Loop> {
        walk::reachable(blocks.into_iter().filter_map(|it| self.innermost(it)), |id| self[id].parent.into_iter())
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.innermost[block].is_some_and(|inner| self.spans[id].contains(&self.spans[inner].start))
    }

    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&id| self[id].header == block)
    }
}

impl Cfg<'_> {
    /// A loop's blocks in reverse postorder, so the header is first.
    pub fn body(&self, id: Loop) -> Vec<Block> {
        let loops = self.loops();
        let inside = |block: Block| self.successors[block].iter().copied().filter(|&to| loops.contains(id, to));
        let mut body = walk::postorder([loops[id].header], inside);
        body.sort_unstable_by_key(|&block| self.dominators.rank(block));
        body
    }

    /// A reverse postorder in which the blocks of each loop stand together.
    pub fn nested_order(&self) -> Vec<Block> {
        let mut order = self.order().to_vec();
        order.sort_by_cached_key(|&block| {
            let headers = self.loops().around(block).map(|id| self.loops()[id].header);
            let mut path: Vec<u32> = std::iter::once(block).chain(headers).map(|it| self.dominators.rank(it)).collect();
            path.reverse();
            path
        });
        order
    }

    /// The edges that leave a loop.
    pub fn exits(&self, id: Loop) -> Vec<(Block, Block)> {
        let edges = self.body(id).into_iter().flat_map(|from| self.successors[from].iter().map(move |&to| (from, to)));
        edges.filter(|&(_, to)| !self.loops().contains(id, to)).collect()
    }

    /// Whether every whole iteration of a loop runs one of its blocks.
    pub fn always_runs(&self, id: Loop, block: Block) -> bool {
        self.loops()[id].latches.iter().all(|&latch| self.dominates(block, latch))
    }

    pub fn is_defined_in(&self, id: Loop, value: Value) -> bool {
        self.loops().contains(id, self.home(value))
    }

    /// For each block, the first block of the largest cycle that it is on, be that a loop or irreducible.
    pub fn cycles(&self) -> SecondaryMap<Block, Option<Block>> {
        cycles(&self.successors, &self.predecessors)
    }
}

/// Kosaraju's algorithm: in reverse postorder, a walk against the edges stays in one component.
pub fn cycles(successors: &Graph, predecessors: &Graph) -> SecondaryMap<Block, Option<Block>> {
    let (mut cycles, mut seen) = (SecondaryMap::new(), EntitySet::new());
    let order = walk::postorder(successors.keys(), |block| successors[block].iter().rev().copied());
    for &first in order.iter().rev() {
        let (mut work, mut members) = (vec![first], Vec::new());
        while let Some(block) = work.pop() {
            if seen.insert(block) {
                members.push(block);
                work.extend(&predecessors[block]);
            }
        }
        if members.len() > 1 || successors[first].contains(&first) {
            for block in members {
                cycles[block] = Some(first);
            }
        }
    }
    cycles
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::samples::*;

    #[test]
    fn nested_loops() {
        let f = shaped(&[&[1], &[2, 5], &[3], &[2, 4], &[1], &[]]);
        let cfg = Cfg::new(&f);
        let loops = cfg.loops();
        let [inner, outer] = loops.around(block(3)).collect::<Vec<_>>()[..] else { panic!("two loops hold it") };
        assert_eq!((cfg.body(inner), cfg.body(outer)), (blocks([2, 3]), blocks([1, 2, 3, 4])));
        assert_eq!((loops[inner].preheader, loops[outer].preheader), (None, Some(block(0))));
        assert_eq!(cfg.exits(outer), [(block(1), block(5))]);
        assert!(loops.are_reducible && loops[outer].has_children && !loops.contains(inner, block(4)));
    }

    #[test]
    fn a_cycle_with_two_ways_in_is_no_loop() {
        let f = shaped(&[&[1, 2], &[2], &[1, 3], &[]]);
        let cfg = Cfg::new(&f);
        assert!(!cfg.loops().are_reducible && cfg.loops().all().next().is_none());
        assert_eq!(f.block_ids().filter(|&it| cfg.cycles()[it].is_some()).collect::<Vec<_>>(), blocks([1, 2]));
    }

    #[test]
    fn simple_loops_have_a_preheader_a_latch_and_their_own_exits() {
        let mut f = shaped(&[&[1, 4], &[2, 3], &[1, 4], &[1], &[]]);
        f.simplify_loops();
        let cfg = Cfg::new(&f);
        let id = cfg.loops().all().next().expect("a loop");
        assert!(cfg.loops()[id].preheader.is_some() && cfg.loops()[id].latches.len() == 1);
        assert!(cfg.exits(id).iter().all(|&(from, to)| cfg.predecessors[to][..] == [from]));
    }
}
