//! Programs as LLVM text. Each variable is an `alloca`, and LLVM's own passes make SSA form of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Debug, Display, Write};

use super::expression::{BOOL, Expr, I32, Op, Operand, Query, Type, Variable};
use super::program::{
    Argument, Array, Block, Collective, Exit, LANES, Program, SLOTS, Scope, Space, Statement, SubGroups,
};

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float => write!(f, "float"),
            Self::Pointer(space) => write!(f, "ptr addrspace({})", *space as u8),
        }
    }
}

/// A value, which prints with its type.
struct Value {
    of: Type,
    name: String,
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.of, self.name)
    }
}

fn lower(name: impl Debug) -> String {
    format!("{name:?}").to_lowercase()
}

fn snake_case(name: impl Debug) -> String {
    let parted = |letter: char| if letter.is_uppercase() { format!("_{letter}") } else { letter.into() };
    format!("{name:?}").chars().map(parted).collect::<String>()[1..].to_lowercase()
}

/// One module with a kernel `kSEED` for each program.
pub fn module(programs: &[Program]) -> String {
    let (mut text, mut declarations) = (String::new(), BTreeSet::new());
    for program in programs {
        let mut writer = Writer { program, declarations, callees: BTreeMap::new(), function: Function::default() };
        text += &writer.kernel();
        declarations = writer.declarations;
    }
    harness::module(&(text + &declarations.into_iter().collect::<String>()))
}

struct Writer<'a> {
    program: &'a Program,
    declarations: BTreeSet<String>,
    /// The number of each, by its result type and the rest of its text.
    callees: BTreeMap<(String, String), usize>,
    function: Function,
}

#[derive(Default)]
struct Function {
    body: String,
    names: usize,
    variables: BTreeMap<usize, Type>,
    /// The label after each loop that is open.
    loop_ends: Vec<String>,
}

impl Function {
    fn allocas(&self) -> String {
        self.variables.iter().map(|(number, of)| format!("  %x{number} = alloca {of}\n")).collect()
    }
}

impl Writer<'_> {
    fn kernel(&mut self) -> String {
        let Program { seed, shape, word, sub_groups, body, .. } = self.program;
        if *sub_groups != SubGroups::Unused {
            let place = Query::SubGroupId.expr() * LANES + Query::SubGroupLocalId;
            self.statement(&Statement::Store {
                pointer: Array::Places.at(shape.global_index()),
                value: place.to(*word),
            });
        }
        self.block(body);

        let mut text = String::new();
        for array in [Array::Shared, Array::Lanes] {
            let (name, length) = (self.array(array).name, array.length(shape));
            _ = writeln!(text, "{name} = internal addrspace(3) global [{length} x {word}] zeroinitializer");
        }
        for ((result, rest), number) in &self.callees {
            _ = writeln!(text, "define internal {result} @callee{seed}.{number}{rest}");
        }
        let size = match sub_groups {
            SubGroups::Required(size) => format!("!intel_reqd_sub_group_size !{{i32 {size}}}"),
            _ => String::new(),
        };
        let (parameters, allocas, body) = (self.parameters(), self.function.allocas(), &self.function.body);
        format!(
            "{text}define internal void @report{seed}(ptr addrspace(1) %count) {{
  %old = load {word}, ptr addrspace(1) %count
  %new = add {word} %old, 1
  store {word} %new, ptr addrspace(1) %count
  ret void
}}
define spir_kernel void @k{seed}({parameters}) convergent {size} {{
  %private = alloca [{SLOTS} x {word}]
  %spare = alloca [{SLOTS} x {word}]
{allocas}{body}  br label %return
return:
  ret void
}}
"
        )
    }

    /// Those of the kernel, which every callee gets too.
    fn parameters(&self) -> String {
        let arrays = Array::ALL[..=Array::Dynamic as usize].iter().map(|&array| self.array(array).to_string());
        arrays.chain(Argument::ALL.map(|it| format!("i64 %{}", lower(it)))).collect::<Vec<_>>().join(", ")
    }

    fn array(&self, array: Array) -> Value {
        let name = match array {
            Array::Shared | Array::Lanes => format!("@{}{}", lower(array), self.program.seed),
            _ => format!("%{}", lower(array)),
        };
        Value { of: Type::Pointer(array.space()), name }
    }

    fn name(&mut self, stem: &str) -> String {
        self.function.names += 1;
        format!("{stem}{}", self.function.names)
    }

    fn line(&mut self, instruction: impl Display) {
        _ = writeln!(self.function.body, "  {instruction}");
    }

    fn start(&mut self, label: &str) {
        _ = writeln!(self.function.body, "{label}:");
    }

    /// Ends the block. What follows cannot be reached.
    fn leave(&mut self, terminator: impl Display) {
        self.line(terminator);
        let label = self.name("never");
        self.start(&label);
    }

    fn compute(&mut self, of: Type, instruction: impl Display) -> Value {
        let name = self.name("%v");
        self.line(format_args!("{name} = {instruction}"));
        Value { of, name }
    }

    fn slot(&mut self, variable: Variable) -> String {
        self.function.variables.insert(variable.number, variable.of);
        format!("ptr %x{}", variable.number)
    }

    fn assign(&mut self, variable: Variable, value: &Value) {
        let slot = self.slot(variable);
        self.line(format_args!("store {value}, {slot}"));
    }

    /// Declares an OpenCL C function, and gives the instruction that calls it. `codes` are its parameters, mangled.
    fn built_in(&mut self, result: impl Display, (name, codes): (&str, &str), operands: &[Value]) -> String {
        let list = |part: fn(&Value) -> String| operands.iter().map(part).collect::<Vec<_>>().join(", ");
        let function = format!("{result} @_Z{}{name}{codes}", name.len());
        let attributes = if name.starts_with("get_") { "memory(none) nounwind willreturn" } else { "convergent" };
        self.declarations.insert(format!("declare {function}({}) {attributes}\n", list(|it| it.of.to_string())));
        format!("call {function}({})", list(Value::to_string))
    }

    fn value(&mut self, expr: &Expr) -> Value {
        let of = expr.of();
        let instruction = match expr {
            Expr::Constant(Type::Float, bits) => format!("bitcast i32 {bits} to float"),
            Expr::Constant(_, bits) => return Value { of, name: of.signed(*bits).to_string() },
            Expr::Argument(argument) => return Value { of, name: format!("%{}", lower(argument)) },
            Expr::Variable(variable) => format!("load {of}, {}", self.slot(*variable)),
            Expr::Query(query, axis) => {
                let (name, axis) = (format!("get_{}", snake_case(query)), Value { of: I32, name: axis.to_string() });
                if query.has_axes() {
                    self.built_in(of, (&name, "j"), &[axis])
                } else {
                    self.built_in(of, (&name, "v"), &[])
                }
            }
            Expr::Binary(op, operands) => match (op, operands.each_ref().map(|it| self.value(it))) {
                (Op::UMin | Op::UMax | Op::SMin | Op::SMax, [a, b]) => {
                    format!("call {of} @llvm.{}.{of}({a}, {b})", lower(op))
                }
                (_, [a, b]) => format!("{} {a}, {}", lower(op), b.name),
            },
            Expr::Compare(predicate, operands) => {
                let [a, b] = operands.each_ref().map(|it| self.value(it));
                format!("icmp {} {a}, {}", lower(predicate), b.name)
            }
            Expr::Cast(cast, _, operand) => format!("{} {} to {of}", lower(cast), self.value(operand)),
            Expr::Select(operands) => {
                let [condition, then, otherwise] = operands.each_ref().map(|it| self.value(it));
                format!("select {condition}, {then}, {otherwise}")
            }
            Expr::Element(array, index) => {
                format!("getelementptr inbounds {}, {}, {}", self.program.word, self.array(*array), self.value(index))
            }
            Expr::Load(_, pointer) => format!("load {of}, {}", self.value(pointer)),
        };
        self.compute(of, instruction)
    }

    fn block(&mut self, statements: &Block) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Assign(variable, value) => {
                let value = self.value(value);
                self.assign(*variable, &value);
            }
            Statement::Store { pointer, value } => {
                let (pointer, value) = (self.value(pointer), self.value(value));
                self.line(format_args!("store {value}, {pointer}"));
            }
            Statement::Copy { to, from, as_value } => self.copy(to, from, *as_value),
            Statement::Atomic { op, pointer, value, old } => {
                let (pointer, value, op) = (self.value(pointer), self.value(value), lower(op));
                let scope = if pointer.of == Type::Pointer(Space::Local) { "workgroup" } else { "device" };
                let before =
                    self.compute(old.of, format!("atomicrmw {op} {pointer}, {value} syncscope({scope:?}) monotonic"));
                self.assign(*old, &before);
            }
            Statement::Barrier(scope) => {
                // Sequentially consistent, for local and global memory.
                let scope = if *scope == Scope::Group { 2 } else { 3 };
                let operands = [scope, scope, 0x310].map(|number| Value { of: I32, name: number.to_string() });
                let call = self.built_in("void", ("__spirv_ControlBarrier", "jjj"), &operands);
                self.line(call);
            }
            Statement::Collective { scope, collective, value, result } => {
                let answer = self.collective(*scope, collective, value);
                self.assign(*result, &answer);
            }
            Statement::Branch(selector, arms) => self.branch(selector, arms),
            Statement::Loop { midway, halves } => self.repeat(midway.as_ref(), halves),
            Statement::Break => {
                let end = self.function.loop_ends.last().expect("a loop").clone();
                self.leave(format_args!("br label %{end}"));
            }
            Statement::Exit(exit) => self.exit(*exit),
            Statement::Call { results, inline, body } => self.call(results, *inline, body),
        }
    }

    fn copy(&mut self, to: &Expr, from: &Expr, as_value: bool) {
        let (to, from, word) = (self.value(to), self.value(from), self.program.word);
        if as_value {
            let whole = self.name("%whole");
            self.line(format_args!("{whole} = load [{SLOTS} x {word}], {from}"));
            self.line(format_args!("store [{SLOTS} x {word}] {whole}, {to}"));
        } else {
            let size = u64::from(word.bits() / 8);
            let [to, from] = [to, from].map(|pointer| format!("{} align {size} {}", pointer.of, pointer.name));
            self.line(format_args!("call void @llvm.memcpy({to}, {from}, i64 {}, i1 false)", SLOTS * size));
        }
    }

    fn collective(&mut self, scope: Scope, collective: &Collective, value: &Expr) -> Value {
        let (name, op, lane) = match collective {
            Collective::Reduce(op) => ("reduce", Some(op), None),
            Collective::ScanInclusive(op) => ("scan_inclusive", Some(op), None),
            Collective::ScanExclusive(op) => ("scan_exclusive", Some(op), None),
            Collective::All => ("all", None, None),
            Collective::Any => ("any", None, None),
            Collective::Ballot => ("ballot", None, None),
            Collective::Broadcast(lane) => ("broadcast", None, Some(lane)),
            Collective::Shuffle(lane) => ("shuffle", None, Some(lane)),
            Collective::ShuffleXor(mask) => ("shuffle_xor", None, Some(mask)),
        };
        let suffix = match op {
            None => "",
            Some(Op::UMin | Op::SMin) => "_min",
            Some(Op::UMax | Op::SMax) => "_max",
            Some(_) => "_add",
        };
        let name = format!("{}_group_{name}{suffix}", if scope == Scope::Group { "work" } else { "sub" });
        let is_vote = value.of() == BOOL;
        let value = if is_vote { value.clone().to(I32) } else { value.clone() };
        let operands: Vec<_> = [Some(&value), lane].into_iter().flatten().map(|it| self.value(it)).collect();
        let signed = is_vote || matches!(op, Some(Op::SMin | Op::SMax));
        let code = |it: &Value| [["j", "i"], ["m", "l"]][usize::from(it.of != I32)][usize::from(signed)];
        let function = (&*name, &*operands.iter().map(code).collect::<String>());

        if let Collective::Ballot = collective {
            let (call, words) = (self.built_in("<4 x i32>", function, &operands), self.name("%words"));
            self.line(format_args!("{words} = {call}"));
            return self.compute(I32, format_args!("extractelement <4 x i32> {words}, i32 0"));
        }
        let call = self.built_in(value.of(), function, &operands);
        let answer = self.compute(value.of(), call);
        if is_vote { self.compute(BOOL, format_args!("icmp ne {answer}, 0")) } else { answer }
    }

    fn branch(&mut self, selector: &Expr, arms: &[Block]) {
        let (selector, end) = (self.value(selector), self.name("end"));
        let labels: Vec<_> = arms.iter().map(|_| self.name("arm")).collect();
        if selector.of == BOOL {
            self.line(format_args!("br {selector}, label %{}, label %{}", labels[1], labels[0]));
        } else {
            let (last, others) = labels.split_last().expect("an arm");
            let case = |(number, label)| format!(" {} {number}, label %{label}", selector.of);
            let cases: String = others.iter().enumerate().map(case).collect();
            self.line(format_args!("switch {selector}, label %{last} [{cases} ]"));
        }
        for (label, arm) in labels.iter().zip(arms) {
            self.start(label);
            self.block(arm);
            self.line(format_args!("br label %{end}"));
        }
        self.start(&end);
    }

    fn repeat(&mut self, midway: Option<&Expr>, halves: &[Block; 2]) {
        let [first, second, end] = ["loop", "midway", "end"].map(|stem| self.name(stem));
        match midway.map(|condition| self.value(condition)) {
            Some(condition) => self.line(format_args!("br {condition}, label %{second}, label %{first}")),
            None => self.line(format_args!("br label %{first}")),
        }
        self.function.loop_ends.push(end.clone());
        for (half, (label, next)) in halves.iter().zip([(&first, &second), (&second, &first)]) {
            self.start(label);
            self.block(half);
            self.line(format_args!("br label %{next}"));
        }
        self.function.loop_ends.pop();
        self.start(&end);
    }

    fn exit(&mut self, exit: Exit) {
        if exit != Exit::Quiet {
            let (count, seed) = (self.value(&Array::Reports.at(self.program.shape.global_index())), self.program.seed);
            self.line(format_args!("call void @report{seed}({count})"));
        }
        self.leave(match exit {
            Exit::Quiet => "br label %return",
            Exit::Return => "ret void",
            Exit::Unreachable => "unreachable",
            Exit::Trap => "call void @llvm.trap()\n  unreachable",
        });
    }

    fn call(&mut self, results: &[Variable], inline: bool, body: &Block) {
        let tuple = format!("{{ {} }}", results.iter().map(|it| it.of.to_string()).collect::<Vec<_>>().join(", "));
        let caller = std::mem::take(&mut self.function);
        self.block(body);
        let mut returned = "poison".to_owned();
        for (index, result) in results.iter().enumerate() {
            let (value, next) = (self.value(&result.expr()), self.name("%results"));
            self.line(format_args!("{next} = insertvalue {tuple} {returned}, {value}, {index}"));
            returned = next;
        }
        self.line(format_args!("ret {tuple} {returned}"));
        let callee = std::mem::replace(&mut self.function, caller);

        let copy = format!("ptr byval([{SLOTS} x {}])", self.program.word);
        let common = format!("{}, ptr %private, ptr %spare, {copy}", self.parameters());
        let (mut parameters, mut arguments) = (format!("{common} %passed"), format!("{common} %private"));
        let mut entry = callee.allocas();
        for (&number, &of) in &callee.variables {
            _ = write!(parameters, ", {of} %given{number}");
            _ = writeln!(entry, "  store {of} %given{number}, ptr %x{number}");
            _ = write!(arguments, ", {}", self.value(&Variable { number, of }.expr()));
        }
        let text =
            format!("({parameters}) convergent {} {{\n{entry}{}}}", if inline { "" } else { "noinline" }, callee.body);
        let count = self.callees.len();
        let number = *self.callees.entry((tuple.clone(), text)).or_insert(count);

        let (all, seed) = (self.name("%results"), self.program.seed);
        self.line(format_args!("{all} = call {tuple} @callee{seed}.{number}({arguments})"));
        for (index, &result) in results.iter().enumerate() {
            let value = self.compute(result.of, format_args!("extractvalue {tuple} {all}, {index}"));
            self.assign(result, &value);
        }
    }
}
