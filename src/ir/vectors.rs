//! Builds what only vectors need. Any other operation on them works lane by lane.

use super::*;

impl Builder<'_> {
    pub fn splat(&mut self, value: Value, lanes: u8) -> Value {
        self.op(Op::Splat, self.ty(value).times(lanes), &[value])
    }

    pub fn lane(&mut self, vector: Value, lane: impl Operand) -> Value {
        let lane = lane.value(self, Type::I64);
        self.op(Op::Lane, self.ty(vector).lane(), &[vector, lane])
    }

    pub fn with_lane(&mut self, vector: Value, lane: impl Operand, value: Value) -> Value {
        let lane = lane.value(self, Type::I64);
        self.op(Op::WithLane, self.ty(vector), &[vector, value, lane])
    }

    /// Drivers make a slow library call of `OpAny`. LLVM makes one test of this.
    pub fn any_lane(&mut self, mask: Value) -> Value {
        let ones = self.ones(Type::I8.like(self.ty(mask)));
        let bytes = self.select(mask, ones, 0);
        let words = self.op(Op::Bitcast, Type::I64.times(self.ty(mask).lanes() / 8), &[bytes]);
        let mut all = if self.ty(words).is_vector() { self.lane(words, 0) } else { words };
        for index in 1..self.ty(words).lanes() {
            let word = self.lane(words, u64::from(index));
            all = self.or(all, word);
        }
        self.cmp(Cmp::Ne, all, 0)
    }

    pub fn all_lanes(&mut self, mask: Value) -> Value {
        let missing = self.not(mask);
        let any_missing = self.any_lane(missing);
        self.not(any_missing)
    }
}
