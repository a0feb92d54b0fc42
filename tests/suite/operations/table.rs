//! Runs many operations in one kernel, each work-item on one row of operands for each.

use std::collections::BTreeSet;
use std::fmt::Write;

use harness::{Arg, Launch, Settings};
use num_bigint::{BigInt, Sign};

use crate::number::Type;

/// Every choice of one value from each column.
pub fn product(columns: &[&[BigInt]]) -> Vec<Vec<BigInt>> {
    columns.iter().fold(vec![Vec::new()], |rows, column| {
        let extended = |row: &Vec<BigInt>, value: &BigInt| row.iter().chain([value]).cloned().collect();
        rows.iter().flat_map(|row| column.iter().map(move |value| extended(row, value))).collect()
    })
}

/// Every pair of `values`, with third operands that go through `thirds` in turn.
pub fn triples(values: &[BigInt], thirds: &[BigInt]) -> Vec<Vec<BigInt>> {
    let mut rows = product(&[values, values]);
    for (index, row) in rows.iter_mut().enumerate() {
        row.push(thirds[(index + index / values.len() * 2) % thirds.len()].clone());
    }
    rows
}

#[derive(Clone)]
struct Operation {
    operands: Vec<Type>,
    result: Type,
    body: String,
    rows: Vec<(Vec<BigInt>, BigInt)>,
    tolerance: f64,
}

#[derive(Default)]
pub struct Table {
    operations: Vec<Operation>,
    declarations: BTreeSet<String>,
    /// How far the float results of the operations added from now on may be off, relative to their size.
    pub tolerance: f64,
}

/// A value has at least one spare bit in its slot. In an operand the spare bits hold noise.
fn slot(of: Type) -> Type {
    Type::Int((of.bits() / 64 + 1) * 64)
}

fn slot_bytes(of: Type) -> usize {
    slot(of).bits() as usize / 8
}

impl Operation {
    fn accepts(&self, got: &BigInt, want: &BigInt) -> bool {
        if got == want || matches!(self.result, Type::Int(_)) || !self.result.fits(got, false) {
            return got == want;
        }
        let (got, want) = (self.result.decode(got), self.result.decode(want));
        let near = want.is_finite() && (got - want).abs() <= self.tolerance * want.abs().max(1e-3);
        got.is_nan() && want.is_nan() || self.tolerance > 0.0 && near
    }
}

impl Table {
    /// `body` computes `%r` from `%a`, `%b` and `%c`, and may use eight bytes of device memory at `%scratch`.
    /// Where LLVM leaves the result open, `reference` gives `None`.
    pub fn add<R: Into<BigInt>>(
        &mut self,
        (operands, result): (&[Type], Type),
        body: String,
        rows: &[Vec<BigInt>],
        reference: impl Fn(&[BigInt]) -> Option<R>,
    ) {
        let answer = |row: &Vec<BigInt>| Some((row.clone(), result.wrap(&reference(row)?.into())));
        let rows: Vec<_> = rows.iter().filter_map(answer).collect();
        assert!(!rows.is_empty(), "no row is defined for `{body}`");
        self.operations.push(Operation { operands: operands.into(), result, body, rows, tolerance: self.tolerance });
    }

    /// Like [`add`](Self::add), for a call of an intrinsic or an external function with all operands.
    pub fn call<R: Into<BigInt>>(
        &mut self,
        (operands, result): (&[Type], Type),
        function: &str,
        rows: &[Vec<BigInt>],
        reference: impl Fn(&[BigInt]) -> Option<R>,
    ) {
        let call = format!("{result} @{function}({})", parameters(operands, ""));
        if !function.starts_with("llvm.") {
            self.declare(format!("declare {call}"));
        }
        self.add((operands, result), format!("%r = call {call}"), rows, reference);
    }

    /// Adds a line to the top of the module, once.
    pub fn declare(&mut self, line: String) {
        self.declarations.insert(line + "\n");
    }

    fn module(&self) -> String {
        let mut functions: String = self.declarations.iter().map(String::as_str).collect();
        let (mut calls, mut read, mut written) = (String::new(), 0, 0);
        for (n, Operation { operands, result, body, .. }) in self.operations.iter().enumerate() {
            let head = format!("{result} @operation{n}(ptr addrspace(1) %scratch, {})", parameters(operands, ""));
            _ = writeln!(functions, "define internal {head} {{\n{body}\nret {result} %r\n}}");
            for (&operand, name) in operands.iter().zip('a'..) {
                let (slot, bits) = (slot(operand), operand.bits());
                _ = writeln!(
                    calls,
                    "%{name}{n}.at = getelementptr i8, ptr addrspace(1) %in, i64 {read}
                     %{name}{n}.slot = load {slot}, ptr addrspace(1) %{name}{n}.at, align 8
                     %{name}{n}.bits = trunc {slot} %{name}{n}.slot to i{bits}
                     %{name}{n} = bitcast i{bits} %{name}{n}.bits to {operand}"
                );
                read += slot_bytes(operand);
            }
            let (slot, bits, arguments) = (slot(*result), result.bits(), parameters(operands, &n.to_string()));
            _ = writeln!(
                calls,
                "%r{n}.at = getelementptr i8, ptr addrspace(1) %out, i64 {written}
                 %r{n} = call {result} @operation{n}(ptr addrspace(1) %r{n}.at, {arguments})
                 %r{n}.bits = bitcast {result} %r{n} to i{bits}
                 %r{n}.slot = zext i{bits} %r{n}.bits to {slot}
                 store {slot} %r{n}.slot, ptr addrspace(1) %r{n}.at, align 8"
            );
            written += slot_bytes(*result);
        }
        harness::module(&format!(
            "{functions}
             declare i64 @_Z13get_global_idj(i32)
             define spir_kernel void @table(ptr addrspace(1) %operands, ptr addrspace(1) %results) {{
               %row = call i64 @_Z13get_global_idj(i32 0)
               %in = getelementptr [{read} x i8], ptr addrspace(1) %operands, i64 %row
               %out = getelementptr [{written} x i8], ptr addrspace(1) %results, i64 %row
               {calls}
               ret void
             }}"
        ))
    }

    /// Panics with the first wrong row of each operation that has one.
    pub fn check(&self, settings: Settings) {
        self.check_in_groups_of(1, settings);
    }

    /// The same with the driver named, in kernels that are short enough to be vectorized for a CPU.
    pub fn check_in_vectors(&self, settings: Settings) {
        let settings = [&[("driver", harness::Platform::current().driver())], settings].concat();
        for operations in self.operations.chunks(16) {
            let part = Self { operations: operations.into(), declarations: self.declarations.clone(), ..*self };
            part.check_in_groups_of(24, &settings);
        }
    }

    fn check_in_groups_of(&self, group: usize, settings: Settings) {
        let most = self.operations.iter().map(|operation| operation.rows.len()).max().expect("an operation");
        let items = most.next_multiple_of(group);
        let rows = || {
            (0..items).flat_map(|item| {
                self.operations.iter().enumerate().map(move |(n, it)| (n, it, &it.rows[item % it.rows.len()]))
            })
        };
        let (mut input, mut output_size, mut random) = (Vec::new(), 0, fastrand::Rng::with_seed(0));
        for (_, operation, (values, _)) in rows() {
            for (&operand, value) in operation.operands.iter().zip(values) {
                let noisy = operand.wrap(value) | (BigInt::from(random.u64(..)) << operand.bits());
                input
                    .extend(noisy.to_bytes_le().1.into_iter().chain([0].into_iter().cycle()).take(slot_bytes(operand)));
            }
            output_size += slot_bytes(operation.result);
        }
        let launch =
            Launch::new("table", [items], [group], [Arg::buffer(&input), Arg::buffer(&vec![0xAAu8; output_size])]);
        let outcome = harness::run(self.module(), settings, &[launch]).remove(0);

        let (mut output, mut wrong, mut report) = (&outcome.buffers[1][..], BTreeSet::new(), String::new());
        for (n, operation, (values, want)) in rows() {
            let bytes = output.split_off(..slot_bytes(operation.result)).expect("a slot for each result");
            let got = BigInt::from_bytes_le(Sign::Plus, bytes);
            if !operation.accepts(&got, want) && wrong.insert(n) {
                let values: Vec<_> = values.iter().map(|value| format!("{value:#x}")).collect();
                _ = writeln!(report, "{}\n  of {}: got {got:#x}, want {want:#x}", operation.body, values.join(", "));
            }
        }
        assert!(wrong.is_empty(), "{} of {} operations are wrong:\n{report}", wrong.len(), self.operations.len());
    }
}

fn parameters(types: &[Type], suffix: &str) -> String {
    types.iter().zip('a'..).map(|(of, name)| format!("{of} %{name}{suffix}")).collect::<Vec<_>>().join(", ")
}
