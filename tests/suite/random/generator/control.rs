//! Branches, switches, loops with one entry or two, and calls.

use std::fmt::Write;
use std::mem;

use super::types::{Type, list};
use super::{Function, Generator, PARAMETERS, Value};

/// A block that jumps to a join, with a value for each of the join's phis.
#[derive(Clone)]
struct Edge {
    from: String,
    values: Vec<Value>,
}

impl Generator<'_> {
    pub(super) fn control(&mut self) -> Vec<Value> {
        let types: Vec<_> = (0..self.random.u8(1..3)).map(|_| self.any_type()).collect();
        self.depth += 1;
        let results = match self.random.u8(..4) {
            0 => self.branch(&types),
            1 => self.switch(&types),
            2 => self.repeat(&types),
            _ => self.call(&types),
        };
        self.depth -= 1;
        results
    }

    fn edge(&mut self, types: &[Type]) -> Edge {
        let values = types.iter().map(|of| self.operand(of)).collect();
        Edge { from: self.function.block.clone(), values }
    }

    fn fresh_names(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|of| Value { name: self.name("%v"), of: of.clone() }).collect()
    }

    fn phis(results: &[Value], edges: &[Edge]) -> String {
        let phi = |(index, Value { name, of }): (usize, &Value)| {
            let incoming = edges.iter().map(|edge| format!("[{}, %{}]", edge.values[index].name, edge.from));
            format!("  {name} = phi {of} {}\n", list(incoming))
        };
        results.iter().enumerate().map(phi).collect()
    }

    fn join(&mut self, label: &str, types: &[Type], edges: &[Edge]) -> Vec<Value> {
        let results = self.fresh_names(types);
        self.start_block(label);
        self.function.body += &Self::phis(&results, edges);
        results
    }

    fn arm(&mut self, label: &str, end: &str, types: &[Type]) -> Edge {
        let visible = self.function.values.len();
        self.start_block(label);
        self.statements(1);
        let edge = self.edge(types);
        self.line(format_args!("br label %{end}"));
        self.function.values.truncate(visible);
        edge
    }

    fn branch(&mut self, types: &[Type]) -> Vec<Value> {
        let (condition, [yes, no, end]) = (self.condition(), ["then", "else", "end"].map(|stem| self.name(stem)));
        self.line(format_args!("br {condition}, label %{yes}, label %{no}"));
        let edges = [self.arm(&yes, &end, types), self.arm(&no, &end, types)];
        self.join(&end, types, &edges)
    }

    /// The last case and the default both go straight to the join, whose phis then name one block twice.
    fn switch(&mut self, types: &[Type]) -> Vec<Value> {
        let width = self.scalar_int().bits().max(2);
        let (small, direct) = (self.below(4, width), self.edge(types));
        let base = small.of.constant(&mut self.random).expect("an integer");
        let selector = self.emit(&small.of, format_args!("add {small}, {base}"));
        let labels = ["case", "case", "end"].map(|stem| self.name(stem));
        let case = |(step, label): (usize, &String)| {
            let value = (base.parse::<num_bigint::BigUint>().expect("a number") + step)
                % (num_bigint::BigUint::from(1u8) << width);
            format!("i{width} {value}, label %{label} ")
        };
        let (cases, end) = (labels.iter().enumerate().map(case).collect::<String>(), &labels[2]);
        self.line(format_args!("switch {selector}, label %{end} [{cases}]"));
        let edges = [self.arm(&labels[0], end, types), self.arm(&labels[1], end, types), direct.clone(), direct];
        self.join(end, types, &edges)
    }

    /// A loop of two halves. It may be entered at either, and left from either.
    fn repeat(&mut self, carried: &[Type]) -> Vec<Value> {
        let [head, middle, end] = ["loop", "middle", "end"].map(|stem| self.name(stem));
        let counter = Type::Int(self.pick(&[3, 32, 64, 65]));
        let types = [carried, std::slice::from_ref(&counter)].concat();
        let (rounds, mut entry) = (self.below(4, counter.bits()), self.edge(carried));
        entry.values.push(rounds);
        let second_entry = self.one_in(3).then(|| self.condition());
        match &second_entry {
            Some(condition) => self.line(format_args!("br {condition}, label %{middle}, label %{head}")),
            None => self.line(format_args!("br label %{head}")),
        }

        let visible = self.function.values.len();
        self.start_block(&head);
        let (phis_at, state) = (self.function.body.len(), self.fresh_names(&types));
        let (leave, first) = self.half(&state, |this, _| this.condition());
        self.line(format_args!("br {leave}, label %{end}, label %{middle}"));
        if second_entry.is_some() {
            self.function.values.truncate(visible);
        }
        let edges: Vec<_> = [first.clone()].into_iter().chain(second_entry.map(|_| entry.clone())).collect();
        let halfway = self.join(&middle, &types, &edges);
        let (leave, second) = self.half(&halfway, |this, rounds| {
            let done = this.emit(&Type::Int(1), format_args!("icmp eq {rounds}, 0"));
            *rounds = this.emit(&counter, format_args!("sub {rounds}, 1"));
            done
        });
        self.line(format_args!("br {leave}, label %{end}, label %{head}"));
        self.function.body.insert_str(phis_at, &Self::phis(&state, &[entry, second.clone()]));
        self.function.values.truncate(visible);
        self.join(&end, carried, &[first, second])
    }

    /// The last of `state` counts the rounds, and only `leave` may change it.
    fn half(&mut self, state: &[Value], leave: impl FnOnce(&mut Self, &mut Value) -> Value) -> (Value, Edge) {
        let (mut rounds, carried) = (state[state.len() - 1].clone(), &state[..state.len() - 1]);
        self.function.values.extend_from_slice(carried);
        self.statements(1);
        let leave = leave(self, &mut rounds);
        let mut edge = self.edge(&carried.iter().map(|value| value.of.clone()).collect::<Vec<_>>());
        edge.values.push(rounds);
        (leave, edge)
    }

    /// A new function with two returns, called once or twice.
    fn call(&mut self, types: &[Type]) -> Vec<Value> {
        let (name, result) = (self.name(&format!("@m{}.f", self.seed)), self.any_type());
        let (parameters, arenas) = (self.fresh_names(types), self.arenas.clone());
        let caller = mem::replace(&mut self.function, Function { values: parameters.clone(), ..Function::default() });
        self.arenas.retain(|arena| !arena.is_on_stack());
        self.start_block("entry");
        let (early, condition) = (self.operand(&result), self.condition());
        self.line(format_args!("br {condition}, label %early, label %late"));
        self.start_block("early");
        self.line(format_args!("ret {early}"));
        self.start_block("late");
        self.statements(2);
        let late = self.operand(&result);
        self.line(format_args!("ret {late}"));
        let body = mem::replace(&mut self.function, caller).body;
        self.arenas = arenas;
        let (parameters, inlining) = (list(parameters), self.pick(&["", "noinline "]));
        _ = writeln!(
            self.definitions,
            "define internal {result} {name}({PARAMETERS}, {parameters}) {inlining}{{\n{body}}}"
        );

        let call = |_| {
            let arguments = list(self.edge(types).values);
            self.emit(&result, format_args!("call {result} {name}({PARAMETERS}, {arguments})"))
        };
        (0..types.len()).map(call).collect()
    }
}
