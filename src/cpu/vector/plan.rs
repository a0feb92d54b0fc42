//! Partial control-flow linearization (Moll and Hack, 2018). The blocks stand in one order. Lanes that take different
//! edges *wait* at their targets, and the chunk always goes on to the first block at which any may wait. Where none
//! waits elsewhere, a block needs no mask and a uniform branch stays a branch.

use super::super::rare::common_blocks;
use super::super::run::Run;
use super::super::storage::variable_stride;
use crate::analysis::affine::Slope;
use crate::analysis::cfg::Cfg;
use crate::ir::*;
use std::collections::BTreeSet;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Unknown,
    Affine(Slope),
    Varying,
}

impl Shape {
    pub const UNIFORM: Self = Self::Affine(Slope::ZERO);

    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unknown, only) | (only, Self::Unknown) => only,
            _ if self == other => self,
            // Any slope at once, or one that doubles in a loop would take many rounds.
            (Self::Affine(_), Self::Affine(_)) => Self::Affine(Slope::ANY),
            _ => Self::Varying,
        }
    }
}

/// A block, by its place in the order. The place after the last stands for the end of the region.
#[derive(Clone, Default)]
pub struct Step {
    pub block: Block,
    /// The later steps at which lanes may wait meanwhile.
    pub waiting: BTreeSet<usize>,
    pub may_be_empty: bool,
    /// For each edge, the step that it leads to.
    pub targets: Vec<usize>,
    /// Whether lanes may take different edges.
    pub splits: bool,
}

pub struct Plan {
    pub steps: Vec<Step>,
    pub shapes: SecondaryMap<Value, Shape>,
}

impl Step {
    /// Where the chunk goes after the lanes have taken an edge.
    pub fn next(&self, edge: usize) -> usize {
        let targets = if self.splits { &self.targets[..] } else { &self.targets[edge..=edge] };
        targets.iter().chain(self.waiting.first()).copied().min().expect("an edge has a target")
    }

    /// Whether other lanes may be waiting at an edge's target already.
    pub fn joins_others(&self, edge: usize) -> bool {
        self.waiting.contains(&self.targets[edge])
            || (self.splits && self.targets[..edge].contains(&self.targets[edge]))
    }
}

impl Plan {
    /// The loops must be simple and closed, and each latch must only jump.
    pub fn new(f: &Function, run: &Run) -> Self {
        let (cfg, common) = (Cfg::new(f), common_blocks(f));
        let is_step = |&block: &Block| {
            common.contains(block)
                || (f[block].is_rare && cfg.predecessors[block].iter().any(|&from| common.contains(from)))
        };
        let order: Vec<Block> = cfg.nested_order().into_iter().filter(is_step).collect();
        let places: SecondaryMap<Block, usize> = order.iter().copied().zip(0..).collect();
        let step = |&block: &Block| {
            let ends = f[block].is_rare || f[block].exit.edges.is_empty();
            let targets = if ends { vec![order.len()] } else { f.successors(block).map(|to| places[to]).collect() };
            Step { block, targets, ..Step::default() }
        };
        let mut this = Self { steps: order.iter().map(step).collect(), shapes: SecondaryMap::new() };
        for value in f.value_ids() {
            let of_constant = f[value].op.is_constant().then_some(Slope::ZERO);
            this.shapes[value] =
                run.known[value].map(|it| it.slope).or(of_constant).map_or(Shape::Unknown, Shape::Affine);
        }
        // What a pass finds out about the start of a loop comes too late for it.
        let mut at_headers = vec![BTreeSet::new(); order.len()];
        while this.pass(f, run, &mut at_headers) {}
        this
    }

    /// Tells whether another is needed.
    fn pass(&mut self, f: &Function, run: &Run, at_headers: &mut [BTreeSet<usize>]) -> bool {
        for (step, waiting) in self.steps.iter_mut().zip(&*at_headers) {
            (step.waiting, step.may_be_empty) = (waiting.clone(), false);
        }
        let mut has_changed = false;
        for place in 0..self.steps.len() {
            let data = &f[self.steps[place].block];
            if !data.is_rare {
                for &value in data.insts.iter().filter(|&&value| run.known[value].is_none()) {
                    self.shapes[value] = self.shape(f, &f[value]);
                }
                self.steps[place].splits =
                    data.exit.edges.len() > 1 && self.shapes[data.exit.args[0]] != Shape::UNIFORM;
                has_changed |= self.pass_arguments(f, place);
            }
            let step = self.steps[place].clone();
            if let Some(&first) = step.waiting.first().filter(|_| step.may_be_empty) {
                self.go_on(first, &step.waiting, true);
            }
            for edge in 0..step.targets.len() {
                let (next, mut waiting) = (step.next(edge), step.waiting.clone());
                if next <= place {
                    has_changed |= !waiting.is_subset(&self.steps[next].waiting);
                    at_headers[next].extend(waiting);
                    continue;
                }
                waiting.extend(if step.splits { &step.targets[..] } else { &step.targets[edge..=edge] });
                let is_sure = !step.splits && next == step.targets[edge] && !step.runs_empty(f, place);
                self.go_on(next, &waiting, !is_sure);
            }
        }
        has_changed
    }

    fn go_on(&mut self, next: usize, waiting: &BTreeSet<usize>, may_be_empty: bool) {
        if let Some(step) = self.steps.get_mut(next) {
            step.waiting.extend(waiting.range(next + 1..));
            step.may_be_empty |= may_be_empty;
        }
    }

    /// Tells whether that changed the shape of a loop's parameter.
    fn pass_arguments(&mut self, f: &Function, place: usize) -> bool {
        let (step, mut has_changed) = (&self.steps[place], false);
        for (index, edge) in f[step.block].exit.edges.iter().enumerate() {
            for (&arg, &param) in edge.args.iter().zip(&f[edge.to].params) {
                let given = if step.joins_others(index) { Shape::Varying } else { self.shapes[arg] };
                let shape = self.shapes[param].or(given);
                has_changed |=
                    std::mem::replace(&mut self.shapes[param], shape) != shape && step.targets[index] <= place;
            }
        }
        has_changed
    }

    fn shape(&self, f: &Function, inst: &Inst) -> Shape {
        if let Op::Alloca { .. } = inst.op {
            return Shape::Affine(Slope::exactly(variable_stride(inst.op) as i64));
        }
        let slope = |&arg: &Value| if let Shape::Affine(slope) = self.shapes[arg] { Some(slope) } else { None };
        let slopes: Option<Vec<Slope>> = inst.args.iter().map(slope).collect();
        slopes.and_then(|slopes| Slope::of(f, inst, &slopes)).map_or(Shape::Varying, Shape::Affine)
    }
}

impl Step {
    pub fn is_empty_at_times(&self) -> bool {
        self.may_be_empty && !self.waiting.is_empty()
    }

    /// Whether the block runs even without a lane, because that is harmless and quicker than the test.
    pub fn runs_empty(&self, f: &Function, place: usize) -> bool {
        const MAX_INSTRUCTIONS: usize = 24;
        let data = &f[self.block];
        let is_cheap = |&value: &Value| f[value].op.is_harmless() && !matches!(f[value].op, Op::Math(_) | Op::FDiv);
        let goes_straight_on =
            self.targets.iter().all(|&target| target > place) && (self.splits || self.targets.len() == 1);
        self.is_empty_at_times()
            && !data.is_rare
            && goes_straight_on
            && data.insts.len() <= MAX_INSTRUCTIONS
            && data.insts.iter().all(is_cheap)
    }
}
