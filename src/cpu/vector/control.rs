//! Writes a chunk's blocks as the plan says. Masks and block parameters go through variables, which become SSA values
//! once the whole function is there.

use super::super::affine::{Affine, step_type};
use super::super::run::edge_conditions;
use super::plan::{Shape, Step};
use super::{Chunk, Wide, each_lane};
use crate::ir::*;
use rustc_hash::FxHashMap;

struct Variables {
    /// For each step, its block and the lanes that wait there. The end has only a block.
    labels: Vec<Block>,
    masks: Vec<Variable>,
    /// For each parameter: its vector, or its first value and its step.
    params: FxHashMap<Value, Vec<Variable>>,
}

#[derive(Clone, Copy)]
struct Variable {
    address: Value,
    ty: Type,
}

impl Variable {
    fn new(b: &mut Builder, ty: Type) -> Self {
        let this = Self { address: b.alloca(ty.in_memory(), 1, Align::of(ty.in_memory())), ty };
        this.clear(b);
        this
    }

    fn get(self, b: &mut Builder) -> Value {
        b.load(self.ty, self.address, Align::of(self.ty), Flags::NONE)
    }

    fn set(self, b: &mut Builder, value: Value) {
        b.store(self.address, value, Align::of(self.ty), Flags::NONE);
    }

    fn clear(self, b: &mut Builder) {
        let zero = b.constant(self.ty, 0);
        self.set(b, zero);
    }
}

/// In a huge function some variables stay in memory, where a boolean must be a byte.
pub fn store_booleans_as_bytes(f: &mut Function) {
    f.rewrite(
        |f, inst| match inst.op {
            Op::Load(_) => inst.ty.lane() == Type::BOOL,
            Op::Store(_) => f[inst.args[1]].ty.lane() == Type::BOOL,
            _ => false,
        },
        |b, access| {
            let Inst { ty, args, .. } = b.f[access].clone();
            let Some(&stored) = args.get(1) else { return b.restore(ty, args[0]).into() };
            b.save(args[0], stored);
            Rewrite::Remove
        },
    );
}

impl Chunk<'_, '_> {
    pub fn write(&mut self) {
        let variables = self.variables();
        self.b.jump(variables.labels[0], &[]);
        for (place, step) in self.plan.steps.iter().enumerate() {
            self.enter(&variables, place, step);
            if self.f[step.block].is_rare {
                self.finish_alone(step.block);
            } else {
                for &value in self.f[step.block].insts.iter().filter(|&&value| self.run.known[value].is_none()) {
                    self.b.loc = self.f[value].loc;
                    self.values[value] = self.instruction(value);
                }
            }
            self.leave(&variables, step);
        }
        self.b.enter(variables.labels[self.plan.steps.len()]);
    }

    fn variables(&mut self) -> Variables {
        let (b, steps, lanes) = (&mut *self.b, &self.plan.steps, self.lanes);
        let mut params = FxHashMap::default();
        for &param in steps[1..].iter().flat_map(|step| &self.f[step.block].params) {
            let ty = self.f[param].ty;
            let types =
                if self.plan.shapes[param] == Shape::Varying { vec![ty.times(lanes)] } else { vec![ty, step_type(ty)] };
            params.insert(param, types.into_iter().map(|ty| Variable::new(b, ty)).collect());
        }
        let labels = (0..=steps.len()).map(|_| b.f.add_block(&[])).collect();
        Variables { labels, masks: steps.iter().map(|_| Variable::new(b, Type::BOOL.times(lanes))).collect(), params }
    }

    fn enter(&mut self, variables: &Variables, place: usize, step: &Step) {
        let b = &mut *self.b;
        b.enter(variables.labels[place]);
        self.mask = (!step.waiting.is_empty()).then(|| variables.masks[place].get(b));
        variables.masks[place].clear(b);
        if let (Some(mask), Some(&next)) = (self.mask, step.waiting.first())
            && step.may_be_empty
            && !step.runs_empty(self.f, place)
        {
            let (has_lanes, body) = (b.any_lane(mask), b.f.add_block(&[]));
            b.branch(has_lanes, body, variables.labels[next]);
            b.enter(body);
        }
        for param in self.f[step.block].params.iter().filter(|_| place > 0) {
            let first = variables.params[param][0].get(b);
            self.values[*param] = Some(match self.plan.shapes[*param] {
                Shape::Affine(slope) => Wide::Affine(match slope.constant() {
                    Some(slope) => Affine::with_slope(b, first, slope),
                    None => Affine { first, step: variables.params[param][1].get(b), slope },
                }),
                _ => Wide::Lanes(first),
            });
        }
    }

    fn leave(&mut self, variables: &Variables, step: &Step) {
        let exit = &self.f[step.block].exit;
        let label = |edge: usize| variables.labels[step.next(edge)];
        if step.splits {
            let selector = self.vector(exit.args[0]);
            for (edge, taken) in edge_conditions(self.b, self.f, exit, selector).into_iter().enumerate() {
                // Not `and`: a lane that is elsewhere may hold poison.
                let lanes = self.mask.map_or(taken, |mask| self.b.select(mask, taken, 0));
                self.take_edge(variables, step, edge, Some(lanes));
            }
        } else if step.targets.len() > 1 {
            let args: Values = exit.args.iter().map(|&arg| self.affine(arg).first).collect();
            let ways: Vec<Block> = exit.edges.iter().map(|_| self.b.f.add_block(&[])).collect();
            self.b.exit(exit.kind, &args, ways.iter().map(|&way| way.into()));
            for (edge, way) in ways.into_iter().enumerate() {
                self.b.enter(way);
                self.take_edge(variables, step, edge, self.mask);
                self.b.jump(label(edge), &[]);
            }
            return;
        } else {
            self.take_edge(variables, step, 0, self.mask);
        }
        self.b.jump(label(0), &[]);
    }

    /// Lets `lanes` wait at an edge's target, with their arguments.
    fn take_edge(&mut self, variables: &Variables, step: &Step, edge: usize, lanes: Option<Value>) {
        let Some(&mask) = variables.masks.get(step.targets[edge]) else { return };
        let lanes = lanes.unwrap_or_else(|| self.b.constant(mask.ty, 1));
        let before = if step.joins_others(edge) { mask.get(self.b) } else { self.b.constant(mask.ty, 0) };
        let all = self.b.or(before, lanes);
        mask.set(self.b, all);
        let Edge { to, args } = &self.f[step.block].exit.edges[edge];
        for (&arg, param) in args.iter().zip(&self.f[*to].params) {
            if let [first, growth] = variables.params[param][..] {
                let given = self.affine(arg);
                first.set(self.b, given.first);
                growth.set(self.b, given.step);
                continue;
            }
            let (variable, mut given) = (variables.params[param][0], self.vector(arg));
            if step.joins_others(edge) {
                let others = variable.get(self.b);
                given = self.b.select(lanes, given, others);
            }
            variable.set(self.b, given);
        }
    }

    /// Runs the rest of the region for one lane after the other.
    fn finish_alone(&mut self, start: Block) {
        let (f, mut rest) = (self.f, self.f.clone());
        let blocks = walk::postorder([start], |block| f.successors(block));
        let defined = walk::set_of(blocks.iter().flat_map(|&it| f[it].params.iter().chain(&f[it].insts)).copied());
        let operands = blocks.iter().flat_map(|&block| f.operands(block));
        let needed = walk::set_of(operands.filter(|&value| !defined.contains(value) && !f[value].op.is_constant()));
        rest[Function::ENTRY] = f[start].clone();
        rest[Function::ENTRY].params.extend(needed.iter());
        let inputs: Vec<(Wide, Type)> = rest.params().iter().map(|&it| (self.wide(it), f[it].ty)).collect();
        let mask = self.mask;
        each_lane(self.b, self.lanes, |b, lane| {
            let is_here = mask.map_or(b.bool(true), |mask| b.lane(mask, lane));
            b.if_then(is_here, |b| {
                let args: Values = inputs.iter().map(|&(wide, ty)| wide.lane(b, ty, lane)).collect();
                b.inline(&rest, &args);
            });
        });
    }
}
