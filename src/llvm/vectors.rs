//! Operations that cross the lanes of a vector.

use super::Result;
use super::function::Body;
use super::instructions::fast_math;
use super::memory::param_alignment;
use super::sys::Val;
use super::types::scalar;
use crate::ir::*;
use smallvec::smallvec;

impl<'m> Body<'m, '_, '_> {
    /// Reads the bits of `lanes`, followed by zeros, as `count` values of another type.
    pub fn regroup(&mut self, lanes: &[Value], ty: Type, count: usize) -> Values {
        let b = &mut self.b;
        let (from, to) = (b.ty(lanes[0]).bits() as usize, ty.bits() as usize);
        if from == to {
            return lanes.iter().map(|&value| b.reinterpret(value, ty)).collect();
        }
        let lanes: Values = lanes.iter().map(|&value| b.bits_of(value)).collect();
        let gather = |start: usize| {
            let mut bits = b.constant(ty.as_int(), 0);
            for (index, &value) in lanes.iter().enumerate().take((start + to).div_ceil(from)).skip(start / from) {
                let part = b.lshr(value, start.saturating_sub(index * from) as u64);
                let part = b.unsigned(part, ty.as_int());
                let part = b.shl(part, (index * from).saturating_sub(start) as u64);
                bits = b.or(bits, part);
            }
            b.reinterpret(bits, ty)
        };
        (0..count).map(|index| index * to).map(gather).collect()
    }

    fn is_lane(&mut self, index: Value, number: usize) -> Value {
        if number as u64 > self.b.ty(index).mask() {
            self.b.bool(false)
        } else {
            self.b.cmp(Cmp::Eq, index, number as u64)
        }
    }

    /// The lane at `index`, or any lane if there is none.
    pub fn pick(&mut self, lanes: &[Value], index: Value) -> Value {
        if let Some(known) = self.b.f.bits(index) {
            return *lanes.get(known as usize).unwrap_or(&lanes[0]);
        }
        (1..lanes.len()).fold(lanes[0], |picked, number| {
            let here = self.is_lane(index, number);
            self.b.select(here, lanes[number], picked)
        })
    }

    pub fn insert_lane(&mut self, source: Val<'m>) -> Result<Values> {
        let (mut lanes, new, index) = (self.get(source.operand(0))?, self.scalar(source, 1)?, self.scalar(source, 2)?);
        let known = self.b.f.bits(index);
        for (number, lane) in lanes.iter_mut().enumerate().filter(|it| known.is_none_or(|known| known == it.0 as u64)) {
            let here = self.is_lane(index, number);
            *lane = self.b.select(here, new, *lane);
        }
        Ok(lanes)
    }

    pub fn shuffle(&mut self, source: Val<'m>) -> Result<Values> {
        let mut lanes = self.get(source.operand(0))?;
        lanes.extend(self.get(source.operand(1))?);
        let zero = self.b.constant(scalar(source.ty())?, 0);
        Ok((0..source.mask_length()).map(|index| source.mask(index).map_or(zero, |lane| lanes[lane])).collect())
    }

    /// `llvm.vector.*`, named without that prefix.
    pub fn vector_intrinsic(&mut self, call: Val<'m>, name: &str) -> Result<Option<Values>> {
        let args = self.arguments(call)?;
        let all: Values = args.iter().flatten().copied().collect();
        let number =
            |index: usize| self.b.f.bits(args[index][0]).map(|bits| sign_extend(bits, self.b.ty(args[index][0])));
        let mut words = name.split('.');
        Ok(match words.next().unwrap_or_default() {
            "reduce" => words.next().and_then(reduction).map(|op| {
                // A start value comes first, and the order is kept, as it must be for floats.
                let (ty, flags) = (self.b.ty(all[0]), fast_math(call));
                smallvec![all[1..].iter().fold(all[0], |total, &next| self.b.flagged(op, ty, &[total, next], flags))]
            }),
            "reverse" => Some(all.into_iter().rev().collect()),
            "extract" => {
                number(1).map(|start| Values::from_slice(&all[start as usize..][..call.ty().lanes() as usize]))
            }
            "insert" => number(2).map(|start| {
                let mut lanes = args[0].clone();
                lanes[start as usize..][..args[1].len()].copy_from_slice(&args[1]);
                lanes
            }),
            "splice" => number(2).map(|start| {
                Values::from_slice(&all[start.rem_euclid(args[0].len() as i64) as usize..][..args[0].len()])
            }),
            "interleave2" => Some(args[0].iter().zip(&args[1]).flat_map(|(&even, &odd)| [even, odd]).collect()),
            "deinterleave2" => Some(all.iter().step_by(2).chain(all[1..].iter().step_by(2)).copied().collect()),
            _ => None,
        })
    }

    /// `llvm.masked.*`, named without that prefix. A lane that is off must not touch memory.
    pub fn masked(&mut self, call: Val<'m>, name: &str) -> Result<Option<Values>> {
        let name = name.split('.').next().unwrap_or_default();
        let stores = match name {
            "load" | "gather" | "expandload" => false,
            "store" | "scatter" | "compressstore" => true,
            _ => return Ok(None),
        };
        let args = self.arguments(call)?;
        let (values, pointers, mask) =
            if stores { (&args[0], &args[1], &args[2]) } else { (&args[2], &args[0], &args[1]) };
        let (ty, mut align) = (self.b.ty(values[0]), param_alignment(call, stores.into()));
        let (scattered, packed) =
            (matches!(name, "gather" | "scatter"), matches!(name, "expandload" | "compressstore"));
        if !scattered {
            if !ty.bits().is_multiple_of(8) {
                return Ok(None);
            }
            align = align.at(ty.size());
        }
        let (mut next, mut results) = (pointers[0], Values::new());
        for (index, (&value, &on)) in values.iter().zip(mask).enumerate() {
            let address = if scattered { pointers[index] } else { next };
            if stores {
                self.b.if_then(on, |b| b.store(address, value, align, Flags::NONE));
            } else {
                results.extend(self.b.if_else(
                    on,
                    |b| smallvec![b.load(ty, address, align, Flags::NONE)],
                    |_| smallvec![value],
                ));
            }
            let size = self.b.constant(Type::I64, ty.size());
            let step = if packed { self.b.select(on, size, 0) } else { size };
            next = self.b.offset(next, step);
        }
        Ok(Some(results))
    }
}

fn reduction(name: &str) -> Option<Op> {
    Some(match name {
        "add" => Op::Add,
        "mul" => Op::Mul,
        "and" => Op::And,
        "or" => Op::Or,
        "xor" => Op::Xor,
        "fadd" => Op::FAdd,
        "fmul" => Op::FMul,
        "fmin" => Op::Intrinsic(Intrinsic::MinimumNum),
        "fmax" => Op::Intrinsic(Intrinsic::MaximumNum),
        "smin" | "umin" => Op::Intrinsic(Intrinsic::Min(name == "smin")),
        "smax" | "umax" => Op::Intrinsic(Intrinsic::Max(name == "smax")),
        "fminimum" => Op::Intrinsic(Intrinsic::Minimum),
        "fmaximum" => Op::Intrinsic(Intrinsic::Maximum),
        _ => return None,
    })
}
