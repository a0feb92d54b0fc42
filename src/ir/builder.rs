//! A cursor that appends instructions, and the loop that lets a pass replace them.

use super::*;
use smallvec::smallvec;

pub struct Builder<'f> {
    pub f: &'f mut Function,
    pub block: Block,
    pub loc: Loc,
}

pub enum Rewrite {
    Keep,
    Remove,
    With(Value),
}

impl From<Value> for Rewrite {
    fn from(value: Value) -> Self {
        Self::With(value)
    }
}

impl Function {
    pub fn at(&mut self, block: Block) -> Builder<'_> {
        Builder { f: self, block, loc: Loc::default() }
    }

    /// Gives every value of one type another of the same size. Nothing may compute with the old type.
    pub fn retype(&mut self, old: Type, new: Type) {
        let types = self.values.iter_mut().map(|inst| &mut inst.ty).chain(&mut self.returns);
        types.filter(|ty| **ty == old).for_each(|ty| *ty = new);
        let is_idle = |f: &Self, inst: &Inst| matches!(inst.op, Op::Bitcast) && f[inst.args[0]].ty == inst.ty;
        self.rewrite(is_idle, |b, cast| b.f[cast].args[0].into());
    }

    /// Offers each instruction that passes `wanted` to `rewrite`, definitions before uses, with a cursor in
    /// its place. What `rewrite` builds is not offered again. Returns how many it did not keep.
    pub fn rewrite(
        &mut self,
        wanted: impl Fn(&Function, &Inst) -> bool,
        mut rewrite: impl FnMut(&mut Builder, Value) -> Rewrite,
    ) -> usize {
        if !self.may_hold(|inst| wanted(self, inst)) {
            return 0;
        }
        let (mut count, mut rest) = (0, Vec::new());
        for block in self.reverse_postorder() {
            let Some(first) = (0..self[block].insts.len()).find(|&position| {
                let value = self[block].insts[position];
                self.resolve_args(value);
                wanted(self, &self[value])
            }) else {
                continue;
            };
            rest.extend(self[block].insts.drain(first..));
            let exit = std::mem::take(&mut self[block].exit);
            let mut b = self.at(block);
            for value in rest.drain(..) {
                b.f.resolve_args(value);
                b.loc = b.f[value].loc;
                match if wanted(b.f, &b.f[value]) { rewrite(&mut b, value) } else { Rewrite::Keep } {
                    Rewrite::Keep => b.place(value),
                    Rewrite::Remove => count += 1,
                    Rewrite::With(new) => {
                        count += 1;
                        b.f.replace(value, new);
                    }
                }
            }
            b.f[b.block].exit = exit;
        }
        self.apply_replacements();
        count
    }
}

macro_rules! binary {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(&mut self, left: Value, right: impl Operand) -> Value {
            self.binary(Op::$op, left, right)
        }
    )*};
}

/// A value, or a number that takes the type of the operand beside it.
pub trait Operand {
    fn value(self, b: &mut Builder, ty: Type) -> Value;
}

impl Operand for Value {
    fn value(self, _: &mut Builder, _: Type) -> Value {
        self
    }
}

impl Operand for u64 {
    fn value(self, b: &mut Builder, ty: Type) -> Value {
        b.constant(ty, self)
    }
}

impl Builder<'_> {
    pub fn ty(&self, value: Value) -> Type {
        self.f[value].ty
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.f.constant(ty, bits)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Type::BOOL, value.into())
    }

    /// An integer with its lowest `count` bits set.
    pub fn low_ones(&mut self, ty: Type, count: u32) -> Value {
        let limb = |index: u32| count.checked_sub(64 * index + 1).map_or(0, |top| u64::MAX >> (63 - top.min(63)));
        self.f.constant_from(ty, limb)
    }

    pub fn ones(&mut self, ty: Type) -> Value {
        self.low_ones(ty, ty.bits())
    }

    /// The most negative integer of a type.
    pub fn sign_bit(&mut self, ty: Type) -> Value {
        let top = ty.bits() - 1;
        self.f.constant_from(ty, |limb| u64::from(limb == top / 64) << (top % 64))
    }

    pub fn place(&mut self, value: Value) {
        self.f[self.block].insts.push(value);
    }

    pub fn flagged(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        if let Some(simpler) = self.fold(op, ty, args) {
            return simpler;
        }
        let value = self.f.add(Inst { op, ty, flags, loc: self.loc, args: Values::from_slice(args) });
        self.place(value);
        value
    }

    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.flagged(op, ty, args, Flags::NONE)
    }

    pub fn binary(&mut self, op: Op, left: Value, right: impl Operand) -> Value {
        let ty = self.ty(left);
        let right = right.value(self, ty);
        self.op(op, ty, &[left, right])
    }

    binary!(add Add, sub Sub, mul Mul, and And, or Or, xor Xor, shl Shl, lshr LShr, ashr AShr);

    pub fn not(&mut self, value: Value) -> Value {
        let ones = self.ones(self.ty(value));
        self.xor(value, ones)
    }

    pub fn neg(&mut self, value: Value) -> Value {
        let zero = self.constant(self.ty(value), 0);
        self.sub(zero, value)
    }

    pub fn cmp(&mut self, cmp: Cmp, left: Value, right: impl Operand) -> Value {
        let right = right.value(self, self.ty(left));
        self.op(Op::ICmp(cmp), Type::BOOL.like(self.ty(left)), &[left, right])
    }

    pub fn fcmp(&mut self, cmp: FloatCmp, left: Value, right: impl Operand) -> Value {
        let right = right.value(self, self.ty(left));
        self.op(Op::FCmp(cmp), Type::BOOL, &[left, right])
    }

    pub fn is_negative(&mut self, value: Value) -> Value {
        self.cmp(Cmp::Slt, value, 0)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: impl Operand) -> Value {
        let ty = self.ty(then);
        let otherwise = otherwise.value(self, ty);
        self.op(Op::Select, ty, &[condition, then, otherwise])
    }

    /// The smaller of two unsigned numbers.
    pub fn minimum(&mut self, left: Value, right: Value) -> Value {
        let is_less = self.cmp(Cmp::Ult, left, right);
        self.select(is_less, left, right)
    }

    /// Extends or truncates an integer.
    pub fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        let extend = if signed { Op::SExt } else { Op::ZExt };
        self.op(if ty.bits() < self.ty(value).bits() { Op::Trunc } else { extend }, ty, &[value])
    }

    pub fn unsigned(&mut self, value: Value, ty: Type) -> Value {
        self.resize(value, ty, false)
    }

    /// Reads a value's bits as another type of the same size.
    pub fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        match (self.ty(value), ty) {
            (Type::Ptr(_), Type::Ptr(_)) => self.op(Op::SpaceCast, ty, &[value]),
            (Type::Ptr(_), _) => {
                let address = self.op(Op::PtrToInt, Type::I64, &[value]);
                self.op(Op::Bitcast, ty, &[address])
            }
            (_, Type::Ptr(_)) => {
                let address = self.op(Op::Bitcast, Type::I64, &[value]);
                self.op(Op::IntToPtr, ty, &[address])
            }
            _ => self.op(Op::Bitcast, ty, &[value]),
        }
    }

    pub fn bits_of(&mut self, value: Value) -> Value {
        self.reinterpret(value, self.ty(value).as_int())
    }

    /// An OpenCL.std instruction whose result has the type of its first argument.
    pub fn math(&mut self, math: Math, args: &[Value]) -> Value {
        self.op(Op::Math(math), self.ty(args[0]), args)
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Value {
        self.op(Op::Intrinsic(intrinsic), self.ty(args[0]), args)
    }

    pub fn offset(&mut self, pointer: Value, bytes: impl Operand) -> Value {
        let bytes = bytes.value(self, Type::I64);
        self.op(Op::PtrAdd, self.ty(pointer), &[pointer, bytes])
    }

    pub fn load(&mut self, ty: Type, pointer: Value, align: Align, flags: Flags) -> Value {
        self.flagged(Op::Load(align), ty, &[pointer], flags)
    }

    pub fn store(&mut self, pointer: Value, value: Value, align: Align, flags: Flags) {
        self.flagged(Op::Store(align), Type::Void, &[pointer, value], flags);
    }

    /// Stores a value of any type, a boolean as a byte.
    pub fn save(&mut self, pointer: Value, mut value: Value) {
        if self.ty(value).lane() == Type::BOOL {
            let one = self.constant(self.ty(value).in_memory(), 1);
            value = self.select(value, one, 0);
        }
        self.store(pointer, value, Align::of(self.ty(value)), Flags::NONE);
    }

    /// Loads what [`Self::save`] has stored.
    pub fn restore(&mut self, ty: Type, pointer: Value) -> Value {
        let value = self.load(ty.in_memory(), pointer, Align::of(ty.in_memory()), Flags::NONE);
        if ty.lane() == Type::BOOL { self.cmp(Cmp::Ne, value, 0) } else { value }
    }

    pub fn built_in(&mut self, variable: BuiltIn, axis: u8) -> Value {
        let (ty, _) = built_in_shape(variable).expect("a variable of OpenCL");
        self.op(Op::BuiltIn(variable, axis), ty, &[])
    }

    pub fn alloca(&mut self, element: Type, count: u32, align: Align) -> Value {
        self.op(Op::Alloca { element, count, align }, Type::Ptr(Space::Private), &[])
    }

    pub fn call(&mut self, callee: FunctionId, returns: &[Type], args: &[Value]) -> Values {
        match *returns {
            [] => {
                self.op(Op::Call(callee), Type::Void, args);
                Values::new()
            }
            [ty] => smallvec![self.op(Op::Call(callee), ty, args)],
            _ => {
                let tuple = self.op(Op::Call(callee), Type::Tuple, args);
                returns.iter().zip(0..).map(|(&ty, index)| self.op(Op::Extract(index), ty, &[tuple])).collect()
            }
        }
    }

    pub fn exit(&mut self, kind: ExitKind, args: &[Value], edges: impl IntoIterator<Item = Edge>) {
        let (args, edges) = (Values::from_slice(args), edges.into_iter().collect());
        self.f[self.block].exit = Exit { kind, loc: self.loc, args, edges };
    }

    pub fn jump(&mut self, to: Block, args: &[Value]) {
        self.exit(ExitKind::Jump, &[], [Edge::new(to, args)]);
    }

    pub fn branch(&mut self, condition: Value, then: impl Into<Edge>, otherwise: impl Into<Edge>) {
        self.exit(ExitKind::Branch, &[condition], [then.into(), otherwise.into()]);
    }

    pub fn ret(&mut self, values: &[Value]) {
        self.exit(ExitKind::Return, values, []);
    }

    /// Moves the cursor to the end of a block, and gives the block's parameters.
    pub fn enter(&mut self, block: Block) -> Values {
        self.block = block;
        self.f[block].params.clone()
    }

    /// `if condition { then } else { otherwise }`, as control flow.
    pub fn if_else(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Values,
        otherwise: impl FnOnce(&mut Self) -> Values,
    ) -> Values {
        let (yes, no) = (self.f.add_block(&[]), self.f.add_block(&[]));
        self.branch(condition, yes, no);
        self.enter(yes);
        let results = then(self);
        let join = self.f.add_block(&self.f.types(&results));
        self.jump(join, &results);
        self.enter(no);
        let results = otherwise(self);
        self.jump(join, &results);
        self.enter(join)
    }

    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let (yes, join) = (self.f.add_block(&[]), self.f.add_block(&[]));
        self.branch(condition, yes, join);
        self.enter(yes);
        then(self);
        self.jump(join, &[]);
        self.enter(join);
    }

    /// Counts from `start`, which must be below `end`.
    pub fn for_range(&mut self, start: Value, end: Value, step: impl Operand, body: impl FnOnce(&mut Self, Value)) {
        self.do_while(&[start], |b, count| {
            body(b, count[0]);
            let next = b.add(count[0], step);
            (b.cmp(Cmp::Ult, next, end), smallvec![next])
        });
    }

    /// Runs `body` on a state until the condition that it returns is false, and gives the last state.
    pub fn do_while(&mut self, state: &[Value], body: impl FnOnce(&mut Self, &[Value]) -> (Value, Values)) -> Values {
        let (head, done) = (self.f.add_block(&self.f.types(state)), self.f.add_block(&[]));
        self.jump(head, state);
        let params = self.enter(head);
        let (again, next) = body(self, &params);
        self.branch(again, Edge::new(head, &next), done);
        self.enter(done);
        next
    }
}
