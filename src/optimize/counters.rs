//! Counts the rounds of a tree in 32 bits. Between two barriers a GPU has nothing else to do, so it waits for each
//! instruction, and a 64-bit shift or comparison is two or more.
//!
//!     while half > 0 { if id < half { ... }; half >>= 1 }      →      the same, with `half` and `id` as UInt32

use crate::analysis::cfg::Cfg;
use crate::analysis::range::{at_most_given, stays_within_group};
use crate::ir::*;

/// Each bound looks at them all.
const MAX_COUNTERS: usize = 32;

/// Returns how many counters it changed.
pub fn run(f: &mut Function) -> usize {
    if !f.has(Op::is_collective) {
        return 0;
    }
    let (cfg, mut counters) = (Cfg::new(f), Vec::new());
    for id in cfg.loops().all() {
        let header = cfg.loops()[id].header;
        let is_wide = |&position: &usize| f[f[header].params[position]].ty == Type::I64;
        let small = (0..f[header].params.len()).filter(is_wide).filter(|&it| stays_within_group(&cfg, id, it));
        counters.extend(small.map(|position| (header, position, cfg.predecessors[header].clone())));
    }
    if !(1..=MAX_COUNTERS).contains(&counters.len()) {
        return 0;
    }
    let params: Values = counters.iter().map(|&(header, position, _)| f[header].params[position]).collect();
    let small = walk::set_of(f.insts().map(|it| it.0).filter(|&value| fits(f, value, &params)));
    for (header, position, sources) in &counters {
        narrow_param(f, *header, *position, sources);
    }
    f.apply_replacements();
    f.rewrite(|_, _| true, |b, value| if small.contains(value) { narrow(b, value).into() } else { Rewrite::Keep });
    counters.len()
}

/// Whether an instruction on 64-bit integers gives the same on 32-bit ones.
fn fits(f: &Function, value: Value, counters: &[Value]) -> bool {
    let Inst { op, ref args, .. } = f[value];
    let is_small =
        |it: Value| f[it].ty == Type::I64 && at_most_given(f, it, counters).is_some_and(|most| most < 1 << 31);
    let result_fits = match op {
        Op::ICmp(_) => true,
        Op::Add | Op::Mul | Op::UDiv | Op::SDiv => is_small(value),
        Op::Shl | Op::LShr | Op::AShr => f.bits(args[1]).is_some_and(|count| count < 32) && is_small(value),
        _ => false,
    };
    result_fits && args.iter().copied().all(is_small)
}

fn narrow(b: &mut Builder, value: Value) -> Value {
    let Inst { op, ty, args, .. } = b.f[value].clone();
    let [left, right] = [args[0], args[1]].map(|arg| b.unsigned(arg, Type::I32));
    if let Op::ICmp(cmp) = op {
        return b.cmp(cmp, left, right);
    }
    let result = b.binary(op, left, right);
    b.unsigned(result, ty)
}

fn narrow_param(f: &mut Function, header: Block, position: usize, sources: &[Block]) {
    for from in walk::set_of(sources.iter().copied()).iter() {
        let mut edges = std::mem::take(&mut f[from].exit.edges);
        for edge in edges.iter_mut().filter(|edge| edge.to == header) {
            edge.args[position] = f.at(from).unsigned(edge.args[position], Type::I32);
        }
        f[from].exit.edges = edges;
    }
    let (param, rest) = (f.new_param(Type::I32), std::mem::take(&mut f[header].insts));
    let wide = std::mem::replace(&mut f[header].params[position], param);
    let extended = f.at(header).unsigned(param, Type::I64);
    f[header].insts.extend(rest);
    f.replace(wide, extended);
}
