//! Random chains of minimums and maximums, in each spelling in which a driver's optimizer finds one.

use std::fmt::Write;

use fastrand::Rng;
use harness::{Arg, Launch, Trial, must};

const INPUTS: usize = 4;

/// Each gives `%r#`, the lesser of `$x` and `$y`. For the greater, `slt` and `min` become `sgt` and `max`.
const SPELLINGS: [&str; 7] = [
    "%r# = call i64 @llvm.smin.i64(i64 $x, i64 $y)",
    "%r# = call i64 @_Z3minll(i64 $x, i64 $y)",
    "%c# = icmp slt i64 $x, $y
     %n# = xor i1 %c#, true
     %r# = select i1 %n#, i64 $y, i64 $x",
    "%c# = icmp slt i64 $x, $y
     %mask# = sext i1 %c# to i64
     %both# = xor i64 $x, $y
     %change# = and i64 %both#, %mask#
     %r# = xor i64 %change#, $y",
    "%c# = icmp slt i64 $x, $y
     br i1 %c#, label %then#, label %else#
     then#: br label %join#
     else#: br label %join#
     join#: %r# = phi i64 [ $x, %then# ], [ $y, %else# ]",
    "store i64 $y, ptr addrspace(1) %out
     %c# = icmp slt i64 $x, $y
     br i1 %c#, label %then#, label %join#
     then#: store i64 $x, ptr addrspace(1) %out
     br label %join#
     join#: %r# = load i64, ptr addrspace(1) %out",
    "br label %before#
     before#: br label %loop#
     loop#: %r# = phi i64 [ $x, %before# ], [ %next#, %loop# ]
     %next# = add i64 %r#, $step
     %c# = icmp slt i64 $y, %r#
     br i1 %c#, label %loop#, label %after#
     after#:",
];

pub fn tests() -> Vec<Trial> {
    let test = |seed| harness::test(format!("extremes::{seed}"), move || compare(seed));
    crate::seeds(0..28).map(test).collect()
}

/// A kernel's text, and the number that each of its values must be.
struct Chain {
    text: String,
    values: Vec<(String, i64)>,
}

impl Chain {
    /// The driver's fault needs a -1: a constant, a complement or a step down.
    fn operand(&mut self, random: &mut Rng) -> (String, i64) {
        let (name, number) = self.values[self.values.len() - random.usize(1..=INPUTS)].clone();
        let (operation, result) = match random.u8(..8) {
            0 => return ("-1".to_owned(), -1),
            1 | 2 => ("xor", !number),
            3 => ("add", number - 1),
            _ => return (name, number),
        };
        let changed = format!("%v{}", self.text.len());
        _ = writeln!(self.text, "{changed} = {operation} i64 {name}, -1");
        (changed, result)
    }

    fn extend(&mut self, spelling: &str, random: &mut Rng) {
        let [(x, first), (y, second)] = [(); 2].map(|()| self.operand(random));
        let (text, result) = if random.bool() {
            (spelling.replace("$step", "-1"), first.min(second))
        } else {
            (spelling.replace("$step", "1").replace("slt", "sgt").replace("min", "max"), first.max(second))
        };
        let index = self.values.len().to_string();
        _ = writeln!(self.text, "{}", text.replace("$x", &x).replace("$y", &y).replace('#', &index));
        self.values.push((format!("%r{index}"), result));
    }
}

fn compare(seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let inputs = [(); INPUTS].map(|()| random.i64(-9..10));
    let values = inputs.iter().enumerate().map(|(index, &number)| (format!("%in{index}"), number)).collect();
    let mut chain = Chain { text: String::new(), values };
    for _ in 0..random.usize(8..40) {
        chain.extend(SPELLINGS[seed as usize % SPELLINGS.len()], random);
    }
    let Chain { mut text, values } = chain;
    for (index, (name, _)) in values.iter().enumerate() {
        _ = writeln!(text, "%all{} = xor i64 %all{index}, {name}", index + 1);
    }
    let module = harness::module(&format!(
        "declare i64 @_Z3minll(i64, i64)
declare i64 @_Z3maxll(i64, i64)
define spir_kernel void @k(ptr addrspace(1) %out, i64 %in0, i64 %in1, i64 %in2, i64 %in3) {{
%all0 = add i64 0, 0
{text}
store i64 %all{}, ptr addrspace(1) %out
ret void
}}",
        values.len()
    ));
    let want = values.iter().fold(0, |all, (_, number)| all ^ number);
    let launch = [Launch::new("k", [1], [1], [&[Arg::buffer(&[0i64])][..], &inputs.map(Arg::value)].concat())];
    for (_, settings) in harness::usual_settings() {
        let outcomes = must(harness::launch(&must(harness::compile(&module, &settings)), &launch));
        assert_eq!(outcomes[0].buffer::<i64>(0), [want], "with {settings:?} and {inputs:?}\n{module}");
    }
}
