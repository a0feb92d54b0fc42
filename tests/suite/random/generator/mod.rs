//! Writes a random LLVM function whose every result is defined, from a seed.
//!
//! `@mSEED(in, out)` reads [`INPUT`] bytes and stores each value that it computes in a slot of `out`. Any value of the
//! right type may stand as any operand: each statement brings its own guard against poison. So statements can be left
//! out, with constants for their results, and that is how a module shrinks.

mod arithmetic;
mod control;
mod memory;
mod shapes;
mod types;

use std::collections::BTreeSet;
use std::fmt::{Display, Write};

use fastrand::Rng;
use memory::Arena;
use types::{FLOATS, Type};

/// How many bytes a function may read.
pub const INPUT: usize = 256;
pub const PARAMETERS: &str = "ptr addrspace(1) %in, ptr addrspace(1) %out";

pub struct Module {
    pub seed: u64,
    /// The function with its helpers and globals. All their names hold the seed.
    pub text: String,
    /// How many bytes of `out` it may write.
    pub output: usize,
    pub statements: usize,
}

#[derive(Clone)]
struct Value {
    name: String,
    of: Type,
}

impl Display for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} {}", self.of, self.name)
    }
}

/// The function being written.
#[derive(Default)]
struct Function {
    body: String,
    block: String,
    /// The values that dominate the end of `body`.
    values: Vec<Value>,
}

struct Generator<'a> {
    random: Rng,
    seed: u64,
    omitted: &'a BTreeSet<usize>,
    /// The few types that this module prefers, so that results meet as operands.
    palette: Vec<Type>,
    arenas: Vec<Arena>,
    function: Function,
    definitions: String,
    names: usize,
    statements: usize,
    output: usize,
    depth: usize,
}

/// `omitted` numbers the statements to leave out. The result is invalid LLVM if a pointer of theirs is still in use.
pub fn generate(seed: u64, omitted: &BTreeSet<usize>) -> Module {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        seed,
        omitted,
        palette: Vec::new(),
        arenas: Vec::new(),
        function: Function::default(),
        definitions: String::new(),
        names: 0,
        statements: 0,
        output: 0,
        depth: 0,
    };
    generator.start_block("entry");
    generator.create_arenas();
    generator.choose_palette();
    generator.statements(6);
    generator.observe_arenas();
    let Generator { definitions, function: Function { body, .. }, output, statements, .. } = generator;
    let text = format!("{definitions}define internal void @m{seed}({PARAMETERS}) noinline {{\n{body}  ret void\n}}\n");
    Module { seed, text, output: output.next_multiple_of(16), statements }
}

impl Generator<'_> {
    fn choose_palette(&mut self) {
        self.palette = (0..2).map(|_| Type::random_int(&mut self.random)).collect();
        if self.random.bool() {
            let float = self.pick(&FLOATS);
            self.palette.push(float);
        }
        if self.one_in(3) {
            let (lanes, lane) = (self.pick(&[1, 2, 3, 4, 5, 8]), self.type_where(|of| of.bits() <= 65));
            self.palette.push(Type::Vector(lanes, lane.unwrap_or(Type::Int(1)).into()));
        }
        for _ in 0..self.random.u8(..3) {
            let pointer = self.pointer_type();
            self.palette.push(Type::Pointer(pointer));
        }
        for _ in 0..self.random.u8(..4).saturating_sub(1) {
            let aggregate = match self.random.usize(..8) {
                length @ 0..3 => Type::Array(length, self.any_type().into()),
                count => {
                    Type::Struct { fields: (0..count % 4).map(|_| self.any_type()).collect(), packed: self.one_in(4) }
                }
            };
            self.palette.push(aggregate);
        }
    }

    fn one_in(&mut self, chances: u8) -> bool {
        self.random.u8(..chances) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn type_where(&mut self, wanted: impl Fn(&Type) -> bool) -> Option<Type> {
        self.random.choice(self.palette.iter().filter(|of| wanted(of)).collect::<Vec<_>>()).cloned()
    }

    fn any_type(&mut self) -> Type {
        self.type_where(|_| true).expect("a palette")
    }

    fn scalar_int(&mut self) -> Type {
        self.palette[self.random.usize(..2)].clone()
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn line(&mut self, instruction: impl Display) {
        _ = writeln!(self.function.body, "  {instruction}");
    }

    fn start_block(&mut self, label: &str) {
        _ = writeln!(self.function.body, "{label}:");
        self.function.block = label.to_owned();
    }

    /// An instruction with a result, which later statements do not see.
    fn emit(&mut self, of: &Type, instruction: impl Display) -> Value {
        let name = self.name("%v");
        self.line(format_args!("{name} = {instruction}"));
        Value { name, of: of.clone() }
    }

    fn cast(&mut self, operation: &str, value: &Value, to: &Type) -> Value {
        if value.of.to_string() == to.to_string() {
            return Value { name: value.name.clone(), of: to.clone() };
        }
        self.emit(to, format_args!("{operation} {value} to {to}"))
    }

    fn resize(&mut self, value: &Value, width: usize, signed: bool) -> Value {
        let operation = if width < value.of.lane().bits() { "trunc" } else { ["zext", "sext"][usize::from(signed)] };
        self.cast(operation, value, &value.of.with_lane(Type::Int(width)))
    }

    /// Offers the results of `write` to later statements. The random choices do not depend on what is omitted.
    fn statement(&mut self, write: impl FnOnce(&mut Self) -> Vec<Value>) -> Vec<Value> {
        let (number, block) = (self.statements, self.function.block.clone());
        let (body, definitions, visible) =
            (self.function.body.len(), self.definitions.len(), self.function.values.len());
        self.statements += 1;
        let mut results = write(self);
        self.function.values.extend(results.clone());
        if self.omitted.contains(&number) {
            self.function.body.truncate(body);
            self.definitions.truncate(definitions);
            self.function.block = block;
            for value in self.function.values[visible..].iter_mut().chain(&mut results) {
                value.name = value.of.constant(&mut Rng::with_seed(number as u64)).unwrap_or("%omitted".into());
            }
        }
        results
    }

    fn statements(&mut self, count: usize) {
        for _ in 0..count {
            for result in self.statement(Self::any_statement) {
                self.statement(|this| {
                    this.observe(&result);
                    Vec::new()
                });
            }
        }
    }

    fn any_statement(&mut self) -> Vec<Value> {
        loop {
            // A kind of statement gives `None`, and writes nothing, if the palette lacks its types.
            let result = match self.random.u8(..20) {
                0..5 => self.integer_operation(),
                5..7 => self.float_operation(),
                7..9 => self.conversion(),
                9..11 => self.vector_operation(),
                11 => self.aggregate_operation(),
                12 => Some(self.selection()),
                13 => Some(self.round_trip()),
                14 => self.pointer_operation(),
                15..17 => return self.access(),
                _ if self.depth < 2 => return self.control(),
                _ => None,
            };
            if let Some(result) = result {
                return vec![result];
            }
        }
    }

    /// An earlier value, a constant, or a new value from the input.
    fn operand(&mut self, of: &Type) -> Value {
        let earlier: Vec<_> = self.function.values.iter().rev().filter(|value| value.of == *of).take(4).collect();
        if let Some(value) = earlier.get(self.random.usize(..=earlier.len().max(1))) {
            return (*value).clone();
        }
        match of.constant(&mut self.random) {
            Some(name) if self.one_in(3) => Value { name, of: of.clone() },
            _ => self.statement(|this| vec![this.new_value(of)]).remove(0),
        }
    }

    fn new_value(&mut self, of: &Type) -> Value {
        match of {
            Type::Pointer(pointer) => self.new_pointer(*pointer),
            Type::Array(..) | Type::Struct { .. } => self.new_aggregate(of),
            _ => self.read_input(of),
        }
    }

    fn condition(&mut self) -> Value {
        let of = self.scalar_int();
        self.comparison(&of)
    }

    /// A number below `end`, of the given width.
    fn below(&mut self, end: usize, width: usize) -> Value {
        let of = self.scalar_int();
        let value = self.operand(&of);
        let byte = self.resize(&value, 8, false);
        let remainder = self.emit(&byte.of, format_args!("urem {byte}, {end}"));
        self.resize(&remainder, width, false)
    }
}
