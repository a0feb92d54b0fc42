//! Loads and stores for all lanes: as one vector where the addresses turn out to be neighbours, and else lane by lane.
//! SPIR-V has no masked access, so a lane outside the mask is pointed at a spare variable.

use super::super::affine::Affine;
use super::{Chunk, Wide, lane_numbers};
use crate::analysis::affine::Slope;
use crate::ir::*;
use smallvec::smallvec;

struct Access {
    addresses: Wide,
    mask: Option<Value>,
    spare: Value,
    pointer: Type,
    /// The type of a lane.
    ty: Type,
    lanes: u8,
}

impl Chunk<'_, '_> {
    fn access(&mut self, pointer: Value, ty: Type) -> Access {
        Access {
            addresses: self.wide(pointer),
            mask: self.mask,
            spare: self.spare,
            pointer: self.f[pointer].ty,
            ty: ty.times(self.lanes).lane(),
            lanes: self.lanes,
        }
    }

    pub fn load(&mut self, ty: Type, pointer: Value, align: Align) -> Value {
        // More may hold for the lanes that are there, but not for the first lane or the spare variable.
        let align = align.min(Align::of(ty));
        let it = self.access(pointer, ty);
        let (b, vector) = (&mut *self.b, ty.times(it.lanes));
        let gather = |b: &mut Builder| {
            let none = b.constant(vector, 0);
            it.lane_by_lane(b, none, |b, loaded, lane, address| {
                let value = b.load(it.ty, address, align, Flags::NONE);
                b.with_lane(loaded, lane, value)
            })
        };
        let apart = |b: &mut Builder| match it.addresses {
            // A broadcast reads one element for all if the array has only one along x.
            Wide::Affine(Affine { first, step, slope }) if slope.min == 0 => {
                let stands = b.cmp(Cmp::Eq, step, 0);
                let once = |b: &mut Builder| {
                    let value = b.load(it.ty, first, align, Flags::NONE);
                    smallvec![b.splat(value, it.lanes)]
                };
                b.if_else(stands, once, |b| smallvec![gather(b)])
            }
            _ => smallvec![gather(b)],
        };
        let (are_neighbours, first) = it.are_neighbours(b);
        b.if_else(are_neighbours, |b| smallvec![b.load(vector, first, align, Flags::NONE)], apart)[0]
    }

    pub fn store(&mut self, pointer: Value, value: Value, align: Align) {
        let align = align.min(Align::of(self.f[value].ty));
        let (it, stored) = (self.access(pointer, self.f[value].ty), self.wide(value));
        let b = &mut *self.b;
        if let (Wide::Affine(address), Wide::Affine(value)) = (it.addresses, stored)
            && address.is_uniform()
            && value.is_uniform()
        {
            return b.store(address.first, value.first, align, Flags::NONE);
        }
        // The arena's arrays have an element for each lane, and no other thread sees them.
        if let (Some(mask), Wide::Affine(address)) = (it.mask, it.addresses)
            && address.slope == Slope::exactly(it.ty.size() as i64)
            && it.pointer == Type::Ptr(Space::Private)
            && self.f.params().contains(&self.f.base(pointer))
        {
            let new = stored.vector(b, it.lanes);
            let old = b.load(b.ty(new), address.first, align, Flags::NONE);
            let blend = b.select(mask, new, old);
            return b.store(address.first, blend, align, Flags::NONE);
        }
        let (vector, (are_neighbours, first)) = (stored.vector(b, it.lanes), it.are_neighbours(b));
        let together = |b: &mut Builder| {
            b.store(first, vector, align, Flags::NONE);
            Values::new()
        };
        b.if_else(are_neighbours, together, |b| {
            it.lane_by_lane(b, vector, |b, _, lane, address| {
                let value = b.lane(vector, lane);
                b.store(address, value, align, Flags::NONE);
                vector
            });
            Values::new()
        });
    }
}

impl Access {
    /// Whether all lanes are there and access one element after the other, and the first address.
    fn are_neighbours(&self, b: &mut Builder) -> (Value, Value) {
        let zero = b.constant(Type::I64, 0);
        match self.addresses {
            Wide::Affine(Affine { first, step, .. }) => {
                let (is_dense, are_all_here) =
                    (b.cmp(Cmp::Eq, step, self.ty.size()), self.mask.map(|it| b.all_lanes(it)));
                (are_all_here.map_or(is_dense, |here| b.and(is_dense, here)), first)
            }
            Wide::Lanes(_) => {
                let addresses = self.safe_addresses(b);
                let (first, numbers) = (addresses.lane(b, Type::I64, zero), lane_numbers(b, Type::I64, self.lanes));
                let (firsts, offsets, actual) =
                    (b.splat(first, self.lanes), b.mul(numbers, self.ty.size()), addresses.vector(b, self.lanes));
                let dense = b.add(firsts, offsets);
                let fit = b.cmp(Cmp::Eq, actual, dense);
                (b.all_lanes(fit), b.reinterpret(first, self.pointer))
            }
        }
    }

    fn safe_addresses(&self, b: &mut Builder) -> Wide {
        let Some(mask) = self.mask else { return self.addresses };
        let spare = Wide::Affine(Affine::uniform(b, self.spare)).vector(b, self.lanes);
        let own = self.addresses.vector(b, self.lanes);
        Wide::Lanes(b.select(mask, own, spare))
    }

    /// Passes `state` through `visit` for each lane and its address.
    fn lane_by_lane(
        &self,
        b: &mut Builder,
        state: Value,
        visit: impl Fn(&mut Builder, Value, Value, Value) -> Value,
    ) -> Value {
        let addresses = self.safe_addresses(b);
        let step = |b: &mut Builder, state: Value, lane: Value| {
            let address = addresses.lane(b, self.pointer, lane);
            visit(b, state, lane, address)
        };
        // Where the lanes are mostly neighbours, a loop will do, and is much less for the driver to compile.
        if matches!(self.addresses, Wide::Affine(it) if it.slope.max == self.ty.size() as i64) {
            let first = [b.constant(Type::I64, 0), state];
            return b.do_while(&first, |b, at| {
                let (state, next) = (step(b, at[1], at[0]), b.add(at[0], 1));
                (b.cmp(Cmp::Ult, next, u64::from(self.lanes)), smallvec![next, state])
            })[1];
        }
        (0..self.lanes).fold(state, |state, lane| {
            let lane = b.constant(Type::I64, lane.into());
            step(b, state, lane)
        })
    }
}
