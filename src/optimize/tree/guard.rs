//! Finds the test `a * id + b < limit` without which a work-item does nothing in a round.

use crate::ir::uniform::Uniformity;
use crate::ir::*;
use crate::optimize::expression::follows_from;
use crate::optimize::natural_loop::Loop;

const MAX_DEPTH: usize = 8;

pub struct Guard {
    condition: Value,
    /// The side of the comparison that grows with the id.
    growing: Value,
    /// What the condition is for a work-item that has work.
    active: bool,
    signed: bool,
}

struct Terms<'a> {
    f: &'a Function,
    ids: &'a [Value],
    /// Whether a value is the same for all, and known at the start of a round.
    is_given: &'a dyn Fn(Value) -> bool,
}

impl Terms<'_> {
    fn is_fixed(&self, value: Value) -> bool {
        follows_from(self.f, value, self.is_given)
    }

    /// A local id plus a little, in a type that cannot wrap.
    fn is_small(&self, value: Value, depth: usize) -> bool {
        let Inst { op, ty, ref args, .. } = self.f[value];
        match op {
            Op::BuiltIn(BuiltIn::LocalInvocationId, 0) => true,
            Op::Trunc => depth > 0 && ty.bits() >= 32 && self.is_small(args[0], depth - 1),
            Op::Add => {
                depth > 0 && self.f.bits(args[1]).is_some_and(|it| it < 256) && self.is_small(args[0], depth - 1)
            }
            _ => false,
        }
    }

    /// Whether a value is `a * id + b`, modulo its width.
    fn is_linear(&self, value: Value, depth: usize) -> bool {
        let Inst { op, ref args, .. } = self.f[value];
        let linear = |index: usize| depth > 0 && self.is_linear(args[index], depth - 1);
        let fixed = |index: usize| self.is_fixed(args[index]);
        match op {
            _ if self.ids.contains(&value) => true,
            Op::Add | Op::Mul => (linear(0) && fixed(1)) || (fixed(0) && linear(1)),
            Op::Sub => linear(0) && fixed(1),
            Op::Shl => linear(0) && self.f.bits(args[1]).is_some(),
            Op::Trunc => linear(0),
            Op::ZExt | Op::SExt => self.is_small(args[0], MAX_DEPTH),
            _ => false,
        }
    }
}

impl Guard {
    pub fn find(
        f: &Function,
        natural: &Loop,
        uniformity: &Uniformity,
        ids: &[Value],
        carried: &[usize],
    ) -> Option<Self> {
        let params = &f[natural.header].params;
        let is_given = |value: Value| !uniformity.varies(value) && (!natural.defines(value) || params.contains(&value));
        let terms = Terms { f, ids, is_given: &is_given };
        // Where most work-items stay busy, the driver's vector code is the faster.
        let is_geometric =
            |value: Value| matches!(f[value].op, Op::Shl | Op::LShr | Op::AShr | Op::Mul | Op::UDiv | Op::SDiv);
        let steps: Vec<Value> =
            params.iter().zip(&natural.next).filter(|it| is_geometric(*it.1)).map(|it| *it.0).collect();
        natural.body.iter().filter(|&&block| f[block].exit.kind == ExitKind::Branch).find_map(|&block| {
            let condition = f[block].exit.args[0];
            let Inst { op: Op::ICmp(cmp @ (Cmp::Ult | Cmp::Ule | Cmp::Slt | Cmp::Sle)), ref args, .. } = f[condition]
            else {
                return None;
            };
            let side = (0..2).find(|&side| terms.is_linear(args[side], MAX_DEPTH) && terms.is_fixed(args[1 - side]))?;
            let used = f.slice(vec![condition], Op::is_pure);
            let fits = f[args[0]].ty.bits() >= 32 && steps.iter().any(|step| used[step.index()]);
            (fits && is_idle_without(f, natural, (block, side), carried)).then(|| Self {
                condition,
                growing: args[side],
                active: side == 0,
                signed: cmp.is_signed(),
            })
        })
    }

    /// Whether `item` and all after it are idle. `at` builds a value as it is for a work-item.
    pub fn rules_out_from(
        &self,
        b: &mut Builder,
        item: Value,
        at: impl Fn(&mut Builder, Value, Value) -> Value,
    ) -> Value {
        let [start, second] = [0, 1].map(|id| {
            let id = b.constant(Type::I64, id);
            at(b, self.growing, id)
        });
        // With a start and a slope this small, nothing wraps for any id.
        let (quarter, slope) = (b.ty(start).sign_bit() / 2, b.sub(second, start));
        let raised = b.add(start, if self.signed { quarter } else { 0 });
        let (starts_low, is_gentle) =
            (b.cmp(Cmp::Ult, raised, 2 * quarter), b.cmp(Cmp::Ult, slope, quarter / super::MAX_ITEMS));
        let (only_grows, condition) = (b.and(starts_low, is_gentle), at(b, self.condition, item));
        let is_idle = b.xor(condition, u64::from(self.active));
        b.and(only_grows, is_idle)
    }
}

/// Whether an iteration that does not take one edge has no effect, and leaves the `carried` values as they were.
fn is_idle_without(f: &Function, natural: &Loop, (guard, active): (Block, usize), carried: &[usize]) -> bool {
    let mut reached = vec![natural.header];
    // For each parameter on the idle ways, the one value that it gets, if there is one.
    let mut origins: rustc_hash::FxHashMap<Value, Value> = Default::default();
    for &block in &natural.body {
        if !reached.contains(&block) {
            continue;
        }
        let is_idle = |&value: &Value| {
            f[value].op.is_collective() || !(f[value].op.has_effect() || f[value].flags.has(Flags::VOLATILE))
        };
        if !f[block].insts.iter().all(is_idle) {
            return false;
        }
        let edges = f[block].exit.edges.iter().enumerate().filter(|&(index, _)| (block, index) != (guard, active));
        for (_, edge) in edges.filter(|(_, edge)| edge.to != natural.header && natural.contains(edge.to)) {
            reached.push(edge.to);
            for (&param, arg) in f[edge.to].params.iter().zip(&edge.args) {
                let origin = *origins.get(arg).unwrap_or(arg);
                origins
                    .entry(param)
                    .and_modify(|known| *known = if *known == origin { origin } else { param })
                    .or_insert(origin);
            }
        }
    }
    carried.iter().all(|&index| origins.get(&natural.next[index]) == Some(&f[natural.header].params[index]))
}
