//! Gives the tree of a reduction to one work-item, on a CPU that would visit every idle one in every round.
//!
//! That work-item runs each round for the ids in turn, and stops at the first that the round's guard rules
//! out. Between two barriers any order is right. What the others own travels through local memory.

mod guard;
mod plan;

use super::expression::{Copies, rebuild};
use super::natural_loop::Loop;
use crate::ir::cfg::Cfg;
use crate::ir::*;
use plan::Plan;

/// A larger group, or one of several dimensions, runs the original loop.
const MAX_ITEMS: u64 = 4096;
const MAX_TREES: usize = 4;

pub fn run(module: &mut Module, f: &mut Function) -> usize {
    let mut done: Vec<Value> = Vec::new();
    while done.len() < MAX_TREES {
        f.sort_blocks();
        let cfg = Cfg::new(f);
        let is_new = |it: &Loop| f[it.header].params.first().is_some_and(|first| !done.contains(first));
        let mut loops = Loop::all(f, &cfg).into_iter().filter(is_new);
        let Some((natural, plan)) = loops.find_map(|it| Plan::new(module, f, &cfg, &it).map(|plan| (it, plan))) else {
            break;
        };
        done.push(f[natural.header].params[0]);
        serialize(module, f, &cfg, &natural, &plan);
    }
    done.len()
}

/// An array in local memory with one value for each work-item.
struct PerItem(GlobalId, Type);

impl PerItem {
    fn new(module: &mut Module, ty: Type) -> Self {
        let element = if ty == Type::BOOL { Type::I8 } else { ty };
        let name = format!(
            "spirvgen.items.{}",
            module.globals.iter().filter(|it| it.name.starts_with("spirvgen.items")).count()
        );
        Self(module.add_global(Global::zeroed(&name, Space::Local, MAX_ITEMS * element.size(), element)), ty)
    }

    fn address(&self, b: &mut Builder, item: Value) -> Value {
        let (start, offset) = (b.f.global(self.0, Space::Local), b.mul(item, self.1.size()));
        b.offset(start, offset)
    }

    fn store(&self, b: &mut Builder, item: Value, mut value: Value) {
        if self.1 == Type::BOOL {
            let one = b.constant(Type::I8, 1);
            value = b.select(value, one, 0);
        }
        let address = self.address(b, item);
        b.store(address, value, Align::of(self.1), Flags::NONE);
    }

    fn load(&self, b: &mut Builder, item: Value, flags: Flags) -> Value {
        let address = self.address(b, item);
        let value = b.load(if self.1 == Type::BOOL { Type::I8 } else { self.1 }, address, Align::of(self.1), flags);
        if self.1 == Type::BOOL { b.cmp(Cmp::Ne, value, 0) } else { value }
    }
}

fn serialize(module: &mut Module, f: &mut Function, cfg: &Cfg, natural: &Loop, plan: &Plan) {
    let params = f[natural.header].params.clone();
    let carried: Vec<(usize, PerItem)> =
        plan.carried.iter().map(|&index| (index, PerItem::new(module, f[params[index]].ty))).collect();
    let passed: Vec<(Value, PerItem)> =
        plan.passed.iter().map(|&value| (value, PerItem::new(module, f[value].ty))).collect();
    let (before, serial) = (natural.intercept(f, cfg), f.add_block(&[]));
    let mut b = f.at(before);
    let first = b.enter(before);
    let [size, rows, planes] = [0, 1, 2].map(|axis| b.op(Op::BuiltIn(BuiltIn::WorkgroupSize, axis), Type::I64, &[]));
    let lines = b.mul(rows, planes);
    let (is_line, is_small) = (b.cmp(Cmp::Eq, lines, 1), b.cmp(Cmp::Ule, size, MAX_ITEMS));
    let (fits, own) = (b.and(is_line, is_small), b.op(Op::BuiltIn(BuiltIn::LocalInvocationId, 0), Type::I64, &[]));
    b.if_then(fits, |b| {
        carried.iter().for_each(|(index, array)| array.store(b, own, first[*index]));
        passed.iter().for_each(|(value, array)| array.store(b, own, *value));
    });
    b.op(plan.barrier, Type::Void, &[]);
    b.branch(fits, serial, Edge::new(natural.header, &first));

    b.enter(serial);
    let is_first = b.cmp(Cmp::Eq, own, 0);
    b.if_then(is_first, |b| {
        b.do_while(&first, |b, round| {
            let (zero, mut outcome) = (b.constant(Type::I64, 0), None);
            b.do_while(&[zero], |b, item| {
                let (is_last, again, next) = one_item(b, natural, plan, round, item[0], &carried, &passed);
                let following = b.add(item[0], 1);
                let (exists, matters) = (b.cmp(Cmp::Ult, following, size), b.not(is_last));
                outcome = Some((again, next));
                (b.and(exists, matters), smallvec::smallvec![following])
            });
            outcome.expect("the body was built")
        });
    });
    b.op(plan.barrier, Type::Void, &[]);
    // Volatile, or PoCL could repeat the load after a later barrier.
    let results: Vec<(Value, Value)> =
        carried.iter().map(|(index, array)| (natural.next[*index], array.load(&mut b, own, Flags::VOLATILE))).collect();
    let leaving = b.f[plan.test].exit.edges[1 - plan.staying].clone();
    let end = b.f.add_block(&[]);
    b.jump(end, &[]);
    f[end].exit = Exit::jump(leaving);
    f.apply_replacements();
    f.repair_ssa(&results, |_, _| false);
    f.remove_dead_code();
}

/// Builds one round for one work-item. Gives whether all later ones are idle, whether the loop goes on, and its state.
fn one_item(
    b: &mut Builder,
    natural: &Loop,
    plan: &Plan,
    round: &[Value],
    item: Value,
    carried: &[(usize, PerItem)],
    passed: &[(Value, PerItem)],
) -> (Value, Value, Values) {
    let is_uniform = |value: Value| !natural.defines(value) && !plan.uniformity.varies(value);
    let with_id = |b: &mut Builder, item: Value| -> Copies {
        let id = |&id: &Value| {
            // The one work-item that runs this has the group's first id.
            let first = b.op(b.f[id].op, Type::I64, &[]);
            (id, if b.f[id].op == Op::BuiltIn(BuiltIn::LocalInvocationId, 0) { item } else { b.add(first, item) })
        };
        let ids: Vec<_> = plan.ids.iter().map(id).collect();
        ids.into_iter().chain(b.f[natural.header].params.iter().copied().zip(round.iter().copied())).collect()
    };
    let is_last = plan.guard.rules_out_from(b, item, |b, value, item| {
        let mut known = with_id(b, item);
        rebuild(b, value, &mut known, &is_uniform)
    });
    let mut known = with_id(b, item);
    known.extend(passed.iter().map(|(value, array)| (*value, array.load(b, item, Flags::NONE))));
    plan.recomputed.iter().for_each(|&value| _ = rebuild(b, value, &mut known, &is_uniform));
    let mut state = Values::from_slice(round);
    carried.iter().for_each(|(index, array)| state[*index] = array.load(b, item, Flags::NONE));

    let (blocks, copies) = b.f.copy_blocks(&natural.body);
    b.jump(blocks[0], &state);
    plan.ids.iter().filter(|id| copies.contains_key(id)).for_each(|id| b.f.replace(copies[id], known[id]));
    let rename = |value: &mut Value| *value = *known.get(value).unwrap_or(value);
    for &block in &blocks {
        let Function { blocks, values, .. } = &mut *b.f;
        let data = &mut blocks[block.index()];
        data.insts.retain(|value| !values[value.index()].op.is_collective());
        data.insts.iter().for_each(|value| values[value.index()].args.iter_mut().for_each(rename));
        data.exit.operands_mut().for_each(rename);
    }
    let copy = |value: &Value| *copies.get(value).or(known.get(value)).unwrap_or(value);
    b.enter(blocks[natural.body.binary_search(&plan.test).expect("a block of the loop")]);
    let mut next: Values = natural.next.iter().map(copy).collect();
    for (index, array) in carried {
        array.store(b, item, std::mem::replace(&mut next[*index], round[*index]));
    }
    let again = b.xor(b.f[b.block].exit.args[0], plan.staying as u64);
    (is_last, again, next)
}
