//! Ranges of values and of trip counts, by abstract interpretation over intervals (Cousot and Cousot, 1977). Where
//! a loop's counter is not affine, as in the tree of a reduction, its steps are simply tried.

use super::affine::Test;
use super::cfg::Cfg;
use super::loops::Loop;
use crate::ir::*;

const MAX_TRIPS: usize = 4096;
/// Each loop of a nest is walked with all that are in it.
const MAX_NESTING: usize = 8;
const MAX_DEPTH: usize = 6;
/// No device has groups this large.
const MAX_GROUP_SIZE: u64 = 1 << 24;

/// An expression's value, when all in it is constant or `given`.
pub fn value_given(f: &Function, value: Value, given: &impl Fn(Value) -> Option<u64>) -> Option<u64> {
    value_within(f, value, given, MAX_DEPTH)
}

fn value_within(f: &Function, value: Value, given: &impl Fn(Value) -> Option<u64>, depth: usize) -> Option<u64> {
    let Inst { op, ty, ref args, .. } = f[value];
    let arg = |index: usize| value_within(f, args[index], given, depth.checked_sub(1)?);
    let result = match (given(value), op, &args[..]) {
        (Some(bits), ..) | (_, Op::Const(bits), _) => bits,
        (_, Op::ZExt | Op::Trunc, _) => arg(0)?,
        (_, Op::SExt, &[narrow]) => sign_extend(arg(0)?, f[narrow].ty) as u64,
        (_, _, &[left, _]) => evaluate(op, f[left].ty, arg(0)?, arg(1)?)?,
        _ => return None,
    };
    Some(result & ty.mask())
}

/// A bound on a value that is known not to be negative.
pub fn at_most(f: &Function, value: Value) -> Option<u64> {
    at_most_given(f, value, &[])
}

/// The same, given some counters for which [`stays_within_group`] holds.
pub fn at_most_given(f: &Function, value: Value, counters: &[Value]) -> Option<u64> {
    bound(f, value, counters, MAX_DEPTH)
}

/// Whether a parameter of a simple loop's header stays between zero and the size of the largest group, by induction.
/// The width of a tree does: it is halved from the group's size, or doubled while it is below that.
pub fn stays_within_group(cfg: &Cfg, id: Loop, position: usize) -> bool {
    let (f, header) = (cfg.f, cfg.loops()[id].header);
    let is_within = |bound: Option<u64>| bound.is_some_and(|it| it <= MAX_GROUP_SIZE);
    cfg.inputs(header, position).all(|(from, input)| {
        let next = at_most_given(f, input, &[f[header].params[position]]);
        let is_limit = |(cmp, count, limit)| cmp != Cmp::Ne && count == input && is_within(at_most(f, limit));
        let edges = &f[from].exit.edges;
        let is_tested = f[from].exit.kind == ExitKind::Branch && edges[0].to != edges[1].to;
        let tests = || Test::for_edge(f, from, usize::from(edges[0].to != header));
        is_within(next)
            || (next.is_some() && is_tested && tests().iter().filter_map(|it| it.comparison(f)).any(is_limit))
    })
}

fn bound(f: &Function, value: Value, counters: &[Value], depth: usize) -> Option<u64> {
    use BuiltIn::*;
    let Inst { op, ty, ref args, .. } = f[value];
    let of = |index: usize| bound(f, args[index], counters, depth.checked_sub(1)?);
    let bound = match op {
        _ if counters.contains(&value) => MAX_GROUP_SIZE,
        Op::Const(bits) => bits,
        Op::BuiltIn(WorkgroupSize | EnqueuedWorkgroupSize | SubgroupMaxSize | NumSubgroups, _) => MAX_GROUP_SIZE,
        Op::BuiltIn(LocalInvocationId | LocalInvocationIndex, _) => MAX_GROUP_SIZE,
        Op::ZExt => of(0).unwrap_or(f[args[0]].ty.mask()),
        Op::SExt | Op::Trunc | Op::LShr | Op::AShr | Op::UDiv | Op::URem => of(0)?,
        Op::And => of(0).into_iter().chain(of(1)).min()?,
        Op::Add => of(0)?.checked_add(of(1)?)?,
        Op::Mul => of(0)?.checked_mul(of(1)?)?,
        Op::Shl => of(0)?.checked_mul(1 << f.bits(args[1]).filter(|&count| count < 64)?)?,
        Op::SDiv => of(1).and(of(0))?,
        Op::Select => of(1)?.max(of(2)?),
        _ => return None,
    };
    (bound < ty.sign_bit()).then_some(bound)
}

/// The bits that an integer may have set.
pub fn possible_bits(f: &Function, value: Value) -> u64 {
    bits_within(f, value, MAX_DEPTH)
}

fn bits_within(f: &Function, value: Value, depth: usize) -> u64 {
    let Inst { op, ty, ref args, .. } = f[value];
    let of = |index: usize| depth.checked_sub(1).map_or(u64::MAX, |depth| bits_within(f, args[index], depth));
    let from = |lowest: u32| u64::MAX.checked_shl(lowest).unwrap_or(0);
    let constant = args.get(1).and_then(|&right| f.bits(right)).filter(|&it| it < 64);
    let bits = match (op, constant) {
        (Op::Const(bits), _) => bits,
        (Op::And, _) => of(0) & of(1),
        (Op::Or | Op::Xor, _) => of(0) | of(1),
        (Op::ZExt | Op::Trunc, _) => of(0) & f[args[0]].ty.mask(),
        (Op::Shl, Some(count)) => of(0) << count,
        (Op::LShr, Some(count)) => (of(0) & ty.mask()) >> count,
        (Op::Add | Op::Sub, _) => from((of(0) | of(1)).trailing_zeros()),
        (Op::Mul, _) => from(of(0).trailing_zeros() + of(1).trailing_zeros()),
        _ => u64::MAX,
    };
    bits & ty.mask()
}

/// Whether a simple loop goes round only a few times whatever the data, by the branches that `count`.
pub fn is_short(cfg: &Cfg, id: Loop, counts: impl Fn(Block) -> bool) -> bool {
    let (f, loops) = (cfg.f, cfg.loops());
    if loops.around(loops[id].header).nth(MAX_NESTING).is_some() {
        return false;
    }
    let (header, &[latch]) = (loops[id].header, &loops[id].latches[..]) else { return false };
    let exits = cfg.exits(id).into_iter().filter(|&(from, _)| counts(from) && cfg.always_runs(id, from));
    let mut tests = exits
        .filter(|exit| f[exit.0].exit.kind == ExitKind::Branch)
        .flat_map(|(from, to)| Test::for_edge(f, from, usize::from(f[from].exit.edges[0].to == to)));
    tests.any(|stays| {
        f[header].params.iter().enumerate().any(|(position, &counter)| {
            let (back, starts): (Vec<_>, Vec<_>) = cfg.inputs(header, position).partition(|input| input.0 == latch);
            let run = Run { f, counter, next: back[0].1, stays };
            run.fixed_points().is_some_and(|ends| ends.iter().all(|&end| run.ends_from(end)))
                || starts.iter().all(|&(_, start)| f.bits(start).is_some_and(|start| run.ends_from(start)))
        })
    })
}

struct Run<'a> {
    f: &'a Function,
    counter: Value,
    next: Value,
    stays: Test,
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
        value_given(self.f, value, &|it| (it == self.counter).then_some(bits))
    }

    /// Whether the loop is certain to end when the counter is `bits`.
    fn leaves(&self, bits: u64) -> Option<bool> {
        if let Some(value) = self.at(self.stays.condition, bits) {
            return Some((value == 1) != self.stays.holds);
        }
        // A counter that has passed the largest possible limit has passed the real one.
        let (cmp, count, limit) = self.stays.comparison(self.f).filter(|it| !matches!(it.0, Cmp::Eq | Cmp::Ne))?;
        Some(evaluate(Op::ICmp(cmp), self.f[count].ty, self.at(count, bits)?, at_most(self.f, limit)?)? == 0)
    }

    fn ends_from(&self, start: u64) -> bool {
        let counts = std::iter::successors(Some(start & self.f[self.counter].ty.mask()), |&bits| {
            self.at(self.next, bits).filter(|&it| it != bits)
        });
        counts.take(MAX_TRIPS).map_while(|bits| self.leaves(bits)).any(|leaves| leaves)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::samples::*;

    /// `for (i = 1; i < limit; i = next(i))`, where the limit is the size of the group or an argument.
    fn is_short_with(next: impl Fn(&mut Builder, Value) -> Value, to_group_size: bool) -> bool {
        let mut f = shaped(&[&[1], &[1, 2], &[]]);
        let count = counter(&mut f, 1, next);
        let limit = if to_group_size { f.at(block(0)).built_in(BuiltIn::WorkgroupSize, 0) } else { f.params()[1] };
        set_condition(&mut f, 1, |b| b.cmp(Cmp::Slt, count, limit));
        let cfg = Cfg::new(&f);
        is_short(&cfg, cfg.loops().all().next().expect("a loop"), |_| true)
    }

    #[test]
    fn doubling_up_to_the_group_size_is_short() {
        assert!(is_short_with(|b, own| b.shl(own, 1), true));
        assert!(!is_short_with(|b, own| b.shl(own, 1), false), "it may wrap and never end");
        assert!(!is_short_with(|b, own| b.add(own, 1), true));
    }

    #[test]
    fn only_a_limit_or_halving_keeps_a_counter_within_the_group() {
        let stays = |op: Op, to_group_size: bool| {
            let mut f = shaped(&[&[1], &[1, 2], &[]]);
            counter(&mut f, 1, |b, own| b.binary(op, own, 1));
            let next = f[block(1)].exit.edges[0].args[0];
            let limit = if to_group_size { f.at(block(0)).built_in(BuiltIn::WorkgroupSize, 0) } else { f.params()[1] };
            set_condition(&mut f, 1, |b| b.cmp(Cmp::Slt, next, limit));
            let cfg = Cfg::new(&f);
            stays_within_group(&cfg, cfg.loops().all().next().expect("a loop"), 0)
        };
        assert!(stays(Op::Shl, true) && stays(Op::Add, true) && stays(Op::LShr, false));
        assert!(!stays(Op::Shl, false) && !stays(Op::Sub, true));
    }

    #[test]
    fn a_mask_bounds_anything() {
        let mut f = shaped(&[&[]]);
        let unknown = f.params()[1];
        let mut b = f.at(block(0));
        let low = b.and(unknown, 15);
        let (scaled, sum) = (b.mul(low, 4), b.add(low, unknown));
        assert_eq!([scaled, sum].map(|value| at_most(&f, value)), [Some(60), None]);
        assert_eq!([low, scaled, sum].map(|value| possible_bits(&f, value)), [15, !3, !0]);
    }
}
