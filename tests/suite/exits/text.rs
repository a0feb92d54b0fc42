//! A program as LLVM text, in SSA form as Julia would leave it.

use std::fmt::{Display, Write};

use super::program::{Exit, GROUP, SLOTS, SPREAD, Source, Statement, TABLE, Uniform};

const ARGUMENTS: &str = "ptr addrspace(1) %slots, ptr addrspace(1) %counters, ptr addrspace(1) %reports, \
                         ptr addrspace(1) %table, i32 %argument, i32 %rate";
const BARRIER: &str = "call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 272)";
const ENTRY: &str = "entry:
  %global.wide = call i64 @_Z13get_global_idj(i32 0)
  %global = trunc i64 %global.wide to i32
  %local.wide = call i64 @_Z12get_local_idj(i32 0)
  %local = trunc i64 %local.wide to i32
  %group.wide = call i64 @_Z12get_group_idj(i32 0)
  %group = trunc i64 %group.wide to i32
  %mine = getelementptr i32, ptr addrspace(3) @shared, i32 %local
";

#[derive(Default)]
struct Writer {
    functions: String,
    body: String,
    block: String,
    state: String,
    names: usize,
}

pub fn module(program: &[Statement]) -> String {
    let mut writer = Writer { body: ENTRY.into(), block: "entry".into(), state: "%global".into(), ..Writer::default() };
    writer.line("store i32 %global, ptr addrspace(3) %mine");
    writer.line(BARRIER);
    writer.statements(program, "0");
    let Writer { functions, body, .. } = writer;
    harness::module(&format!(
        "@shared = internal addrspace(3) global [{GROUP} x i32] zeroinitializer
declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z12get_local_idj(i32)
declare i64 @_Z12get_group_idj(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
declare i32 @_Z17sub_group_shufflejj(i32, i32) convergent
declare i32 @_Z20sub_group_reduce_addj(i32) convergent
define internal void @report(ptr addrspace(1) %reports, i32 %global) {{
  %at = getelementptr i32, ptr addrspace(1) %reports, i32 %global
  %old = load i32, ptr addrspace(1) %at
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(1) %at
  ret void
}}
{functions}define spir_kernel void @k({ARGUMENTS}) !intel_reqd_sub_group_size !{{i32 {GROUP}}} {{
{body}  br label %return
return:
  ret void
}}
"
    ))
}

impl Writer {
    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn line(&mut self, instruction: impl Display) {
        _ = writeln!(self.body, "  {instruction}");
    }

    fn value(&mut self, instruction: impl Display) -> String {
        let name = self.name("%v");
        self.line(format_args!("{name} = {instruction}"));
        name
    }

    fn start(&mut self, label: &str) {
        _ = writeln!(self.body, "{label}:");
        self.block = label.into();
    }

    fn element(&mut self, space: u8, base: &str, index: impl Display) -> String {
        let at = self.value(format_args!("getelementptr i32, ptr addrspace({space}) {base}, i32 {index}"));
        format!("ptr addrspace({space}) {at}")
    }

    fn load(&mut self, space: u8, base: &str, index: impl Display) -> String {
        let at = self.element(space, base, index);
        self.value(format_args!("load i32, {at}"))
    }

    fn number(&mut self, source: Source, round: &str) -> String {
        match source {
            Source::State => self.state.clone(),
            Source::LocalId => "%local".into(),
            Source::Uniform(Uniform::Argument) => "%argument".into(),
            Source::Uniform(Uniform::GroupId) => "%group".into(),
            Source::Uniform(Uniform::Round) => round.into(),
            Source::Uniform(Uniform::Loaded(index)) => self.load(1, "%table", index),
            Source::Uniform(Uniform::Shared(index)) => self.load(3, "@shared", index),
        }
    }

    fn statements(&mut self, statements: &[Statement], round: &str) {
        statements.iter().for_each(|statement| self.statement(statement, round));
    }

    fn statement(&mut self, statement: &Statement, round: &str) {
        let state = self.state.clone();
        match *statement {
            Statement::Stir(salt) => {
                let tripled = self.value(format_args!("mul i32 {state}, 3"));
                let salted = self.value(format_args!("add i32 {tripled}, {salt}"));
                self.state = self.value(format_args!("xor i32 {salted}, {round}"));
            }
            Statement::Store(slot) => {
                let first = self.value(format_args!("mul i32 %global, {SLOTS}"));
                let index = self.value(format_args!("add i32 {first}, {slot}"));
                let at = self.element(1, "%slots", index);
                self.line(format_args!("store i32 {state}, {at}"));
            }
            Statement::Count(slot) => {
                let at = self.element(1, "%counters", slot);
                self.value(format_args!("atomicrmw add {at}, i32 {state} monotonic"));
            }
            Statement::Exchange(distance) => {
                // Another work-item may still be reading this word for a branch.
                self.line(BARRIER);
                self.line(format_args!("store i32 {state}, ptr addrspace(3) %mine"));
                self.line(BARRIER);
                let further = self.value(format_args!("add i32 %local, {distance}"));
                let neighbour = self.value(format_args!("urem i32 {further}, {GROUP}"));
                let theirs = self.load(3, "@shared", neighbour);
                self.state = self.value(format_args!("add i32 {state}, {theirs}"));
            }
            Statement::Barrier => self.line(BARRIER),
            Statement::SubGroupSum => {
                let own = self.value(format_args!("call i32 @_Z17sub_group_shufflejj(i32 {state}, i32 %local)"));
                let sum = self.value(format_args!("call i32 @_Z20sub_group_reduce_addj(i32 {state})"));
                self.state = self.value(format_args!("add i32 {own}, {sum}"));
            }
            Statement::Check { source, salt, exit, divides } => {
                let number = self.number(source, round);
                let failed = self.check(&number, salt, exit);
                self.state = self.perilous(&failed, divides);
            }
            Statement::If(source, ref odd, ref even) => self.branch(source, [odd, even], round),
            Statement::Repeat(source, ref body) => self.repeat(source, body, round),
            Statement::Call(ref body) => self.call(body, round),
        }
    }

    /// Gives a number that is 0 for the work-items that go on, and -1 for any that must not.
    fn check(&mut self, number: &str, salt: u32, exit: Exit) -> String {
        let salted = self.value(format_args!("xor i32 {number}, {salt}"));
        let spread = self.value(format_args!("mul i32 {salted}, {SPREAD}"));
        let top = self.value(format_args!("lshr i32 {spread}, 24"));
        let fails = self.value(format_args!("icmp ult i32 {top}, %rate"));
        let [fail, pass] = ["fail", "pass"].map(|stem| self.name(stem));
        self.line(format_args!("br i1 {fails}, label %{fail}, label %{pass}"));
        self.start(&fail);
        self.line("call void @report(ptr addrspace(1) %reports, i32 %global)");
        self.line(match exit {
            Exit::Return if salt.is_multiple_of(2) => "ret void",
            Exit::Return => "br label %return",
            Exit::Unreachable => "unreachable",
            Exit::Trap => "call void @llvm.trap()\n  unreachable",
        });
        self.start(&pass);
        self.value(format_args!("sext i1 {fails} to i32"))
    }

    /// A division by zero or a load from far away, unless `failed` is 0.
    fn perilous(&mut self, failed: &str, divides: bool) -> String {
        let state = self.state.clone();
        if divides {
            let passed = self.value(format_args!("xor i32 {failed}, -1"));
            let divisor = self.value(format_args!("and i32 {passed}, 3"));
            let quotient = self.value(format_args!("udiv i32 {state}, {divisor}"));
            return self.value(format_args!("add i32 {quotient}, 1"));
        }
        let wide = self.value(format_args!("sext i32 {failed} to i64"));
        let distance = self.value(format_args!("shl i64 {wide}, 50"));
        let far = self.value(format_args!("getelementptr i8, ptr addrspace(1) %table, i64 {distance}"));
        let index = self.value(format_args!("urem i32 {state}, {}", TABLE.len()));
        let loaded = self.load(1, &far, index);
        self.value(format_args!("add i32 {state}, {loaded}"))
    }

    fn branch(&mut self, source: Source, arms: [&[Statement]; 2], round: &str) {
        let (number, before) = (self.number(source, round), self.state.clone());
        let (is_odd, [odd, even, end]) =
            (self.value(format_args!("trunc i32 {number} to i1")), ["odd", "even", "end"].map(|stem| self.name(stem)));
        self.line(format_args!("br i1 {is_odd}, label %{odd}, label %{even}"));
        let incoming = [(odd, arms[0]), (even, arms[1])].map(|(label, statements)| {
            self.start(&label);
            self.state = before.clone();
            self.statements(statements, round);
            self.line(format_args!("br label %{end}"));
            format!("[{}, %{}]", self.state, self.block)
        });
        self.start(&end);
        self.state = self.value(format_args!("phi i32 {}", incoming.join(", ")));
    }

    /// Rotated, as LLVM leaves a loop: a guard before it, and the test at its end.
    fn repeat(&mut self, source: Source, body: &[Statement], outer_round: &str) {
        let number = self.number(source, outer_round);
        let count = self.value(format_args!("and i32 {number}, 3"));
        let never = self.value(format_args!("icmp eq i32 {count}, 0"));
        let [head, end, round, state] = ["loop", "end", "%round", "%state"].map(|stem| self.name(stem));
        let (before, guard) = (std::mem::replace(&mut self.state, state.clone()), self.block.clone());
        self.line(format_args!("br i1 {never}, label %{end}, label %{head}"));
        self.start(&head);
        let phis_at = self.body.len();
        self.statements(body, &round);
        let next = self.value(format_args!("add i32 {round}, 1"));
        let done = self.value(format_args!("icmp eq i32 {next}, {count}"));
        self.line(format_args!("br i1 {done}, label %{end}, label %{head}"));
        let states = format!("phi i32 [{before}, %{guard}], [{}, %{}]", self.state, self.block);
        let phis = format!("  {round} = phi i32 [0, %{guard}], [{next}, %{}]\n  {state} = {states}\n", self.block);
        self.body.insert_str(phis_at, &phis);
        self.start(&end);
        self.state = self.value(states);
    }

    fn call(&mut self, body: &[Statement], round: &str) {
        let name = self.name("@callee");
        let mut callee =
            Writer { body: ENTRY.into(), block: "entry".into(), state: "%state".into(), ..Writer::default() };
        callee.names = self.names;
        callee.statements(body, "%round");
        let Writer { functions, body, state, names, .. } = callee;
        let head = format!("define internal i32 {name}({ARGUMENTS}, i32 %state, i32 %round)");
        _ = writeln!(self.functions, "{functions}{head} {{\n{body}  ret i32 {state}\n}}");
        self.names = names;
        self.state = self.value(format!("call i32 {name}({ARGUMENTS}, i32 {}, i32 {round})", self.state));
    }
}
