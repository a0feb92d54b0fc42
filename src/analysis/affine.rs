//! Values that are affine in one variable, by forward differences as in a chain of recurrences (Bachmann, Wang and
//! Zima, 1994). The variable is a loop's counter, or the id of a work-item. All of it holds modulo the type's size.

use super::cfg::Cfg;
use super::loops::Loop;
use crate::ir::*;
use rustc_hash::FxHashMap;

/// Bounds on how much a value grows when the variable grows by one. The growth is the same at every step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slope {
    pub min: i64,
    pub max: i64,
}

impl Slope {
    pub const ZERO: Self = Self::exactly(0);
    pub const ONE: Self = Self::exactly(1);
    pub const ANY: Self = Self { min: i64::MIN, max: i64::MAX };

    pub const fn exactly(slope: i64) -> Self {
        Self { min: slope, max: slope }
    }

    pub fn constant(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn magnitude(self) -> u64 {
        self.min.unsigned_abs().max(self.max.unsigned_abs())
    }

    pub fn or(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    fn between(first: Option<i64>, second: Option<i64>) -> Self {
        first.zip(second).map_or(Self::ANY, |(first, second)| Self::exactly(first).or(Self::exactly(second)))
    }

    fn plus(self, other: Self) -> Self {
        Self::between(self.min.checked_add(other.min), self.max.checked_add(other.max))
    }

    fn times(self, factor: Option<i64>) -> Self {
        factor.map_or(Self::ANY, |it| Self::between(self.min.checked_mul(it), self.max.checked_mul(it)))
    }

    /// The slope of an instruction from those of its operands, if it is affine.
    pub fn of(f: &Function, inst: &Inst, operands: &[Self]) -> Option<Self> {
        let constant = |index: usize| f.bits(inst.args[index]).map(|bits| sign_extend(bits, inst.ty));
        let slope = match (inst.op, operands) {
            _ if operands.iter().all(|&it| it == Self::ZERO) => return Some(Self::ZERO),
            _ if !(inst.ty.is_native_int() || inst.ty.is_ptr()) => return None,
            (Op::Add | Op::PtrAdd, &[left, right]) => left.plus(right),
            (Op::Sub, &[left, right]) => left.plus(right.times(Some(-1))),
            (Op::Mul, &[slope, Self::ZERO]) => slope.times(constant(1)),
            (Op::Mul, &[Self::ZERO, slope]) => slope.times(constant(0)),
            (Op::Shl, &[slope, Self::ZERO]) => {
                slope.times(constant(1).filter(|it| (0..63).contains(it)).map(|it| 1 << it))
            }
            (Op::Xor, &[slope, Self::ZERO]) if constant(1) == Some(-1) => slope.times(Some(-1)),
            // `2i | 1` sets a bit that no step changes.
            (Op::Or, &[slope, Self::ZERO]) if (constant(1)? as u64) < 1 << slope.constant()?.trailing_zeros() => slope,
            (Op::Trunc | Op::SpaceCast, &[slope]) => slope,
            (Op::Select, &[Self::ZERO, then, otherwise]) => then.or(otherwise),
            _ => return None,
        };
        Some(if slope.magnitude() < inst.ty.sign_bit() { slope } else { Self::ANY })
    }
}

/// A parameter of a loop's header that grows by the same in each iteration.
pub struct Counter {
    pub param: Value,
    pub start: Value,
    pub next: Value,
    /// The slopes of the values in the loop that are affine in it, and can be computed anywhere from it.
    slopes: FxHashMap<Value, Slope>,
}

impl Counter {
    /// The loop must be simple.
    pub fn all(cfg: &Cfg, id: Loop) -> Vec<Self> {
        let (f, data, body) = (cfg.f, &cfg.loops()[id], cfg.body(id));
        let (Some(preheader), &[latch]) = (data.preheader, &data.latches[..]) else { return Vec::new() };
        let at = |(position, &param): (usize, &Value)| {
            let input = |source: Block| Some(cfg.inputs(data.header, position).find(|it| it.0 == source)?.1);
            let slopes = FxHashMap::from_iter([(param, Slope::ONE)]);
            let mut this = Self { param, start: input(preheader)?, next: input(latch)?, slopes };
            for &value in body.iter().flat_map(|&block| &f[block].insts).filter(|&&it| f[it].op.is_harmless()) {
                let operands: Option<Vec<Slope>> = f[value].args.iter().map(|&it| this.slope(cfg, id, it)).collect();
                this.slopes.extend(operands.and_then(|it| Slope::of(f, &f[value], &it)).map(|slope| (value, slope)));
            }
            (this.slope(cfg, id, this.next) == Some(Slope::ONE)).then_some(this)
        };
        let is_candidate = |(_, param): &(usize, &Value)| f[**param].ty.is_native_int() || f[**param].ty.is_ptr();
        f[data.header].params.iter().enumerate().filter(is_candidate).filter_map(at).collect()
    }

    pub fn slope(&self, cfg: &Cfg, id: Loop, value: Value) -> Option<Slope> {
        if cfg.is_defined_in(id, value) { self.slopes.get(&value).copied() } else { Some(Slope::ZERO) }
    }

    pub fn constant_step(&self, f: &Function) -> Option<i64> {
        let Inst { op, ty, ref args, .. } = f[self.next];
        let step = sign_extend(f.bits(*args.get(1).filter(|_| args[0] == self.param)?)?, ty);
        match op {
            Op::Add => Some(step),
            Op::Sub => step.checked_neg(),
            _ => None,
        }
    }

    /// Whether the step comes from the size of the group or of the grid.
    pub fn steps_by_launch(&self, f: &Function) -> bool {
        use BuiltIn::*;
        let operands = |value: Value| f[value].args.iter().copied().filter(move |_| f[value].op.is_pure());
        let is_size = |value: Value| matches!(f[value].op, Op::BuiltIn(GlobalSize | WorkgroupSize | NumWorkgroups, _));
        walk::reachable([self.next], operands).iter().any(is_size)
    }
}

/// A condition, and the value that it must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    pub condition: Value,
    pub holds: bool,
}

impl Test {
    /// What must all be so for a two-way branch to take an edge, however that is spelled with `and`, `or` and `not`.
    pub fn for_edge(f: &Function, block: Block, edge: usize) -> Vec<Self> {
        const MAX_TESTS: usize = 32;
        let (mut work, mut tests) = (vec![Self { condition: f[block].exit.args[0], holds: edge == 0 }], Vec::new());
        while let Some(test @ Self { condition, holds }) = work.pop() {
            let (args, is_short) = (&f[condition].args, work.len() + tests.len() < MAX_TESTS);
            let constant = |index: usize| args.get(index).and_then(|&arg| f.bits(arg));
            let part = |index: usize, holds: bool| Self { condition: args[index], holds };
            match (f[condition].op, holds) {
                (Op::Xor, _) if constant(1) == Some(1) => work.push(part(0, !holds)),
                (Op::And, true) | (Op::Or, false) if is_short => work.extend([part(0, holds), part(1, holds)]),
                (Op::Select, _) if is_short && constant(2) == Some(u64::from(!holds)) => {
                    work.extend([part(0, true), part(1, holds)]);
                }
                (Op::Select, _) if is_short && constant(1) == Some(u64::from(!holds)) => {
                    work.extend([part(0, false), part(2, holds)]);
                }
                _ => tests.push(test),
            }
        }
        tests
    }

    /// The test as a comparison that must be true.
    pub fn comparison(self, f: &Function) -> Option<(Cmp, Value, Value)> {
        let (Op::ICmp(cmp), &[left, right]) = (f[self.condition].op, &f[self.condition].args[..]) else { return None };
        let opposite = match cmp {
            Cmp::Eq => Cmp::Ne,
            Cmp::Ne => Cmp::Eq,
            Cmp::Ult => Cmp::Ule,
            Cmp::Ule => Cmp::Ult,
            Cmp::Slt => Cmp::Sle,
            Cmp::Sle => Cmp::Slt,
        };
        Some(if self.holds { (cmp, left, right) } else { (opposite, right, left) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::samples::*;

    #[test]
    fn slopes_follow_arithmetic_and_choices() {
        let mut f = shaped(&[&[1], &[1, 2], &[]]);
        let (condition, size) = (f.params()[0], f.params()[1]);
        let count = counter(&mut f, 1, |b, own| b.add(own, size));
        counter(&mut f, 1, |b, own| b.shl(own, 1));
        let mut b = f.at(block(1));
        let (triple, scaled, square) = (b.mul(count, 3), b.mul(size, count), b.mul(count, count));
        let falling = b.sub(size, triple);
        let chosen = b.select(condition, falling, size);
        let cfg = Cfg::new(&f);
        let id = cfg.loops().all().next().expect("a loop");
        let [only] = &Counter::all(&cfg, id)[..] else { panic!("doubling is no count") };
        let expected = [Some(Slope::exactly(-3)), Some(Slope { min: -3, max: 0 }), Some(Slope::ANY), None];
        assert_eq!([falling, chosen, scaled, square].map(|value| only.slope(&cfg, id, value)), expected);
    }

    #[test]
    fn the_false_edge_of_an_or_needs_both_opposites() {
        let mut f = shaped(&[&[1, 2], &[], &[]]);
        let (size, id) = (f.params()[1], local_id(&mut f.at(block(0))));
        set_condition(&mut f, 0, |b| {
            let (below, within) = (b.cmp(Cmp::Slt, id, size), b.cmp(Cmp::Ult, size, id));
            let outside = b.not(within);
            b.or(below, outside)
        });
        let tests: Vec<_> = Test::for_edge(&f, block(0), 1).iter().map(|test| test.comparison(&f)).collect();
        assert_eq!(tests, [Some((Cmp::Ult, size, id)), Some((Cmp::Sle, size, id))]);
    }
}
