//! One instruction for all lanes. Those outside the mask compute too, so nothing here may fault.

use super::super::affine::Affine;
use super::super::storage::variable_stride;
use super::plan::Shape;
use super::{Chunk, Wide, each_lane};
use crate::ir::*;
use smallvec::smallvec;

impl Chunk<'_, '_> {
    pub fn instruction(&mut self, value: Value) -> Option<Wide> {
        let inst = &self.f[value];
        Some(match (inst.op, self.plan.shapes[value]) {
            (Op::Store(align), _) => {
                self.store(inst.args[0], inst.args[1], align);
                return None;
            }
            (Op::Alloca { align, .. }, _) => {
                let stride = variable_stride(inst.op);
                let copies = self.b.alloca(Type::I8, stride as u32 * u32::from(self.lanes), align);
                Wide::Affine(Affine::with_slope(self.b, copies, stride as i64))
            }
            (_, Shape::Affine(slope)) => {
                let operands: Vec<Affine> = inst.args.iter().map(|&arg| self.affine(arg)).collect();
                Wide::Affine(Affine::of(self.b, inst, &operands, slope))
            }
            (Op::Load(align), _) => Wide::Lanes(self.load(inst.ty, inst.args[0], align)),
            _ => Wide::Lanes(self.compute(inst)),
        })
    }

    fn compute(&mut self, inst: &Inst) -> Value {
        let (ty, mut args): (Type, Values) =
            (inst.ty.times(self.lanes), inst.args.iter().map(|&it| self.vector(it)).collect());
        let op = match inst.op {
            Op::PtrAdd => Op::Add,
            // On a CPU, an address is the same number in every space.
            Op::SpaceCast | Op::PtrToInt | Op::IntToPtr => return self.b.unsigned(args[0], ty),
            Op::Math(math) if !self.has_vector_form(math, inst) => return self.call_for_each_lane(inst, &args),
            op if op.is_division() && self.f.bits(inst.args[1]).is_none() => {
                if let Some(mask) = self.mask {
                    args[0] = self.b.select(mask, args[0], 0);
                }
                if self.plan.shapes[inst.args[1]] == Shape::UNIFORM {
                    let divisor = self.affine(inst.args[1]).first;
                    return divide_neighbours(self.b, op, args[0], divisor);
                }
                args[1] = self.mask.map_or(args[1], |mask| self.b.select(mask, args[1], 1));
                op
            }
            op => op,
        };
        self.b.speculate(Inst { op, ty, args, ..inst.clone() })
    }

    /// Whether the driver's function for vectors gives the bits of the one for scalars.
    fn has_vector_form(&self, math: Math, inst: &Inst) -> bool {
        use Math::*;
        let is_exact = inst.ty.is_int()
            || matches!(math, fma | sqrt | fabs | copysign | fmin | fmax | floor | ceil | trunc | rint | round);
        inst.args.iter().all(|&arg| self.f[arg].ty == inst.ty) && (is_exact || self.target.has_same_math_for_vectors())
    }

    /// Through arrays, so that the driver can vectorize the loop once it has inlined the function.
    fn call_for_each_lane(&mut self, inst: &Inst, args: &[Value]) -> Value {
        let (b, ty) = (&mut *self.b, inst.ty.times(self.lanes));
        let array = |b: &mut Builder, ty: Type| b.alloca(ty.lane(), ty.lanes().into(), Align::of(ty));
        let element = |b: &mut Builder, array: Value, ty: Type, lane: Value| {
            let offset = b.mul(lane, ty.lane().size());
            b.offset(array, offset)
        };
        let (results, operands): (Value, Values) =
            (array(b, ty), args.iter().map(|&arg| array(b, b.ty(arg))).collect());
        for (&array, &arg) in operands.iter().zip(args) {
            let present = self.mask.map_or(arg, |mask| b.select(mask, arg, 0));
            b.save(array, present);
        }
        each_lane(b, self.lanes, |b, lane| {
            let own = operands.iter().zip(args).map(|(&array, &arg)| {
                let address = element(b, array, b.ty(arg), lane);
                b.restore(b.ty(arg).lane(), address)
            });
            let own: Values = own.collect();
            let (result, address) = (b.op(inst.op, inst.ty, &own), element(b, results, ty, lane));
            b.save(address, result);
        });
        b.restore(ty, results)
    }
}

/// No CPU divides vectors of integers. But when an index is divided by a size, the lanes mostly share a quotient.
fn divide_neighbours(b: &mut Builder, op: Op, dividends: Value, divisor: Value) -> Value {
    let lanes = b.ty(dividends).lanes();
    let (divisors, is_one) = (b.splat(divisor, lanes), b.cmp(Cmp::Eq, divisor, 1));
    let exact = if matches!(op, Op::SDiv | Op::SRem) { Op::SDiv } else { Op::UDiv };
    let by_other = |b: &mut Builder| {
        let first = b.lane(dividends, 0);
        let quotient = b.binary(Op::UDiv, first, divisor);
        let start = b.mul(quotient, divisor);
        let (starts, signs) = (b.splat(start, lanes), b.or(dividends, divisors));
        let (rests, are_negative) = (b.sub(dividends, starts), b.is_negative(signs));
        let are_beyond = b.cmp(Cmp::Ule, divisors, rests);
        let differ = b.or(are_negative, are_beyond);
        let any_differs = b.any_lane(differ);
        b.if_else(
            any_differs,
            |b| smallvec![b.binary(exact, dividends, divisors)],
            |b| smallvec![b.splat(quotient, lanes)],
        )
    };
    let quotients = b.if_else(is_one, |_| smallvec![dividends], by_other)[0];
    if op == exact {
        return quotients;
    }
    let multiples = b.mul(quotients, divisors);
    b.sub(dividends, multiples)
}
