//! What `--driver intel-gpu` makes of index arithmetic, against `optimize=false`: random copies of a loop, as
//! unswitching leaves them, and divisions of ids.

use std::fmt::Write;

use fastrand::Rng;
use harness::{Arg, Launch, Platform, Settings, Trial, must};

const ITEMS: usize = 24;
const GROUP: usize = 4;
const LENGTH: u64 = 4096;
const INTEL_GPU: Settings = &[("driver", "intel-gpu")];
const DIVISORS: [i64; 12] = [1, -1, 2, 3, -3, 5, 0xffff_fffe, 0xffff_ffff, 1 << 32, (1 << 32) + 2, i64::MAX, i64::MIN];

pub fn tests() -> Vec<Trial> {
    let test = |seed| harness::test(format!("indices::{seed}"), move || compare(seed));
    crate::seeds(0..8).map(test).chain(harness::tests![each_rewrite_is_tried, julias_field_has_one_loop]).collect()
}

/// A loop in which `#` stands for its number, and `$0` to `$2` for its counter or an index from before it.
fn template(random: &mut Rng) -> String {
    let mut values = vec!["$0".to_owned(), "$1".to_owned(), "$2".to_owned()];
    let mut arithmetic = String::new();
    for index in 0..random.usize(1..7) {
        let [x, y] = [(); 2].map(|()| values[random.usize(..values.len())].clone());
        let fixed = ["%a", "%b", "%id", "7", "-1"][random.usize(..5)];
        let operation = match random.u8(..10) {
            0 => format!("add i64 {x}, {y}"),
            1 => format!("sub i64 {x}, {y}"),
            2 => format!("mul i64 {x}, {fixed}"),
            3 => format!("mul i64 {fixed}, {x}"),
            4 => format!("mul i64 {x}, {y}"),
            5 => format!("shl i64 {x}, {}", ["1", "62", "%count"][random.usize(..3)]),
            6 => format!("xor i64 {x}, {fixed}"),
            7 => format!("or i64 {x}, 1"),
            8 => format!("select i1 %odd, i64 {x}, i64 {y}"),
            _ => format!("sub i64 {fixed}, {x}"),
        };
        _ = writeln!(arithmetic, "%v{index}.# = {operation}");
        values.push(format!("%v{index}.#"));
    }
    let (last, any) = (&values[values.len() - 1], &values[random.usize(..values.len())]);
    format!(
        "loop#:
  %i# = phi i64 [ START, %before# ], [ %next#, %read# ]
  %hash# = phi i64 [ 5, %before# ], [ %new#, %read# ]
  {arithmetic}
  %inside# = icmp ne i64 $1, %limit
  br i1 %inside#, label %read#, label %done
read#:
  %row# = mul i64 $1, %width
  %line# = getelementptr inbounds i64, ptr addrspace(1) %data, i64 %row#
  %at# = getelementptr inbounds i64, ptr addrspace(1) %line#, i64 $0
  %x# = load i64, ptr addrspace(1) %at#
  %scaled# = mul i64 %hash#, 31
  %mixed# = xor i64 %scaled#, {last}
  %new# = add i64 %mixed#, %x#
  %next# = add i64 %i#, %step
  %more# = icmp ult i64 %next#, 20
  br i1 %more#, label %loop#, label %done
; [ {any}, %loop# ], [ %new#, %read# ]
"
    )
}

/// Each division takes an id, an earlier result or any number. `%quotients` is a hash of them all.
fn divisions(random: &mut Rng) -> String {
    let mut text = "%h0 = add i64 0, 0\n%q0 = add i64 %group, 0\n".to_owned();
    for index in 1..6 {
        let previous = format!("%q{}", index - 1);
        let dividend = ["%group", "%local", &previous, &previous, "%step"][random.usize(..5)];
        let (operation, divisor) =
            (["sdiv", "srem", "udiv", "urem"][random.usize(..4)], ["%a", "%b"][random.usize(..2)]);
        _ = writeln!(text, "%q{index} = {operation} i64 {dividend}, {divisor}");
        _ = writeln!(text, "%s{index} = mul i64 %h{}, 31\n%h{index} = add i64 %s{index}, %q{index}", index - 1);
    }
    text + "%quotients = add i64 %h5, 0"
}

fn module(seed: u64) -> String {
    let random = &mut Rng::with_seed(seed);
    let (template, copies) = (template(random), random.usize(1..5));
    let (mut cases, mut loops, mut results) = (String::new(), String::new(), Vec::new());
    for copy in 0..copies {
        let mut text = template.replace("START", ["%local", "%group"][random.usize(..2)]);
        for slot in ["$0", "$1", "$2"] {
            text = text.replace(slot, ["%i#", "%i#", "%local", "%group", "%id"][random.usize(..5)]);
        }
        let text = text.replace('#', &copy.to_string());
        results.extend(text.lines().filter_map(|line| line.strip_prefix("; ")).map(str::to_owned));
        _ = write!(cases, "i64 {copy}, label %before{copy} ");
        _ = write!(loops, "before{copy}:\n  br label %loop{copy}\n{text}");
    }
    harness::module(&format!(
        "declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z12get_local_idj(i32)
declare i64 @_Z12get_group_idj(i32)
define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %data, i64 %a, i64 %b, i64 %width, i64 %step, i64 %limit) {{
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %local = call i64 @_Z12get_local_idj(i32 0)
  %group = call i64 @_Z12get_group_idj(i32 0)
  %odd = trunc i64 %group to i1
  %count = and i64 %b, 63
  {}
  %which = urem i64 %id, 5
  switch i64 %which, label %done [ {cases}]
{loops}
done:
  %result = phi i64 [ 0, %entry ], {}
  %mine = getelementptr [2 x i64], ptr addrspace(1) %out, i64 %id
  %second = getelementptr i64, ptr addrspace(1) %mine, i64 1
  store i64 %result, ptr addrspace(1) %mine
  store i64 %quotients, ptr addrspace(1) %second
  ret void
}}",
        divisions(random),
        results.join(", ")
    ))
}

fn compare(seed: u64) {
    let (module, mut random) = (module(seed), Rng::with_seed(seed));
    let data: Vec<u64> = (0..LENGTH).map(|_| random.u64(..)).collect();
    let launch = |a: i64| {
        let b = DIVISORS[random.usize(..DIVISORS.len())];
        let numbers = [a, b, random.i64(0..100), random.i64(1..8), random.i64(0..40)].map(Arg::value);
        Launch::new(
            "k",
            [ITEMS],
            [GROUP],
            [&[Arg::buffer(&[0u64; 2 * ITEMS]), Arg::buffer(&data)][..], &numbers].concat(),
        )
    };
    let launches = DIVISORS.map(launch);
    let [want, got] = [&[("optimize", "false")], INTEL_GPU].map(|settings| {
        // Other drivers take nothing but what was compiled for them.
        let settings = if Platform::current().needs_its_name() && settings == INTEL_GPU { &[] } else { settings };
        must(harness::launch(&must(harness::compile(&module, settings)), &launches))
    });
    for ((got, want), launch) in got.iter().zip(&want).zip(&launches) {
        assert_eq!(got.buffer::<u64>(0), want.buffer::<u64>(0), "with {:?}\n{module}", &launch.args[2..]);
    }
}

fn describe(module: impl AsRef<[u8]>) -> String {
    must(String::from_utf8(must(spirvgen::inspect(module.as_ref(), &harness::options(INTEL_GPU))).data))
}

/// Otherwise the comparisons could be of a program with itself.
fn each_rewrite_is_tried() {
    let changes: Vec<String> = (0..8).map(|seed| describe(module(seed))).collect();
    for change in ["melded", "added up", "in 32 bits"] {
        assert!(changes.iter().filter(|it| it.contains(change)).count() >= 4, "{change}: {changes:#?}");
    }
}

fn julias_field_has_one_loop() {
    let changes = describe(harness::corpus::bitcode("julia-1.12/mapreduce_field_dims"));
    assert!(["melded (3)", "added up", "in 32 bits (2)"].iter().all(|it| changes.contains(it)), "{changes}");
}
