//! Turns a block parameter into a choice between its inputs, where all of that follows from ids, arguments and
//! counters. An index is then one expression, whatever else the branch does.
//!
//!     if c { a = i + 1; store } else { a = n }        if c { store }
//!                                               →     a = select(c, i + 1, n)

use super::speculate::{Copies, rebuild};
use crate::analysis::cfg::Cfg;
use crate::analysis::memory::reads_argument;
use crate::ir::*;
use rustc_hash::FxHashMap;

const MAX_BLOCKS: usize = 24;

struct Choice {
    join: Block,
    /// The blocks on the ways from the join's dominator, which is the first, in reverse postorder.
    area: Vec<Block>,
    params: Vec<Value>,
}

impl Function {
    pub fn choose_params(&mut self) {
        self.choose_params_of(|_| true);
    }

    pub fn choose_params_of(&mut self, is_wanted: impl Fn(Type) -> bool) {
        let choices = find_choices(&Cfg::new(self), is_wanted);
        for choice in &choices {
            self.choose(choice);
        }
        if !choices.is_empty() {
            self.apply_param_replacements();
            self.remove_dead_code();
        }
    }

    fn choose(&mut self, Choice { join, area, params }: &Choice) {
        let inside: rustc_hash::FxHashSet<Value> = self.definitions(&area[1..]).collect();
        let rest = std::mem::take(&mut self[*join].insts);
        let (mut b, mut copies) = (self.at(*join), Copies::default());
        // An earlier choice has made an alias of its parameter.
        let mut again = |b: &mut Builder, value: Value| rebuild(b, value, &mut copies, |it| !inside.contains(&it));
        let mut taken = FxHashMap::from_iter([(area[0], b.bool(true))]);
        let mut chosen = FxHashMap::<Value, Value>::default();
        for &block in area {
            let exit = b.f[block].exit.clone();
            let leads_on = |edge: &Edge| edge.to == *join || area[1..].contains(&edge.to);
            for (index, edge) in exit.edges.iter().enumerate().filter(|(_, edge)| leads_on(edge)) {
                let mut condition = taken[&block];
                if exit.kind == ExitKind::Branch && exit.edges.iter().all(leads_on) {
                    let test = again(&mut b, exit.args[0]);
                    let test = b.xor(test, index as u64);
                    condition = b.and(condition, test);
                }
                let either = taken.get(&edge.to).map_or(condition, |&other| b.or(other, condition));
                taken.insert(edge.to, either);
                for (param, &arg) in b.f[edge.to].params.clone().iter().zip(&edge.args) {
                    if params.contains(param) {
                        let input = again(&mut b, arg);
                        let choice = chosen.get(param).map_or(input, |&other| b.select(condition, input, other));
                        chosen.insert(*param, choice);
                    }
                }
            }
        }
        self[*join].insts.extend(rest);
        for param in params {
            self.replace(*param, chosen[param]);
        }
    }
}

fn find_choices(cfg: &Cfg, is_wanted: impl Fn(Type) -> bool) -> Vec<Choice> {
    let (f, mut choices) = (cfg.f, Vec::new());
    let mut plain = walk::set_of(f.value_ids().filter(|&it| f[it].op.is_constant()).chain(f.params().iter().copied()));
    for &join in cfg.order() {
        let is_index = |&param: &Value| (f[param].ty.is_int() || f[param].ty.is_ptr()) && is_wanted(f[param].ty);
        if cfg.loops().headed_by(join).is_some() {
            plain.extend(f[join].params.iter().copied().filter(is_index));
        } else if let Some(area) = f[join].params.iter().any(is_index).then(|| area(cfg, join, &plain)).flatten() {
            let is_plain = |position: usize| cfg.inputs(join, position).all(|(_, input)| plain.contains(input));
            let params = f[join].params.iter().enumerate().filter(|it| is_index(it.1) && is_plain(it.0));
            let params: Vec<Value> = params.map(|(_, &param)| param).collect();
            plain.extend(params.iter().copied());
            choices.extend((!params.is_empty()).then_some(Choice { join, area, params }));
        }
        for &value in &f[join].insts {
            let inst = &f[value];
            let is_cheap = inst.op.is_pure() && !matches!(inst.op, Op::Extract(_)) && !inst.ty.is_float();
            if reads_argument(f, inst) || (is_cheap && inst.args.iter().all(|&arg| plain.contains(arg))) {
                plain.insert(value);
            }
        }
    }
    choices
}

/// The blocks between a join and its dominator, if they are few, have no cycle, and branch on `plain` values.
fn area(cfg: &Cfg, join: Block, plain: &EntitySet<Value>) -> Option<Vec<Block>> {
    let (mut area, mut work) = (vec![cfg.dominators.parent(join)?], vec![join]);
    while let Some(block) = work.pop() {
        for &from in cfg.predecessors[block].iter().filter(|&&from| cfg.dominators.is_reachable(from)) {
            if cfg.retreats(from, block) || area.len() > MAX_BLOCKS {
                return None;
            }
            if !area.contains(&from) {
                area.push(from);
                work.push(from);
            }
        }
    }
    area.sort_unstable_by_key(|&block| cfg.dominators.rank(block));
    let is_foreseeable = |&block: &Block| {
        let exit = &cfg.f[block].exit;
        let ways = exit.edges.iter().filter(|edge| edge.to == join || area[1..].contains(&edge.to));
        ways.count() == 1 || (exit.kind == ExitKind::Branch && plain.contains(exit.args[0]))
    };
    area.iter().all(is_foreseeable).then_some(area)
}
