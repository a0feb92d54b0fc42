//! Memory in every address space, pointers that hide where they came from, and the slots of the results.

use std::fmt::Write;

use super::types::{Pointer, Type, list};
use super::{Generator, INPUT, Value};

/// Every pointer value has this many initialized bytes behind it.
pub const ROOM: usize = 40;
const ARENA: usize = 64;

const fn root(space: u8, writable: bool) -> Pointer {
    Pointer { space, writable, align: 8 }
}

/// An object that pointers point into. All its bytes are defined at all times.
#[derive(Clone)]
pub struct Arena {
    name: String,
    pointer: Pointer,
}

impl Arena {
    /// The start of `out`.
    fn device() -> Self {
        Self { name: "%out".into(), pointer: root(1, true) }
    }

    pub fn is_on_stack(&self) -> bool {
        self.name == "%stack"
    }

    fn value(&self) -> Value {
        Value { name: self.name.clone(), of: Type::Pointer(self.pointer) }
    }
}

impl Pointer {
    /// Spaces 0 and 4 take a pointer from anywhere.
    fn serves_as(self, wanted: Self) -> bool {
        (self.space == wanted.space || matches!(wanted.space, 0 | 4))
            && self.writable >= wanted.writable
            && self.align >= wanted.align
    }
}

impl Generator<'_> {
    pub(super) fn create_arenas(&mut self) {
        self.output = ARENA;
        let mut kinds = [root(0, true), root(0, true), root(1, true), root(3, true), root(0, false), root(2, false)];
        self.random.shuffle(&mut kinds);
        for pointer in kinds.into_iter().take(self.random.usize(1..4)) {
            let (space, name) = (pointer.space, format!("@m{}.memory{}", self.seed, pointer.space));
            let arena = match pointer {
                Pointer { writable: false, .. } => {
                    let words = list((0..ARENA / 8).map(|_| format!("i64 {}", self.random.i64(..))));
                    let table = format!("[{} x i64] [{words}]", ARENA / 8);
                    _ = writeln!(self.definitions, "{name} = private addrspace({space}) constant {table}, align 8");
                    Arena { name, pointer }
                }
                Pointer { space: 3, .. } => {
                    let array = format!("[{ARENA} x i8] zeroinitializer");
                    _ = writeln!(self.definitions, "{name} = internal addrspace(3) global {array}, align 8");
                    Arena { name, pointer }
                }
                Pointer { space: 0, .. } if !self.arenas.iter().any(Arena::is_on_stack) => {
                    self.line(format_args!("%stack = alloca [{ARENA} x i8], align 8"));
                    Arena { name: "%stack".into(), pointer }
                }
                _ => Arena::device(),
            };
            if pointer.writable {
                self.copy_arena(&arena.value(), &Value { name: "%in".into(), of: Type::Pointer(root(1, false)) });
            }
            self.arenas.push(arena);
        }
    }

    fn copy_arena(&mut self, to: &Value, from: &Value) {
        let [to, from] = [to, from].map(|pointer| format!("{} align 8 {}", pointer.of, pointer.name));
        self.line(format_args!("call void @llvm.memcpy({to}, {from}, i64 {ARENA}, i1 false)"));
    }

    pub(super) fn observe_arenas(&mut self) {
        for arena in self.arenas.clone().iter().filter(|arena| arena.pointer.writable && arena.pointer.space != 1) {
            self.statement(|this| {
                let slot = this.slot(ARENA);
                this.copy_arena(&slot, &arena.value());
                Vec::new()
            });
        }
    }

    fn offset(&mut self, pointer: &Value, bytes: impl std::fmt::Display) -> Value {
        let flag = self.pick(&["", "inbounds "]);
        self.emit(&pointer.of, format_args!("getelementptr {flag}i8, {pointer}, i64 {bytes}"))
    }

    fn slot(&mut self, size: usize) -> Value {
        let start = self.output;
        self.output += size.next_multiple_of(8);
        self.offset(&Arena::device().value(), start)
    }

    /// Stores every defined bit of a value, and no other. For a pointer, it stores what that points to.
    pub(super) fn observe(&mut self, value: &Value) {
        let mut stored = value.clone();
        if let Type::Pointer(_) = value.of {
            stored = self.emit(&Type::Int(16), format_args!("load i16, {value}, align 1"));
        } else if !value.of.is_number() {
            for (index, field) in value.of.fields().iter().enumerate() {
                let field = self.emit(field, format_args!("extractvalue {value}, {index}"));
                self.observe(&field);
            }
            return;
        } else if !value.of.lane().bits().is_multiple_of(8) {
            let signed = self.random.bool();
            stored = self.resize(value, value.of.lane().bits().next_power_of_two().max(8), signed);
        }
        let slot = self.slot(stored.of.bits() / 8);
        self.line(format_args!("store {stored}, {slot}, align 8"));
    }

    pub(super) fn read_input(&mut self, of: &Type) -> Value {
        let bytes = Type::Int(of.bits().next_multiple_of(8));
        let start = self.random.usize(..=(INPUT - bytes.bits() / 8) / 8) * 8;
        let at = self.offset(&Value { name: "%in".into(), of: Type::Pointer(root(1, false)) }, start);
        let loaded = self.emit(&bytes, format_args!("load {bytes}, {at}, align 8"));
        let bits = self.resize(&loaded, of.bits(), false);
        let value = self.cast("bitcast", &bits, of);
        self.fix_loaded(value)
    }

    pub(super) fn pointer_type(&mut self) -> Pointer {
        let arena = self.pick(&self.arenas.clone()).pointer;
        let space = self.pick(&[arena.space, 0, 0, 4]);
        Pointer { space, writable: arena.writable && self.random.bool(), align: self.pick(&[1, 8]) }
    }

    pub(super) fn new_pointer(&mut self, wanted: Pointer) -> Value {
        let arenas: Vec<_> = self.arenas.iter().filter(|arena| arena.pointer.serves_as(wanted)).cloned().collect();
        let arena = self.random.choice(arenas).unwrap_or_else(Arena::device).value();
        let (steps, element) = ((ARENA - ROOM) / wanted.align + 1, Type::Int(8 * wanted.align));
        let pointer = if arena.name.starts_with('@') && self.random.bool() {
            Value { name: format!("getelementptr ({element}, {arena}, i32 {})", self.random.usize(..steps)), ..arena }
        } else {
            let width = self.pick(&[8, 24, 32, 64, 128]);
            let index = self.below(steps, width);
            self.emit(&arena.of, format_args!("getelementptr inbounds {element}, {arena}, {index}"))
        };
        self.move_pointer(&pointer, wanted)
    }

    fn move_pointer(&mut self, pointer: &Value, to: Pointer) -> Value {
        if self.random.bool() {
            return self.cast("addrspacecast", pointer, &Type::Pointer(to));
        }
        let address = self.cast("ptrtoint", pointer, &Type::Int(64));
        self.cast("inttoptr", &address, &Type::Pointer(to))
    }

    pub(super) fn pointer_operation(&mut self) -> Option<Value> {
        let of = self.type_where(|of| matches!(of, Type::Pointer(_)))?;
        let Type::Pointer(kind) = of else { return None };
        let (pointer, word) = (self.operand(&of), Type::Int(64));
        Some(match self.random.u8(..6) {
            0 => {
                let (other, predicate) = (self.operand(&of), self.pick(&["eq", "ne"]));
                self.emit(&Type::Int(1), format_args!("icmp {predicate} {pointer}, {}", other.name))
            }
            1 => {
                let flat = Pointer { space: self.pick(&[0, 4]), ..kind };
                let moved = self.move_pointer(&pointer, flat);
                self.move_pointer(&moved, kind)
            }
            2 => {
                let (address, step) = (self.cast("ptrtoint", &pointer, &word), self.below(ROOM, 64));
                let further = self.emit(&word, format_args!("add {address}, {}", step.name));
                let (further, back) = (self.cast("inttoptr", &further, &of), format!("sub i64 0, {}", step.name));
                let back = self.emit(&word, back);
                self.offset(&further, back.name)
            }
            3 => {
                let step = self.below(ROOM, 64);
                let further = self.offset(&pointer, step.name);
                let [end, start] = [further, pointer].map(|pointer| self.cast("ptrtoint", &pointer, &word));
                self.emit(&word, format_args!("sub {end}, {}", start.name))
            }
            4 => {
                let (other, index) = (self.operand(&of), self.below(2, 32));
                let pair = Type::Vector(2, of.clone().into());
                let first = self.emit(&pair, format_args!("insertelement {pair} poison, {pointer}, i32 0"));
                let both = self.emit(&pair, format_args!("insertelement {first}, {other}, i32 1"));
                self.emit(&of, format_args!("extractelement {both}, {index}"))
            }
            _ => {
                // In as an integer, out as a pointer, through device memory that is wiped afterwards.
                let (address, slot) = (self.cast("ptrtoint", &pointer, &word), self.slot(8));
                self.line(format_args!("store {address}, {slot}, align 8"));
                let loaded = self.emit(&of, format_args!("load {of}, {slot}, align 8"));
                self.line(format_args!("store i64 0, {slot}, align 8"));
                loaded
            }
        })
    }

    /// Any value goes into a stack slot of its own type, where one part is replaced, and comes out again.
    pub(super) fn round_trip(&mut self) -> Value {
        let (of, stack) = (self.any_type(), Type::Pointer(root(0, true)));
        let (value, (path, part)) = (self.operand(&of), self.part(&of));
        let (replacement, mut slot) = (self.operand(&part), self.emit(&stack, format_args!("alloca {of}")));
        self.line(format_args!("store {value}, {slot}"));
        if !path.is_empty() {
            let path = list(path.iter().map(|index| format!("i32 {index}")));
            let field = self.emit(&stack, format_args!("getelementptr inbounds {of}, {slot}, i32 0, {path}"));
            self.line(format_args!("store {replacement}, {field}, align 1"));
        }
        if self.one_in(3) {
            let copy = self.emit(&stack, format_args!("alloca {of}"));
            let size = format!("i64 ptrtoint (ptr getelementptr ({of}, ptr null, i32 1) to i64)");
            self.line(format_args!("call void @llvm.memcpy({copy}, {slot}, {size}, i1 false)"));
            slot = copy;
        }
        self.emit(&of, format_args!("load {of}, {slot}"))
    }

    /// `size` bytes behind some pointer, and their alignment.
    fn place(&mut self, size: usize, writable: bool, align: usize) -> (Value, usize) {
        let wanted = Pointer { space: 0, writable, align };
        let of = self.type_where(|of| matches!(of, Type::Pointer(pointer) if pointer.serves_as(wanted)));
        let kind = if let Some(Type::Pointer(kind)) = of { kind } else { wanted };
        let (pointer, start) =
            (self.operand(&Type::Pointer(kind)), self.random.usize(..=(ROOM - size) / align) * align);
        (self.offset(&pointer, start), 1 << (start | kind.align).trailing_zeros())
    }

    pub(super) fn access(&mut self) -> Vec<Value> {
        // Other types would leave undefined bits in the arena.
        let whole = |of: &Type| of.is_number() && of.lane().bits().is_multiple_of(8) && of.bits() <= 8 * ROOM;
        let of = self.type_where(whole).unwrap_or_else(|| Type::Int(8 * self.random.usize(1..18)));
        match self.random.u8(..8) {
            0..3 => {
                let (at, align) = self.place(of.bits() / 8, false, 1);
                let loaded = self.emit(&of, format_args!("load {of}, {at}, align {align}"));
                return vec![self.fix_loaded(loaded)];
            }
            3..6 => {
                let (value, (at, align)) = (self.operand(&of), self.place(of.bits() / 8, true, 1));
                self.line(format_args!("store {value}, {at}, align {align}"));
            }
            6 => return vec![self.atomic()],
            _ => {
                let (size, width) = (self.random.usize(1..ROOM), self.pick(&[32, 64]));
                let length =
                    if self.random.bool() { format!("i64 {size}") } else { self.below(size, width).to_string() };
                let (to, _) = self.place(size, true, 1);
                let (name, from) = match self.random.bool() {
                    true => ("memmove", self.place(size, false, 1).0),
                    false => ("memset", self.operand(&Type::Int(8))),
                };
                self.line(format_args!("call void @llvm.{name}({to}, {from}, {length}, i1 false)"));
            }
        }
        Vec::new()
    }

    fn atomic(&mut self) -> Value {
        let size = 1 << self.random.u8(..4);
        let (of, (at, _)) = (Type::Int(8 * size), self.place(size, true, size));
        let value = self.operand(&of);
        if self.one_in(4) {
            let old = self.emit(&of, format_args!("load atomic {of}, {at} monotonic, align {size}"));
            let condition = self.condition();
            let expected = self.select(&condition, &old, &value);
            let pair = Type::Struct { fields: vec![of, Type::Int(1)], packed: false };
            return self.emit(&pair, format_args!("cmpxchg {at}, {expected}, {value} monotonic monotonic"));
        }
        let operations = "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat";
        let operation = self.pick(&operations.split(' ').collect::<Vec<_>>());
        self.emit(&of, format_args!("atomicrmw {operation} {at}, {value} monotonic"))
    }
}
