//! Settles a bounds check before a strided loop whose own test keeps the index in range.
//!
//! In `while i <= n; xs[i]; i += stride`, an index that has passed grows without wrapping and stays below `n`.
//! So only the first iteration can fail.

use super::natural_loop::Loop;
use crate::ir::cfg::{Cfg, neighbours};
use crate::ir::*;

pub fn run(f: &mut Function) -> usize {
    let (cfg, mut count) = (Cfg::new(f), 0);
    for natural in Loop::all(f, &cfg) {
        let entries = neighbours(&cfg.predecessors, natural.header.index()).map(Block::new);
        let [entry] = entries.filter(|&from| from != natural.latch).collect::<Vec<_>>()[..] else { continue };
        let starts: Vec<&Edge> = f[entry].exit.edges.iter().filter(|edge| edge.to == natural.header).collect();
        let counter = natural.exits(f).find_map(|block| Counter::tested_in(f, &cfg, &natural, block));
        let ([start], Some(counter)) = (&starts[..], counter) else { continue };
        let start = start.args[counter.position];
        for check in natural.exits(f).filter(|&it| counter.settles(f, &cfg, &natural, it)).collect::<Vec<_>>() {
            let mut b = f.at(entry);
            let index = b.sub(start, counter.first);
            f[check].exit.args[0] = b.cmp(Cmp::Ult, index, counter.bound);
            count += 1;
        }
    }
    count
}

/// A parameter of the header that grows by a size of the launch, and goes round only while `it - first < bound`.
struct Counter {
    position: usize,
    bound: Value,
    /// 1 for Julia's indices, or 0.
    first: u64,
}

/// No launch of 2^62 work-items ever ends.
fn is_size(f: &Function, value: Value) -> bool {
    use BuiltIn::*;
    match (f[value].op, &f[value].args[..]) {
        (Op::BuiltIn(GlobalSize | WorkgroupSize, _), _) => true,
        (Op::Mul, &[left, right]) => [(left, right), (right, left)].into_iter().any(|(size, groups)| {
            matches!((f[size].op, f[groups].op), (Op::BuiltIn(WorkgroupSize, a), Op::BuiltIn(NumWorkgroups, b)) if a == b)
        }),
        _ => false,
    }
}

impl Counter {
    fn tested_in(f: &Function, cfg: &Cfg, natural: &Loop, block: Block) -> Option<Self> {
        let exit =
            Some(&f[block].exit).filter(|exit| exit.kind == ExitKind::Branch && natural.always_runs(cfg, block))?;
        let Inst { op, ref args, .. } = f[exit.args[0]];
        let (next, bound, first) = match (op, natural.contains(exit.edges[0].to)) {
            (Op::ICmp(Cmp::Slt), true) => (args[0], args[1], 0),
            (Op::ICmp(Cmp::Sle), true) => (args[0], args[1], 1),
            (Op::ICmp(Cmp::Slt), false) => (args[1], args[0], 1),
            (Op::ICmp(Cmp::Sle), false) => (args[1], args[0], 0),
            _ => return None,
        };
        let position = natural.next.iter().position(|&it| it == next)?;
        let (param, Inst { op, ty, args, .. }) = (f[natural.header].params[position], &f[next]);
        let grows = *op == Op::Add && args.contains(&param) && args.iter().any(|&step| is_size(f, step));
        (grows && *ty == Type::I64 && !natural.defines(bound)).then_some(Self { position, bound, first })
    }

    /// Whether `block` leaves the loop unless `counter - first` is below the bound, as an unsigned number.
    fn settles(&self, f: &Function, cfg: &Cfg, natural: &Loop, block: Block) -> bool {
        let (exit, counter) = (&f[block].exit, f[natural.header].params[self.position]);
        if exit.kind != ExitKind::Branch || !natural.contains(exit.edges[0].to) || !natural.always_runs(cfg, block) {
            return false;
        }
        let (Op::ICmp(Cmp::Ult), &[index, bound]) = (f[exit.args[0]].op, &f[exit.args[0]].args[..]) else {
            return false;
        };
        let is_index = match (self.first, f[index].op, &f[index].args[..]) {
            (0, ..) => index == counter,
            (_, Op::Add, &[left, right]) => left == counter && f.bits(right) == Some(u64::MAX),
            _ => false,
        };
        bound == self.bound && is_index && is_addressed(f, cfg, natural, index)
    }
}

/// Whether every iteration uses `index` on elements of two bytes or more, which keeps it below 2^62.
fn is_addressed(f: &Function, cfg: &Cfg, natural: &Loop, index: Value) -> bool {
    let certain = natural.body.iter().filter(|&&block| natural.always_runs(cfg, block));
    certain.flat_map(|&block| &f[block].insts).any(|&access| {
        matches!(f[access].op, Op::Load(_) | Op::Store(_)) && {
            let address = &f[f[access].args[0]];
            address.op == Op::PtrAdd && {
                let Inst { op, flags, ref args, .. } = f[address.args[1]];
                op == Op::Mul
                    && flags.has(Flags::NO_SIGNED_WRAP)
                    && args[0] == index
                    && f.bits(args[1]).is_some_and(|size| (2..1 << 32).contains(&size))
            }
        }
    })
}
