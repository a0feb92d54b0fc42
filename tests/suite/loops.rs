//! The optimizations of each driver against `optimize=false`: strided loops must give the same bits for ragged sizes
//! and failing work-items. What is compiled for a GPU runs on the CPU as well.

use std::ops::Range;

use fastrand::Rng;
use harness::{Arg, Launch, Platform, Trial, must};

const DRIVERS: [&str; 4] = ["pocl", "intel-cpu", "pocl-cuda", "intel-gpu"];
/// Not a power of two, so that trees are ragged too.
const GROUP: usize = 56;
const ITEMS: usize = 2 * GROUP;
const LENGTH: usize = 20 * ITEMS;

pub fn tests() -> Vec<Trial> {
    let test = |seed| harness::test(format!("loops::{seed}"), move || compare(&module(seed)));
    crate::seeds(PLAIN.start..10)
        .map(test)
        .chain(harness::tests![
            plain_loops_are_optimized,
            a_skipped_load,
            a_check_that_the_loop_implies,
            a_check_however_it_is_spelled,
            julias_own_check
        ])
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

/// The kernel that [`launches`] suits, as far as its ids. It may call any function that is declared here.
const START: &str = "declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z12get_local_idj(i32)
declare i64 @_Z14get_local_sizej(i32)
declare i64 @_Z15get_global_sizej(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %data, i64 %n, i64 %limit, i64 %extra, i64 %divisor) {
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %items = call i64 @_Z15get_global_sizej(i32 0)";

const STORE: &str =
    "%mine = getelementptr float, ptr addrspace(1) %out, i64 %id\nstore float %total, ptr addrspace(1) %mine";

/// How a tree's `%width` starts, and how a round finds `%works`, the two elements, `%onward` and `%deeper`.
const TREES: [(&str, &str); 3] = [
    (
        "lshr i64 %size, 1",
        "%works = icmp ult i64 %local, %width\n%near = add i64 %local, 0\n%far = add i64 %local, %width
         %onward = lshr i64 %width, 1\n%deeper = icmp ne i64 %onward, 0",
    ),
    // OpenCL.jl's: neighbours first.
    (
        "add i64 1, 0",
        "%onward = shl i64 %width, 1\n%near = mul i64 %onward, %local\n%far = add i64 %near, %width
         %works = icmp slt i64 %far, %size\n%deeper = icmp slt i64 %onward, %size",
    ),
    // The first work-items are the idle ones.
    (
        "lshr i64 %size, 1",
        "%from = sub i64 %size, %width\n%works = icmp uge i64 %local, %from\n%near = add i64 %local, 0
         %far = sub i64 %local, %width\n%onward = lshr i64 %width, 1\n%deeper = icmp ne i64 %onward, 0",
    ),
];

/// A tree in local memory. Its rounds may fail, and may use and keep a value that each work-item owns.
fn tree(mut pick: impl FnMut(usize) -> usize) -> String {
    const BARRIER: &str = "call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 272)";
    let ((first, round), (early, late)) = (TREES[pick(TREES.len())], [(BARRIER, ""), ("", BARRIER)][pick(2)]);
    let check =
        ["br label %combine", "%hits = icmp eq i64 %far, %limit\nbr i1 %hits, label %fail, label %combine"][pick(2)];
    let left = ["%stored", "%total", "%own"][pick(3)];
    format!(
        "%slot = getelementptr float, ptr addrspace(3) @shared, i64 %local
  store float %total, ptr addrspace(3) %slot
  %size = call i64 @_Z14get_local_sizej(i32 0)
  %first = {first}
  {late}
  br label %level
level:
  %width = phi i64 [ %first, %after ], [ %onward, %joined ]
  %own = phi float [ %total, %after ], [ %kept, %joined ]
  {early}
  {round}
  br i1 %works, label %check, label %joined
check:
  {check}
combine:
  %at.near = getelementptr float, ptr addrspace(3) @shared, i64 %near
  %at.far = getelementptr float, ptr addrspace(3) @shared, i64 %far
  %stored = load float, ptr addrspace(3) %at.near
  %right = load float, ptr addrspace(3) %at.far
  %both = fadd float {left}, %right
  store float %both, ptr addrspace(3) %at.near
  br label %joined
joined:
  %kept = phi float [ %own, %level ], [ %both, %combine ]
  {late}
  br i1 %deeper, label %level, label %top
top:
  {early}
  %partial = load float, ptr addrspace(3) %slot
  %result = fadd float %partial, {}
  %mine = getelementptr float, ptr addrspace(1) %out, i64 %id
  store float %result, ptr addrspace(1) %mine",
        if left == "%own" { "%kept" } else { "0.0" }
    )
}

fn module(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut pick = |count: usize| if PLAIN.contains(&seed) { 0 } else { random.usize(..count) };
    let (prelude, more) = EXIT_TESTS[seed as usize % EXIT_TESTS.len()];
    let (check, body) = (CHECKS[pick(CHECKS.len())], BODIES[pick(BODIES.len())]);
    let ending = if pick(4) < 3 { tree(&mut pick) } else { STORE.into() };
    let stride = ["add i64 %items, 0", "add i64 %items, %extra"][pick(2)];
    // Some work-items may stay out of the loop, by a branch or by leaving.
    let (guard, otherwise) = [("true", "after"), ("%early", "after"), ("%early", "fail")][pick(3)];
    // The length of the array is a guess at the size of the group, which may be wrong.
    let slots = [GROUP, 2 * GROUP][pick(2)];
    let from_guard = if otherwise == "after" { ", [ -1.0, %entry ]" } else { "" };
    let from_break = if check.contains("%after") { ", [ %sum, %loop ]" } else { "" };
    harness::module(&format!(
        "@shared = internal addrspace(3) global [{slots} x float] zeroinitializer
{START}
  %local = call i64 @_Z12get_local_idj(i32 0)
  %cleared = getelementptr float, ptr addrspace(3) @shared, i64 %local
  store float 0.0, ptr addrspace(3) %cleared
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
    // Between them, the work-items make every number of iterations that an unrolled loop can leave over.
    let ragged = [2, 3, 5, 7, 8].map(|rounds| rounds * ITEMS + 5);
    let sizes = [0, 1, GROUP + 1, ITEMS, ITEMS + 1, 4 * ITEMS, LENGTH - GROUP - 3, LENGTH].into_iter().chain(ragged);
    let mut launches = Vec::new();
    // A load made too early with the largest step would fault, and four such steps wrap around.
    for (n, extra) in sizes.flat_map(|n| [0, 3, 1 << 62 | 1 << 50].map(|extra| (n, extra))) {
        for limit in [usize::MAX, n.wrapping_sub(1), n / 2, GROUP / 2 + 1, 0] {
            let numbers = [n, limit, extra, random.usize(1..50)].map(|number| Arg::value(number as u64));
            let arguments = [&[Arg::buffer(&[-9f32; ITEMS]), Arg::buffer(&data)][..], &numbers].concat();
            launches.push(Launch::new("k", [ITEMS], [GROUP], arguments));
        }
    }
    launches
}

fn drivers() -> &'static [&'static str] {
    if Platform::current() == Platform::PoclCuda { &["pocl-cuda"] } else { &DRIVERS }
}

fn compare(module: &str) {
    let launches = launches();
    let mut seen = vec![must(harness::compile(module, &[("optimize", "false")]))];
    let want = must(harness::launch(&seen[0], &launches));
    for driver in drivers().iter().filter(|driver| Platform::current().can_run(&[("driver", driver)])) {
        let spirv = match *driver {
            "pocl-cuda" => crate::trees::as_for_cuda(module),
            _ => must(harness::compile(module, &[("driver", driver)])),
        };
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

/// As in a merge of moments: a count decides whether an element is read, and takes another value when it is not.
fn a_skipped_load() {
    let module = harness::module(&format!(
        "{START}
  %any = icmp slt i64 %id, %n
  br i1 %any, label %loop, label %after
loop:
  %i = phi i64 [ %id, %entry ], [ %next, %joined ]
  %count = phi i64 [ 0, %entry ], [ %counted, %joined ]
  %sum = phi float [ 0.0, %entry ], [ %new, %joined ]
  %raised = add i64 %count, 1
  %full = icmp eq i64 %raised, %divisor
  br i1 %full, label %joined, label %read
read:
  %at = getelementptr inbounds float, ptr addrspace(1) %data, i64 %i
  %x = load float, ptr addrspace(1) %at
  %added = fadd float %sum, %x
  br label %joined
joined:
  %counted = phi i64 [ %extra, %loop ], [ %raised, %read ]
  %new = phi float [ %sum, %loop ], [ %added, %read ]
  %next = add i64 %i, %items
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %after
after:
  %total = phi float [ 0.0, %entry ], [ %new, %joined ]
  {STORE}
  ret void
}}"
    ));
    assert!(describe(&module, "pocl-cuda").contains("loads first"));
    compare(&module);
}

/// `while i <= n; xs[i]`, from 1 and from 0. `%limit` shifts the first index, which may be too large or negative.
fn a_check_that_the_loop_implies() {
    for (first, index, more) in [(1, "%from.zero", "sle"), (0, "%i", "slt")] {
        let module = harness::module(&format!(
            "{START}
  %shifted = add i64 %id, %limit
  %start = add i64 %shifted, {first}
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %next, %read ]
  %sum = phi float [ 0.0, %entry ], [ %new, %read ]
  %from.zero = add i64 %i, -1
  %inside = icmp ult i64 {index}, %n
  br i1 %inside, label %read, label %after
read:
  %at = getelementptr inbounds float, ptr addrspace(1) %data, i64 {index}
  %x = load float, ptr addrspace(1) %at
  %new = fadd float %sum, %x
  %next = add i64 %i, %items
  %more = icmp {more} i64 %next, %n
  br i1 %more, label %loop, label %after
after:
  %total = phi float [ -7.0, %loop ], [ %new, %read ]
  {STORE}
  ret void
}}"
        ));
        assert!(describe(&module, "pocl").contains("checks settled"));
        compare(&module);
    }
}

fn a_check_however_it_is_spelled() {
    for check in [
        "%inside = icmp ult i64 %i, %limit\nbr i1 %inside, label %read, label %fail",
        "%outside = icmp uge i64 %i, %limit\nbr i1 %outside, label %fail, label %read",
        "%inside = icmp ugt i64 %limit, %i\n%outside = xor i1 %inside, true\nbr i1 %outside, label %fail, label %read",
        "%low = icmp slt i64 %i, 0\n%high = icmp sle i64 %limit, %i\n%outside = or i1 %low, %high
         br i1 %outside, label %fail, label %read",
        "%low = icmp sge i64 %i, 0\n%high = icmp slt i64 %i, %limit\n%inside = select i1 %low, i1 %high, i1 false
         br i1 %inside, label %read, label %fail",
    ] {
        let module = harness::module(&format!(
            "{START}
  br label %loop
loop:
  %i = phi i64 [ %id, %entry ], [ %next, %read ]
  %sum = phi float [ 0.0, %entry ], [ %total, %read ]
  {check}
fail:
  unreachable
read:
  %at = getelementptr inbounds float, ptr addrspace(1) %data, i64 %i
  %x = load float, ptr addrspace(1) %at
  %total = fadd float %sum, %x
  %next = add i64 %i, %items
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %after
after:
  {STORE}
  ret void
}}"
        ));
        assert!(describe(&module, "pocl").contains("checks settled"), "{check}");
    }
}

/// Sums with Julia's checks.
fn julias_own_check() {
    let module = must(std::fs::read(harness::path("benches/modules/checked_sum.ll")));
    assert!(describe(module, "pocl").contains("checks settled"));
    assert!(describe(harness::corpus::bitcode("julia-1.12/mapreduce_field_dims"), "pocl").contains("checks settled"));
}

pub fn describe(module: impl AsRef<[u8]>, driver: &str) -> String {
    must(String::from_utf8(must(spirvgen::inspect(module.as_ref(), &harness::options(&[("driver", driver)]))).data))
}

/// Otherwise the comparisons could be of a program with itself.
fn plain_loops_are_optimized() {
    let changes = [
        ("pocl", "vectorized"),
        ("intel-cpu", "vectorized"),
        ("pocl-cuda", "loads first"),
        ("pocl-cuda", "trees unrolled"),
        ("intel-gpu", "32 bits wide"),
    ];
    for (seed, (driver, change)) in PLAIN.flat_map(|seed| changes.map(|change| (seed, change))) {
        assert!(describe(module(seed), driver).contains(change), "seed {seed} for {driver}");
    }
}
