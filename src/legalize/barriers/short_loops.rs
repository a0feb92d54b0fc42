//! Proves that a loop ends soon whatever the data, as the tree of a reduction does.

use crate::ir::cfg::Cfg;
use crate::ir::*;

const MAX_TRIPS: usize = 4096;
const MAX_DEPTH: usize = 6;
/// No device has groups this large.
const MAX_GROUP_SIZE: u64 = 1 << 24;

/// An expression's value, when `counter` is `bits` and all else in it is constant.
fn value_at(f: &Function, value: Value, counter: Value, bits: u64, depth: usize) -> Option<u64> {
    let Inst { op, ty, ref args, .. } = f[value];
    let arg = |index: usize| value_at(f, args[index], counter, bits, depth.checked_sub(1)?);
    let result = match (op, &args[..]) {
        _ if value == counter => bits,
        (Op::Const(bits), _) => bits,
        (Op::ZExt | Op::Trunc, _) => arg(0)?,
        (Op::SExt, &[narrow]) => sign_extend(arg(0)?, f[narrow].ty) as u64,
        (_, &[left, _]) => evaluate(op, f[left].ty, arg(0)?, arg(1)?)?,
        _ => return None,
    };
    Some(result & ty.mask())
}

/// A bound on a value that is not negative.
fn at_most(f: &Function, value: Value, depth: usize) -> Option<u64> {
    let Inst { op, ty, ref args, .. } = f[value];
    let first = || at_most(f, args[0], depth.checked_sub(1)?);
    let bound = match (op, args.get(1).and_then(|&right| f.bits(right))) {
        (Op::Const(bits), _) | (Op::And, Some(bits)) => bits,
        (Op::BuiltIn(BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize, _), _) => MAX_GROUP_SIZE,
        (Op::BuiltIn(BuiltIn::SubgroupMaxSize | BuiltIn::NumSubgroups, _), _) => MAX_GROUP_SIZE,
        (Op::ZExt | Op::SExt | Op::Trunc | Op::LShr | Op::AShr | Op::UDiv, _) => first()?,
        _ => return None,
    };
    (bound < ty.sign_bit()).then_some(bound)
}

/// Whether the edge from `latch` to `header` is taken only a few times in a row, by the branches that `decide`.
pub fn is_short(f: &Function, cfg: &Cfg, decide: &[bool], header: usize, latch: usize) -> bool {
    let back = &f.blocks[latch].exit;
    if back.kind != ExitKind::Jump || back.edges[0].to.index() != header || !cfg.latches(header).eq([latch]) {
        return false;
    }
    let body = cfg.loop_body(header, latch);
    let is_inside = |edge: &Edge| body.binary_search(&edge.to.index()).is_ok();
    let tests = body
        .iter()
        .filter(|&&block| decide[block] && cfg.dominators.dominates(block, latch))
        .map(|&block| &f.blocks[block].exit);
    let entries = crate::ir::cfg::neighbours(&cfg.predecessors, header).filter(|&from| from != latch);
    let entries: Vec<&Edge> =
        entries.flat_map(|from| &f.blocks[from].exit.edges).filter(|edge| edge.to.index() == header).collect();
    tests.filter(|exit| exit.kind == ExitKind::Branch && !exit.edges.iter().all(is_inside)).any(|exit| {
        f.blocks[header].params.iter().enumerate().any(|(index, &counter)| {
            let run = Run {
                f,
                counter,
                next: back.edges[0].args[index],
                test: exit.args[0],
                leaves_if: !is_inside(&exit.edges[0]),
            };
            match run.fixed_points() {
                Some(ends) if ends.iter().all(|&end| run.ends_from(end)) => true,
                _ => entries.iter().all(|entry| f.bits(entry.args[index]).is_some_and(|start| run.ends_from(start))),
            }
        })
    })
}

struct Run<'a> {
    f: &'a Function,
    counter: Value,
    next: Value,
    test: Value,
    leaves_if: bool,
}

impl Run<'_> {
    /// Where a counter that is halved must arrive, from any start.
    fn fixed_points(&self) -> Option<&'static [u64]> {
        let Inst { op, ref args, .. } = self.f[self.next];
        let operand = args.get(1).filter(|_| args[0] == self.counter).and_then(|&right| self.f.bits(right))?;
        match (op, operand) {
            (Op::LShr, 1..8) | (Op::UDiv | Op::SDiv, 2..128) => Some(&[0]),
            (Op::AShr, 1..8) => Some(&[0, u64::MAX]),
            _ => None,
        }
    }

    fn at(&self, value: Value, bits: u64) -> Option<u64> {
        value_at(self.f, value, self.counter, bits, MAX_DEPTH)
    }

    /// Whether the loop is certain to end when the counter is `bits`.
    fn leaves(&self, bits: u64) -> Option<bool> {
        if let Some(holds) = self.at(self.test, bits) {
            return Some((holds == 1) == self.leaves_if);
        }
        // A counter that has passed the largest possible limit has passed the real one.
        let Inst { op: op @ Op::ICmp(Cmp::Ult | Cmp::Ule | Cmp::Slt | Cmp::Sle), ref args, .. } = self.f[self.test]
        else {
            return None;
        };
        let (left, right) = match self.leaves_if {
            true => (at_most(self.f, args[0], MAX_DEPTH)?, self.at(args[1], bits)?),
            false => (self.at(args[0], bits)?, at_most(self.f, args[1], MAX_DEPTH)?),
        };
        Some((evaluate(op, self.f[args[0]].ty, left, right)? == 1) == self.leaves_if)
    }

    fn ends_from(&self, start: u64) -> bool {
        let counts = std::iter::successors(Some(start & self.f[self.counter].ty.mask()), |&bits| {
            self.at(self.next, bits).filter(|&it| it != bits)
        });
        counts.take(MAX_TRIPS).map_while(|bits| self.leaves(bits)).any(|leaves| leaves)
    }
}
