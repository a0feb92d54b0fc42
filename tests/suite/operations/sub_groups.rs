//! Shuffles, votes, reductions and scans in two sub-groups of eight, in every spelling of SPIRVIntrinsics.jl.

use std::fmt::Write;

use harness::{Arg, Launch, Trial};
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::{code, mangle};
use crate::number::{Type, power};

pub fn tests() -> Vec<Trial> {
    let types = [8, 16, 32, 64].map(Type::Int).into_iter().chain([Type::Half, Type::Float, Type::Double]);
    let test = |t| harness::test(format!("operations::sub_groups::{t}"), move || values(t));
    types.map(test).chain(harness::tests![votes]).collect()
}

const LANES: usize = 8;
const NUMBERS: [i32; 2 * LANES] = [3, -1, 4, 0, -5, 9, 2, -6, 5, 3, 5, 8, 9, 7, 9, 3];

/// One kernel, whose work-items each have `%x` and store the results of all calls.
struct Kernel {
    t: Type,
    inputs: Vec<BigInt>,
    declarations: String,
    calls: String,
    expected: Vec<(String, Vec<BigInt>)>,
}

impl Kernel {
    fn new(t: Type) -> Self {
        let encode = |number: i32| if let Type::Int(_) = t { t.wrap(&number.into()) } else { t.encode(number.into()) };
        Self {
            t,
            inputs: NUMBERS.map(encode).into(),
            declarations: String::new(),
            calls: String::new(),
            expected: Vec::new(),
        }
    }

    /// `finish` turns the call's result `%r` into the `{t} %y` that is stored.
    fn add(&mut self, call: String, finish: &str, reference: impl Fn(&[BigInt], usize) -> BigInt) {
        let (t, n) = (self.t, self.expected.len());
        _ = writeln!(self.declarations, "declare {} convergent", call.replace("(i32 3,", "(i32,"));
        let stored =
            format!("%r = call {call}\n{finish}").replace("%r", &format!("%r{n}")).replace("%y", &format!("%y{n}"));
        _ = writeln!(
            self.calls,
            "{stored}
             %at{n} = getelementptr [{} x i64], ptr addrspace(1) %out, i64 {n}, i64 %id
             store {t} %y{n}, ptr addrspace(1) %at{n}",
            NUMBERS.len()
        );
        let lanes = self.inputs.chunks(LANES).flat_map(|all| (0..LANES).map(move |lane| (all, lane)));
        self.expected.push((call, lanes.map(|(all, lane)| t.wrap(&reference(all, lane))).collect()));
    }

    fn call(&mut self, function: &str, arguments: &str, reference: impl Fn(&[BigInt], usize) -> BigInt) {
        let t = self.t;
        self.add(format!("{t} @{function}({arguments})"), &format!("%y = bitcast {t} %r to {t}"), reference);
    }

    fn check(self) {
        let Self { t, declarations, calls, .. } = self;
        let module = harness::module(&format!(
            "{declarations}
             declare i64 @_Z13get_global_idj(i32)
             define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %five)
                 !intel_reqd_sub_group_size !{{i32 {LANES}}} {{
               %id = call i64 @_Z13get_global_idj(i32 0)
               %from = getelementptr i64, ptr addrspace(1) %in, i64 %id
               %x = load {t}, ptr addrspace(1) %from
               %low = trunc i64 %id to i32
               %flipped = xor i32 %low, -1
               %mirror = and i32 %flipped, {}
               {calls}
               ret void
             }}",
            LANES - 1
        ));
        let inputs: Vec<_> = self.inputs.iter().map(|bits| bits.to_u64().expect("a scalar")).collect();
        let arguments =
            [Arg::buffer(&vec![0u64; NUMBERS.len() * self.expected.len()]), Arg::buffer(&inputs), Arg::value(5)];
        let got = harness::run(module, &[], &[Launch::new("k", [NUMBERS.len()], [NUMBERS.len()], arguments)])[0]
            .buffer::<u64>(0);
        for (got, (call, want)) in got.chunks(NUMBERS.len()).zip(self.expected) {
            assert_eq!(got.iter().map(|&bits| bits.into()).collect::<Vec<BigInt>>(), want, "{call}");
        }
    }
}

fn values(t: Type) {
    let (mut kernel, element) = (Kernel::new(t), code(t, true));
    for (spirv, opencl, operand) in [("Shuffle", "shuffle", "%mirror"), ("ShuffleXor", "shuffle_xor", "%five")] {
        let source = |all: &[BigInt], lane: usize| all[lane ^ if operand == "%five" { 5 } else { LANES - 1 }].clone();
        let (spirv, opencl) = (format!("__spirv_GroupNonUniform{spirv}"), format!("sub_group_{opencl}"));
        for function in [mangle(&spirv, &format!("j{element}j")), spirv] {
            kernel.call(&function, &format!("i32 3, {t} %x, i32 {operand}"), source);
        }
        for index in ["i", "j"] {
            kernel.call(&mangle(&opencl, &format!("{element}{index}")), &format!("{t} %x, i32 {operand}"), source);
        }
    }
    if let Type::Int(8 | 16) = t {
        return kernel.check();
    }
    let broadcast = mangle("sub_group_broadcast", &format!("{element}j"));
    kernel.call(&broadcast, &format!("{t} %x, i32 %five"), |all, _| all[5].clone());
    for &signed in if let Type::Int(_) = t { &[true, false][..] } else { &[true] } {
        for operation in ["add", "min", "max"] {
            for kind in ["reduce", "scan_inclusive", "scan_exclusive"] {
                let function = mangle(&format!("sub_group_{kind}_{operation}"), code(t, signed));
                kernel.call(&function, &format!("{t} %x"), |all, lane| {
                    let end = if kind == "reduce" { LANES } else { lane + usize::from(kind == "scan_inclusive") };
                    fold(t, signed, operation, &all[..end])
                });
            }
        }
    }
    kernel.check();
}

fn fold(t: Type, signed: bool, operation: &str, values: &[BigInt]) -> BigInt {
    let integers = values.iter().map(|bits| t.value(bits, signed));
    let floats = values.iter().map(|bits| t.decode(bits));
    match (t, operation) {
        (Type::Int(_), "add") => integers.sum(),
        (Type::Int(_), "min") => integers.fold(t.saturate(power(64), signed), BigInt::min),
        (Type::Int(_), _) => integers.fold(t.saturate(-power(64), signed), BigInt::max),
        (_, "add") => t.encode(floats.fold(0.0, |sum, value| sum + value)),
        (_, "min") => t.encode(floats.fold(f64::INFINITY, f64::min)),
        _ => t.encode(floats.fold(f64::NEG_INFINITY, f64::max)),
    }
}

fn votes() {
    let (mut kernel, t) = (Kernel::new(Type::Int(32)), Type::Int(32));
    kernel.calls += "%is_negative = icmp slt i32 %x, 0\n%negative = zext i1 %is_negative to i32\n";
    let negative = |bits: &BigInt| t.value(bits, true) < 0.into();
    let truth = "%r.true = icmp ne i32 %r, 0\n%y = zext i1 %r.true to i32";
    kernel.add("i32 @_Z13sub_group_anyi(i32 %negative)".into(), truth, |all, _| all.iter().any(negative).into());
    kernel.add("i32 @_Z13sub_group_alli(i32 %x)".into(), truth, |all, _| (!all.contains(&0.into())).into());
    let ballot =
        |all: &[BigInt], _| (0..).zip(all).filter(|(_, bits)| negative(bits)).map(|(lane, _)| power(lane)).sum();
    kernel.add(
        "<4 x i32> @_Z16sub_group_balloti(i32 %negative)".into(),
        "%y = extractelement <4 x i32> %r, i32 0",
        ballot,
    );
    kernel.check();
}
