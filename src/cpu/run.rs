//! Finds the next *run*: a stretch of work-items along x over which the index arithmetic of a region is affine, and
//! each test of an index has one answer. All of that is computed once, for the run's first work-item.
//!
//!     i = x % width;  j = x / width          length = min(width - i, n - i)
//!     if i < n { a[i + m j] = 0 }       →    if i < n { for k in 0..length { a[i + m j + k] = 0 } }

use super::affine::Affine;
use super::rare::common_blocks;
use crate::analysis::affine::Slope;
use crate::ir::*;
use rustc_hash::FxHashSet;

/// An instruction that would end runs sooner than this is computed for each work-item.
const MIN_LENGTH: u64 = 8;

pub struct Run {
    pub length: Value,
    /// Whether the work-items may do anything at all.
    pub works: Value,
    /// Whether they may take a branch to a rare block whose condition is known.
    pub turns_rare: Value,
    /// The region's values that are affine over the run.
    pub known: SecondaryMap<Value, Option<Affine>>,
}

/// How far the values that share a step may rise and fall.
struct Room {
    step: Value,
    slope: Slope,
    up: Value,
    down: Value,
}

struct Head<'a, 'f> {
    b: &'a mut Builder<'f>,
    f: &'a Function,
    x: Value,
    expects_ones: bool,
    known: SecondaryMap<Value, Option<Affine>>,
    rooms: Vec<Room>,
    seen: FxHashSet<[Value; 4]>,
}

impl Run {
    /// `args` are those of the first work-item, and the run has at most `most`.
    ///
    /// A divisor of 1 ends a run at once, unless it `expects_ones`. Then steps are known only at run time.
    pub fn new(b: &mut Builder, f: &Function, args: &[Value], most: Value, expects_ones: bool) -> Self {
        let (known, rooms, seen) = Default::default();
        let mut head = Head { b, f, x: args[0], expects_ones, known, rooms, seen };
        for (position, (&param, &arg)) in f.params().iter().zip(args).enumerate() {
            head.known[param] = Some(Affine::with_slope(head.b, arg, (position == 0).into()));
        }
        for value in f.value_ids().filter(|&value| f[value].op.is_constant()) {
            let constant = head.b.f.copy_constant(f, value);
            head.known[value] = Some(Affine::uniform(head.b, constant));
        }
        let common = common_blocks(f);
        let order = f.reverse_postorder();
        for &value in order.iter().filter(|&&block| common.contains(block)).flat_map(|&block| &f[block].insts) {
            head.known[value] = head.evaluate(&f[value]);
        }
        let (length, [works, turns_rare]) = (head.length(most), head.outlook(&order, &common));
        Self { length, works, turns_rare, known: head.known }
    }

    /// The region for a run that does not turn rare.
    pub fn without_rare_turns(&self, region: &Function) -> Function {
        let mut f = region.clone();
        for block in common_blocks(&f).iter() {
            let mut exit = f[block].exit.clone();
            let usual = exit.edges.iter().find(|edge| !f[edge.to].is_rare).cloned();
            let Some(usual) = usual.filter(|_| selector(&self.known, &exit).is_some()) else { continue };
            exit.edges.iter_mut().filter(|edge| f[edge.to].is_rare).for_each(|edge| *edge = usual.clone());
            let has_one_way = exit.edges.iter().all(|edge| (edge.to, &edge.args) == (usual.to, &usual.args));
            f[block].exit = if has_one_way { Exit::jump(usual) } else { exit };
        }
        f.sort_blocks();
        f
    }
}

fn selector(known: &SecondaryMap<Value, Option<Affine>>, exit: &Exit) -> Option<Value> {
    known[*exit.args.first()?].filter(|it| it.is_uniform()).map(|it| it.first)
}

/// For each edge of an exit of `f`, whether `selector` takes it.
pub fn edge_conditions(b: &mut Builder, f: &Function, exit: &Exit, selector: Value) -> Vec<Value> {
    if exit.kind == ExitKind::Branch {
        return vec![selector, b.not(selector)];
    }
    let cases = exit.args[1..].iter().filter_map(|&case| f.bits(case));
    let mut conditions: Vec<Value> = cases.map(|case| b.cmp(Cmp::Eq, selector, case)).collect();
    let none = b.constant(Type::BOOL.like(b.ty(selector)), 0);
    let any_case = conditions.iter().fold(none, |any, &case| b.or(any, case));
    conditions.insert(0, b.not(any_case));
    conditions
}

impl Head<'_, '_> {
    fn evaluate(&mut self, inst: &Inst) -> Option<Affine> {
        if !(inst.op.is_harmless() || inst.op.is_division()) {
            return None;
        }
        let operands: Vec<Affine> = inst.args.iter().map(|&arg| self.known[arg]).collect::<Option<_>>()?;
        let slopes: Vec<Slope> = operands.iter().map(|it| it.slope).collect();
        let result = match Slope::of(self.f, inst, &slopes) {
            Some(slope) => Affine::of(self.b, inst, &operands, slope),
            None => self.piecewise(inst, &operands)?,
        };
        let constant = self.b.f.bits(result.step).map(|bits| sign_extend(bits, self.b.ty(result.step)));
        Some(Affine { slope: constant.map_or(result.slope, Slope::exactly), ..result })
    }

    /// An instruction that is affine while its one moving operand stays in some interval, which then limits the run.
    fn piecewise(&mut self, inst: &Inst, operands: &[Affine]) -> Option<Affine> {
        let (x, other, is_left) = match *operands {
            [x] => (x, x.first, true),
            [x, other] if other.is_uniform() => (x, other.first, true),
            [other, x] if other.is_uniform() && matches!(inst.op, Op::ICmp(_)) => (x, other.first, false),
            _ => return None,
        };
        let (ty, constant) = (self.b.ty(x.first), self.b.f.bits(other));
        // A step that only the launch knows is taken to be small.
        let lasts = |period: u64| match x.slope {
            Slope::ANY => period >= 1 << 30,
            slope => period / slope.magnitude() >= MIN_LENGTH,
        };
        if !ty.is_native_int() || !lasts(ty.sign_bit()) {
            return None;
        }
        let keeps_step = Some((x.step, x.slope));
        let moving = match (inst.op, constant) {
            (Op::ICmp(cmp), _) => {
                self.keep_answer(x, cmp, other, is_left);
                None
            }
            (Op::ZExt | Op::SExt, _) => {
                self.keep_from_wrapping(x, inst.op == Op::SExt);
                Some((self.b.resize(x.step, inst.ty, true), x.slope))
            }
            (op, _) if op.is_division() && lasts(constant.unwrap_or(MIN_LENGTH)) => {
                let [of_quotient, of_rest] = self.share_step(x, other);
                let rest = Affine { step: of_rest.0, slope: of_rest.1, ..x };
                self.keep_quotient(rest, other, matches!(op, Op::SDiv | Op::SRem));
                Some(if matches!(op, Op::URem | Op::SRem) { of_rest } else { of_quotient })
            }
            (Op::LShr | Op::AShr, Some(count @ 0..63)) => match x.slope.constant() {
                Some(slope) if u64::from(slope.trailing_zeros()) >= count => {
                    self.keep_from_wrapping(x, inst.op == Op::AShr);
                    Some((self.b.constant(ty, (slope >> count) as u64), Slope::exactly(slope >> count)))
                }
                _ if lasts(1 << count) => {
                    self.keep_high_bits(x, 1 << count);
                    None
                }
                _ => return None,
            },
            (Op::And, Some(mask @ 1..)) => {
                // The bits that no step changes do not matter.
                let still = x.slope.constant().map_or(0, |slope| (1 << slope.trailing_zeros()) - 1);
                let (kept, dropped) = ((mask | still).trailing_ones(), (mask & !still).trailing_zeros());
                let size = 1 << kept.max(dropped).min(ty.bits() - 1);
                lasts(size).then(|| self.keep_high_bits(x, size))?;
                keeps_step.filter(|_| kept > dropped)
            }
            _ => return None,
        };
        let first = Affine::first_of(self.b, inst, operands);
        Some(moving.map_or_else(|| Affine::uniform(self.b, first), |(step, slope)| Affine { first, step, slope }))
    }

    fn keep_answer(&mut self, x: Affine, cmp: Cmp, other: Value, is_left: bool) {
        let above = self.b.add(other, 1);
        if matches!(cmp, Cmp::Eq | Cmp::Ne) {
            self.keep_between(x, other, other);
            self.keep_between(x, above, above);
        } else {
            let turn = if matches!(cmp, Cmp::Ult | Cmp::Slt) == is_left { other } else { above };
            self.keep_between(x, turn, turn);
            self.keep_from_wrapping(x, cmp.is_signed());
        }
    }

    fn keep_from_wrapping(&mut self, x: Affine, is_signed: bool) {
        if x.first != self.x || x.slope != Slope::ONE {
            let ty = self.b.ty(x.first);
            let lowest = self.b.constant(ty, if is_signed { ty.sign_bit() } else { 0 });
            self.keep_between(x, lowest, lowest);
        }
    }

    fn keep_high_bits(&mut self, x: Affine, size: u64) {
        let start = self.b.and(x.first, size.wrapping_neg());
        let end = self.b.add(start, size);
        self.keep_between(x, start, end);
    }

    /// The steps of a quotient and of its remainder. With a divisor of 1, it is the quotient that moves.
    fn share_step(&mut self, x: Affine, divisor: Value) -> [(Value, Slope); 2] {
        let zero = self.b.constant(self.b.ty(x.step), 0);
        if !self.expects_ones || self.b.f.bits(divisor).is_some() {
            return [(zero, Slope::ZERO), (x.step, x.slope)];
        }
        let (is_one, either) = (self.b.cmp(Cmp::Eq, divisor, 1), x.slope.or(Slope::ZERO));
        [(self.b.select(is_one, x.step, zero), either), (self.b.select(is_one, zero, x.step), either)]
    }

    fn keep_quotient(&mut self, x: Affine, divisor: Value, is_signed: bool) {
        let (ty, op) = (self.b.ty(divisor), if is_signed { Op::SDiv } else { Op::UDiv });
        let args = smallvec::smallvec![x.first, divisor];
        let quotient = self.b.speculate(Inst { op, ty, flags: Flags::NONE, loc: self.b.loc, args });
        let mut start = self.b.mul(quotient, divisor);
        let mut end = self.b.add(start, divisor);
        if is_signed {
            // With a negative operand, the run is one work-item long.
            let signs = if x.first == self.x { divisor } else { self.b.or(x.first, divisor) };
            let (is_negative, next) = (self.b.is_negative(signs), self.b.add(x.first, 1));
            (start, end) = (self.b.select(is_negative, x.first, start), self.b.select(is_negative, next, end));
        }
        self.keep_between(x, start, end);
        self.keep_from_wrapping(x, is_signed);
    }

    /// Ends the run before `x` falls below `start` or rises to `end`, both modulo the size of its type.
    fn keep_between(&mut self, x: Affine, start: Value, end: Value) {
        if !self.seen.insert([x.first, x.step, start, end]) {
            return;
        }
        let b = &mut *self.b;
        let before = b.not(x.first);
        let (up, down) = (b.add(end, before), b.sub(x.first, start));
        match self.rooms.iter_mut().find(|room| room.step == x.step) {
            Some(room) => (room.up, room.down) = (b.minimum(room.up, up), b.minimum(room.down, down)),
            None => self.rooms.push(Room { step: x.step, slope: x.slope, up, down }),
        }
    }

    fn length(&mut self, most: Value) -> Value {
        let b = &mut *self.b;
        let mut last = b.sub(most, 1);
        for &Room { step, slope, up, down } in &self.rooms {
            let falls = if slope.min >= 0 { b.bool(false) } else { b.is_negative(step) };
            let (room, negated) = (b.select(falls, down, up), b.neg(step));
            let (size, stands) = (b.select(falls, negated, step), b.cmp(Cmp::Eq, step, 0));
            let one = b.constant(b.ty(step), 1);
            let divisor = if slope.magnitude() == 1 { one } else { b.select(stands, one, size) };
            let steps = b.binary(Op::UDiv, room, divisor);
            let steps = b.unsigned(steps, Type::I64);
            let shorter = b.minimum(last, steps);
            last = b.select(stands, last, shorter);
        }
        b.add(last, 1)
    }

    /// Follows the branches whose conditions are known, and both ways of the others. It goes on through rare
    /// blocks, since they may lead back to a common one, whose rare turns [`Run::without_rare_turns`] cuts off.
    fn outlook(&mut self, order: &[Block], common: &EntitySet<Block>) -> [Value; 2] {
        let (b, f) = (&mut *self.b, self.f);
        let (no, yes) = (b.bool(false), b.bool(true));
        let (mut reached, mut works, mut turns_rare) = (SecondaryMap::with_default(no), no, no);
        reached[Function::ENTRY] = yes;
        for &block in order {
            let (here, exit) = (reached[block], &f[block].exit);
            let is_common = common.contains(block);
            if is_common && f[block].insts.iter().any(|&it| f[it].is_needed()) {
                works = b.or(works, here);
            }
            let conditions = selector(&self.known, exit).map(|selector| edge_conditions(b, f, exit, selector));
            for (index, edge) in exit.edges.iter().enumerate() {
                let taken = b.and(here, conditions.as_ref().map_or(yes, |all| all[index]));
                reached[edge.to] = b.or(reached[edge.to], taken);
                if is_common && f[edge.to].is_rare {
                    works = b.or(works, taken);
                    turns_rare = if conditions.is_some() { b.or(turns_rare, taken) } else { turns_rare };
                }
            }
        }
        [works, turns_rare]
    }
}
