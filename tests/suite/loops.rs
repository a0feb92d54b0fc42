//! The optimizations of each driver against `optimize=false`: strided loops must give the same bits for ragged sizes
//! and failing work-items. What is compiled for a GPU runs on the CPU as well.

use std::ops::Range;

use fastrand::Rng;
use harness::{Arg, Launch, Platform, Trial, must};

const DRIVERS: [&str; 4] = ["pocl", "intel-cpu", "pocl-cuda", "intel-gpu"];
const GROUP: usize = 64;
const ITEMS: usize = 2 * GROUP;
const LENGTH: usize = 20 * ITEMS;

pub fn tests() -> Vec<Trial> {
    let test = |seed| harness::test(format!("loops::{seed}"), move || compare(seed));
    crate::seeds(PLAIN.start..10)
        .map(test)
        .chain(harness::tests![plain_loops_are_optimized, uniform_divisors])
        .collect()
}

/// These seeds give grid-stride sums with nothing in the way of an optimization, one for each kind of exit test.
const PLAIN: Range<u64> = 0..3;

/// `%i` runs from `%id` in steps of `%stride` while it is below `%n`. Each gives what precedes the loop, and `%more`.
const EXIT_TESTS: [(&str, &str); 4] = [
    ("", "icmp ult i64 %next, %n"),
    ("", "icmp slt i64 %next, %n"),
    // Julia's step range knows its last element.
    (
        "%end = add i64 %n, -1\n%span = sub i64 %end, %id\n%rest = urem i64 %span, %stride\n%last = sub i64 %end, %rest",
        "icmp ne i64 %i, %last",
    ),
    ("%end = add i64 %n, -1", "icmp sle i64 %next, %end"),
];

/// What may stand before the load in the loop. `%limit` is a kernel argument.
const CHECKS: [&str; 4] = [
    "br label %body",
    "%inside = icmp ult i64 %i, %limit\nbr i1 %inside, label %body, label %fail",
    "%hit = icmp eq i64 %i, %limit\nbr i1 %hit, label %fail, label %body",
    "%hit = icmp eq i64 %i, %limit\nbr i1 %hit, label %after, label %body",
];

/// How `%new` comes from `%sum` and the element `%x` at `%at`.
const BODIES: [&str; 7] = [
    "%new = fadd float %sum, %x",
    "%scaled = fmul float %sum, 0.75\n%new = fsub float %scaled, %x",
    "%position = uitofp i64 %i to float\n%larger = fcmp ogt float %x, %sum\n%new = select i1 %larger, float %position, float %sum",
    // A store that the next round loads.
    "%new = fadd float %sum, %x\n%later = icmp ult i64 %next, %n\n%ahead = select i1 %later, i64 %next, i64 %i
     %to = getelementptr float, ptr addrspace(1) %data, i64 %ahead\nstore float %new, ptr addrspace(1) %to",
    "%new = fadd float %sum, %x\nstore float %new, ptr addrspace(1) %at",
    // A load whose address comes from a load.
    "%bits = bitcast float %x to i32\n%index = urem i32 %bits, 100\n%other = getelementptr float, ptr addrspace(1) %data, i32 %index
     %y = load float, ptr addrspace(1) %other\n%new = fadd float %sum, %y",
    "%row = udiv i64 %i, %divisor\n%weight = uitofp i64 %row to float\n%term = fmul float %x, %weight\n%new = fadd float %sum, %term",
];

const STORE: &str =
    "%mine = getelementptr float, ptr addrspace(1) %out, i64 %id\nstore float %total, ptr addrspace(1) %mine";

/// The usual tree in local memory, as deep as the group is large.
const TREE: &str = "%slot = getelementptr float, ptr addrspace(3) @shared, i64 %local
  store float %total, ptr addrspace(3) %slot
  %size = call i64 @_Z14get_local_sizej(i32 0)
  br label %level
level:
  %width = phi i64 [ %size, %after ], [ %half, %joined ]
  %half = lshr i64 %width, 1
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 272)
  %works = icmp ult i64 %local, %half
  br i1 %works, label %combine, label %joined
combine:
  %partner = getelementptr float, ptr addrspace(3) %slot, i64 %half
  %left = load float, ptr addrspace(3) %slot
  %right = load float, ptr addrspace(3) %partner
  %both = fadd float %left, %right
  store float %both, ptr addrspace(3) %slot
  br label %joined
joined:
  %deeper = icmp ugt i64 %half, 1
  br i1 %deeper, label %level, label %top
top:
  %partial = load float, ptr addrspace(3) %slot
  %mine = getelementptr float, ptr addrspace(1) %out, i64 %id
  store float %partial, ptr addrspace(1) %mine";

fn module(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut pick = |count: usize| if PLAIN.contains(&seed) { 0 } else { random.usize(..count) };
    let (prelude, more) = EXIT_TESTS[seed as usize % EXIT_TESTS.len()];
    let (check, body, ending) = (CHECKS[pick(CHECKS.len())], BODIES[pick(BODIES.len())], [TREE, STORE][pick(2)]);
    let stride = ["call i64 @_Z15get_global_sizej(i32 0)", "add i64 %step, 0"][pick(2)];
    // Some work-items may stay out of the loop, by a branch or by leaving.
    let (guard, otherwise) = [("true", "after"), ("%early", "after"), ("%early", "fail")][pick(3)];
    let from_guard = if otherwise == "after" { ", [ -1.0, %entry ]" } else { "" };
    let from_break = if check.contains("%after") { ", [ %sum, %loop ]" } else { "" };
    harness::module(&format!(
        "@shared = internal addrspace(3) global [{GROUP} x float] zeroinitializer
declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z12get_local_idj(i32)
declare i64 @_Z14get_local_sizej(i32)
declare i64 @_Z15get_global_sizej(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %data, i64 %n, i64 %limit, i64 %step, i64 %divisor) {{
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %local = call i64 @_Z12get_local_idj(i32 0)
  %stride = {stride}
  %early = icmp ult i64 %id, 100
  br i1 {guard}, label %guard, label %{otherwise}
guard:
  %any = icmp slt i64 %id, %n
  br i1 %any, label %before, label %after
before:
  {prelude}
  br label %loop
loop:
  %i = phi i64 [ %id, %before ], [ %next, %body ]
  %sum = phi float [ 0.0, %before ], [ %new, %body ]
  {check}
body:
  %at = getelementptr inbounds float, ptr addrspace(1) %data, i64 %i
  %x = load float, ptr addrspace(1) %at
  %next = add i64 %i, %stride
  {body}
  %more = {more}
  br i1 %more, label %loop, label %after
fail:
  %report = getelementptr float, ptr addrspace(1) %out, i64 %id
  store float -7.0, ptr addrspace(1) %report
  %unused = getelementptr float, ptr addrspace(3) @shared, i64 %local
  store float 0.0, ptr addrspace(3) %unused
  ret void
after:
  %total = phi float [ 0.0, %guard ], [ %new, %body ]{from_guard}{from_break}
  {ending}
  ret void
}}"
    ))
}

fn launches() -> Vec<Launch> {
    let mut random = Rng::with_seed(0);
    let data: Vec<_> = (0..LENGTH).map(|_| (random.f32() - 0.5) * (1 << random.u8(..20)) as f32).collect();
    let sizes =
        [0, 1, GROUP + 1, ITEMS, ITEMS + 1, 4 * ITEMS - 1, 4 * ITEMS, 8 * ITEMS + 5, LENGTH - GROUP - 3, LENGTH];
    let mut launches = Vec::new();
    // A load made too early with the largest step would fault, and four such steps wrap around.
    for (n, step) in sizes.into_iter().flat_map(|n| [ITEMS, ITEMS + 3, 1 << 62 | 1 << 50].map(|step| (n, step))) {
        for limit in [usize::MAX, n.wrapping_sub(1), n / 2, 0] {
            let numbers = [n, limit, step, random.usize(1..50)].map(|number| Arg::value(number as u64));
            let arguments = [&[Arg::buffer(&[-9f32; ITEMS]), Arg::buffer(&data)][..], &numbers].concat();
            launches.push(Launch::new("k", [ITEMS], [GROUP], arguments));
        }
    }
    launches
}

fn drivers() -> &'static [&'static str] {
    if Platform::current() == Platform::PoclCuda { &["pocl-cuda"] } else { &DRIVERS }
}

fn compare(seed: u64) {
    let (module, launches) = (module(seed), launches());
    let mut seen = vec![must(harness::compile(&module, &[("optimize", "false")]))];
    let want = must(harness::launch(&seen[0], &launches));
    for driver in drivers() {
        let spirv = must(harness::compile(&module, &[("driver", driver)]));
        if seen.contains(&spirv) {
            continue;
        }
        let got = must(harness::launch(&spirv, &launches).map_err(|why| format!("{driver}: {why}\n{module}")));
        for ((got, want), launch) in got.iter().zip(&want).zip(&launches) {
            let (sums, arguments) = ([got, want].map(|it| it.buffer::<f32>(0)), &launch.args[2..]);
            assert!(got.buffers == want.buffers, "{driver} with {arguments:?}: {sums:?}\n{module}");
        }
        seen.push(spirv);
    }
}

/// Otherwise the comparisons could be of a program with itself.
fn plain_loops_are_optimized() {
    for (seed, driver) in PLAIN.flat_map(|seed| DRIVERS.map(|driver| (seed, driver))) {
        let loads = |optimize| {
            let options = harness::options(&[("driver", driver), ("optimize", optimize)]);
            let text = must(spirvgen::legalize(module(seed).as_bytes(), &options)).data;
            String::from_utf8_lossy(&text).matches("load float, ptr addrspace(1)").count()
        };
        assert!(loads("true") > loads("false"), "seed {seed} for {driver}");
    }
}

/// A divisor that is a kernel argument may be prepared once. The check for zero comes after the point where that is.
fn uniform_divisors() {
    let results = ["udiv", "urem", "sdiv", "srem"].iter().enumerate().map(|(index, name)| {
        format!(
            "%{name} = {name} i64 %x, %divisor
             %at.{name} = getelementptr [4 x i64], ptr addrspace(1) %out, i64 %id, i64 {index}
             store i64 %{name}, ptr addrspace(1) %at.{name}\n"
        )
    });
    let module = harness::module(&format!(
        "declare i64 @_Z13get_global_idj(i32)
         define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %divisor) {{
           %id = call i64 @_Z13get_global_idj(i32 0)
           %from = getelementptr i64, ptr addrspace(1) %in, i64 %id
           %x = load i64, ptr addrspace(1) %from
           %zero = icmp eq i64 %divisor, 0
           br i1 %zero, label %end, label %divide
         divide:
           {}
           br label %end
         end:
           ret void
         }}",
        results.collect::<String>()
    ));
    let near = |power: u32| [-1, 0, 1].map(|step| (1i64 << power).wrapping_add(step));
    let positive = [0, 1, 3, 24, 31, 32, 52, 53, 62].into_iter().flat_map(near).chain([10, 49, 1_000_003, i64::MAX]);
    let numbers: Vec<_> = positive.flat_map(|number| [number, -number]).chain([i64::MIN]).collect();
    let dividends = |divisor: i64| numbers.iter().map(move |&x| if (x, divisor) == (i64::MIN, -1) { 0 } else { x });
    let launch = |&divisor: &i64| {
        let [out, dividends] = [vec![0; 4 * numbers.len()], dividends(divisor).collect()].map(|it| Arg::buffer(&it));
        Launch::new("k", [numbers.len()], [numbers.len()], [out, dividends, Arg::value(divisor)])
    };
    for driver in drivers() {
        let outcomes = harness::run(&module, &[("driver", driver)], &numbers.iter().map(launch).collect::<Vec<_>>());
        for (&d, outcome) in numbers.iter().zip(outcomes) {
            let divide = |x: i64| [(x as u64 / d as u64) as i64, (x as u64 % d as u64) as i64, x / d, x % d];
            let want: Vec<_> = dividends(d).map(|x| if d == 0 { [0; 4] } else { divide(x) }).collect();
            assert_eq!(outcome.buffer::<[i64; 4]>(0), want, "{driver}, by {d}");
        }
    }
}
