//! What stands in for the built-ins that PoCL's CUDA device gets wrong. It runs on any driver.

use std::cmp::{max_by, min_by};

use harness::{Arg, Launch, Platform, Trial};

const CUDA: harness::Settings = &[("driver", "pocl-cuda")];

pub fn tests() -> Vec<Trial> {
    harness::tests![
        denormals,
        signs_of_nans,
        signs_within_arithmetic_are_left_alone,
        ids_in_a_callee,
        ids_beyond_32_bits,
        a_shuffle_that_some_lanes_skip,
        a_shuffle_that_some_warps_skip,
        a_cycle_with_two_ways_in,
        minimum_and_maximum,
        local_arrays_are_aligned_for_wide_loads,
        fmod,
        frexp,
        pown,
        rootn,
        exp10,
        erf_is_refused,
        another_sub_group_size_is_refused
    ]
}

const VALUES: [f64; 12] = [0.0, -0.0, 5e-324, -1e-310, 0.1, -1.0, 2.5, -3.0, 7.0, 1e300, f64::INFINITY, f64::NAN];

/// `body` computes `%r` from `%a` and `%b`.
fn module(declarations: &str, body: &str) -> String {
    harness::module(&format!(
        "{declarations}
         declare i64 @_Z13get_global_idj(i32)
         define spir_kernel void @k(ptr addrspace(1) %pairs) {{
           %id = call i64 @_Z13get_global_idj(i32 0)
           %first = getelementptr [2 x double], ptr addrspace(1) %pairs, i64 %id
           %second = getelementptr double, ptr addrspace(1) %first, i64 1
           %a = load double, ptr addrspace(1) %first
           %b = load double, ptr addrspace(1) %second
           {body}
           store double %r, ptr addrspace(1) %first
           ret void
         }}"
    ))
}

fn describe(module: &str) -> String {
    let description = harness::must(spirvgen::inspect(module.as_bytes(), &harness::options(CUDA))).data;
    harness::must(String::from_utf8(description))
}

fn legalize(module: &str) -> String {
    harness::must(String::from_utf8(harness::must(spirvgen::legalize(module.as_bytes(), &harness::options(CUDA))).data))
}

/// Runs `module` on each of [`VALUES`] with each of `seconds`.
#[track_caller]
fn check(module: &str, seconds: &[f64], tolerance: f64, reference: fn(f64, f64) -> f64) {
    assert!(describe(module).contains("gets wrong"));
    compare(module, seconds, tolerance, reference);
}

#[track_caller]
fn compare(module: &str, seconds: &[f64], tolerance: f64, reference: impl Fn(f64, f64) -> f64) {
    let pairs: Vec<[f64; 2]> = VALUES.iter().flat_map(|&a| seconds.iter().map(move |&b| [a, b])).collect();
    let outcomes = harness::run(module, CUDA, &[Launch::new("k", [pairs.len()], [1], [Arg::buffer(&pairs)])]);
    for ([got, _], [a, b]) in outcomes[0].buffer::<[f64; 2]>(0).into_iter().zip(pairs) {
        let want = reference(a, b);
        let same = got.to_bits() == want.to_bits() || got.is_nan() && want.is_nan();
        assert!(
            same || want.is_finite() && (got - want).abs() < tolerance * want.abs(),
            "{a}, {b}: got {got}, want {want}"
        );
    }
}

fn denormals() {
    fn tiny(a: f64) -> f32 {
        a as f32 * 1e-39
    }
    let of_tiny = |call: &str| {
        let operand =
            format!("%x = fptrunc double %a to float\n%tiny = fmul float %x, 0x{:x}", f64::from(1e-39f32).to_bits());
        module("", &format!("{operand}\n%y = {call}\n%r = fpext float %y to double"))
    };
    check(&of_tiny("call float @llvm.sqrt.f32(float %tiny)"), &[0.0], 0.0, |a, _| tiny(a).sqrt().into());
    check(&of_tiny("call float @llvm.ceil.f32(float %tiny)"), &[0.0], 0.0, |a, _| tiny(a).ceil().into());
    check(&of_tiny("call float @llvm.floor.f32(float %tiny)"), &[0.0], 0.0, |a, _| tiny(a).floor().into());
    check(&of_tiny("frem float %tiny, 1.0"), &[0.0], 0.0, |a, _| (tiny(a) % 1.0).into());
}

/// Each result leaves in another way: stored, through a choice, as the sign of a number, and from a callee.
fn signs_of_nans() {
    for (ty, sign, one) in [("float", 1u64 << 31, 0x3f80_0000), ("double", 1 << 63, 0x3ff << 52)] {
        let module = harness::module(&format!(
            "define {ty} @flip({ty} %x) noinline {{
               %y = fneg {ty} %x
               ret {ty} %y
             }}
             define spir_kernel void @k(ptr addrspace(1) %p0) {{
               %p1 = getelementptr i64, ptr addrspace(1) %p0, i64 1
               %p2 = getelementptr i64, ptr addrspace(1) %p0, i64 2
               %p3 = getelementptr i64, ptr addrspace(1) %p0, i64 3
               %nan = load {ty}, ptr addrspace(1) %p0
               %one = load {ty}, ptr addrspace(1) %p1
               %abs = call {ty} @llvm.fabs({ty} %nan)
               store {ty} %abs, ptr addrspace(1) %p0
               %signed = call {ty} @llvm.copysign({ty} %nan, {ty} %one)
               %always = fcmp ogt {ty} %one, 0.0
               %chosen = select i1 %always, {ty} %signed, {ty} %one
               store {ty} %chosen, ptr addrspace(1) %p1
               %negated = fneg {ty} %nan
               %unit = call {ty} @llvm.copysign({ty} %one, {ty} %negated)
               %square = fmul {ty} %unit, %one
               store {ty} %square, ptr addrspace(1) %p2
               %flipped = call {ty} @flip({ty} %nan)
               store {ty} %flipped, ptr addrspace(1) %p3
               ret void
             }}"
        ));
        assert!(describe(&module).contains("changes of sign"));
        let nan = sign - 5;
        let launch = |given: u64| Launch::new("k", [1], [1], [Arg::buffer(&[given, one, 0, 0])]);
        let outcomes = harness::run(module, CUDA, &[launch(nan), launch(nan | sign)]);
        assert_eq!(outcomes[0].buffer::<u64>(0), [nan, nan, one | sign, nan | sign], "{ty}");
        assert_eq!(outcomes[1].buffer::<u64>(0), [nan, nan, one, nan], "{ty}");
    }
}

fn signs_within_arithmetic_are_left_alone() {
    let body = "%abs = call double @llvm.fabs(double %a)\n%low = fneg double %abs\n%r = fmul double %low, %b";
    assert!(!describe(&module("", body)).contains("changes of sign"));
}

fn ids_in_a_callee() {
    let module = harness::module(
        "declare i64 @_Z13get_global_idj(i32)
         declare i64 @_Z17get_global_offsetj(i32)
         declare i64 @_Z20get_global_linear_idv()
         declare i32 @_Z12get_work_dimv()
         define void @note(ptr addrspace(1) %out) noinline {
           %place = call i64 @_Z20get_global_linear_idv()
           %id = call i64 @_Z13get_global_idj(i32 0)
           %offset = call i64 @_Z17get_global_offsetj(i32 0)
           %axes = call i32 @_Z12get_work_dimv()
           %first = getelementptr [3 x i64], ptr addrspace(1) %out, i64 %place
           %second = getelementptr i64, ptr addrspace(1) %first, i64 1
           %third = getelementptr i64, ptr addrspace(1) %first, i64 2
           store i64 %id, ptr addrspace(1) %first
           store i64 %offset, ptr addrspace(1) %second
           store i32 %axes, ptr addrspace(1) %third
           ret void
         }
         define spir_kernel void @k(ptr addrspace(1) %out) {
           call void @note(ptr addrspace(1) %out)
           ret void
         }",
    );
    let legalized = legalize(&module);
    let callee = legalized.split("\ndefine ").find(|it| it.starts_with("internal") && it.contains("@note("));
    assert!(!callee.expect("the callee").split("\n}").next().expect("its body").contains("BuiltInGlobal"));
    let launch = Launch { offset: [7, 0, 0], ..Launch::new("k", [2, 1], [1, 1], [Arg::buffer(&[0u64; 6])]) };
    assert_eq!(harness::run(module, CUDA, &[launch])[0].buffer::<u64>(0), [7, 7, 2, 8, 7, 2]);
}

/// The last work-item of a launch reports. Only a GPU has the time for 2^32 of them.
fn ids_beyond_32_bits() {
    let module = harness::module(
        "declare i64 @_Z13get_global_idj(i32)
         declare i64 @_Z15get_global_sizej(i32)
         declare i64 @_Z20get_global_linear_idv()
         define spir_kernel void @k(ptr addrspace(1) %out, i64 %last) {
           %id = call i64 @_Z13get_global_idj(i32 0)
           %is_last = icmp eq i64 %id, %last
           br i1 %is_last, label %report, label %end
         report:
           %size = call i64 @_Z15get_global_sizej(i32 0)
           %place = call i64 @_Z20get_global_linear_idv()
           %second = getelementptr i64, ptr addrspace(1) %out, i64 1
           store i64 %size, ptr addrspace(1) %out
           store i64 %place, ptr addrspace(1) %second
           br label %end
         end:
           ret void
         }",
    );
    assert!(describe(&module).contains("global ids computed"));
    let many = if Platform::current() == Platform::PoclCuda { (1 << 32) + 512 } else { 512 };
    for (items, offset) in [(512, (1 << 32) - 2), (many, 0)] {
        let arguments = [Arg::buffer(&[0u64; 2]), Arg::value(offset + items - 1)];
        let launch = Launch { offset: [offset, 0, 0], ..Launch::new("k", [items], [256], arguments) };
        assert_eq!(harness::run(&module, CUDA, &[launch])[0].buffer::<usize>(0), [items, items - 1]);
    }
}

/// Neighbours swap their ids if `%swaps`, which follows from `%lane` or `%warp`. Each then goes on to a barrier.
fn check_shuffle(swaps: &str, swapping: fn(u32) -> bool, is_general: bool) {
    let module = harness::module(&format!(
        "declare i64 @_Z12get_local_idj(i32)
         declare i32 @_Z16get_sub_group_idv()
         declare i32 @_Z22get_sub_group_local_idv()
         declare i32 @_Z21sub_group_shuffle_xorjj(i32, i32) convergent
         declare void @_Z7barrierj(i32) convergent
         define spir_kernel void @k(ptr addrspace(1) %out) !intel_reqd_sub_group_size !{{i32 32}} {{
         entry:
           %id = call i64 @_Z12get_local_idj(i32 0)
           %warp = call i32 @_Z16get_sub_group_idv()
           %lane = call i32 @_Z22get_sub_group_local_idv()
           %own = trunc i64 %id to i32
           %swaps = {swaps}
           br i1 %swaps, label %swap, label %meet
         swap:
           %other = call i32 @_Z21sub_group_shuffle_xorjj(i32 %own, i32 1)
           br label %meet
         meet:
           %result = phi i32 [ %own, %entry ], [ %other, %swap ]
           call void @_Z7barrierj(i32 1)
           %mine = getelementptr i32, ptr addrspace(1) %out, i64 %id
           store i32 %result, ptr addrspace(1) %mine
           ret void
         }}"
    ));
    assert_eq!(describe(&module).contains("general form"), is_general);
    assert!(legalize(&module).contains("shfl.sync"));
    let got = harness::run(module, &[], &[Launch::new("k", [64], [64], [Arg::buffer(&[0u32; 64])])]);
    assert_eq!(got[0].buffer::<u32>(0), (0..64).map(|id| id ^ u32::from(swapping(id))).collect::<Vec<_>>());
}

fn a_shuffle_that_some_lanes_skip() {
    check_shuffle("icmp ult i32 %lane, 10", |id| id % 32 < 10, true);
}

fn a_shuffle_that_some_warps_skip() {
    check_shuffle("icmp eq i32 %warp, 1", |id| id >= 32, false);
}

fn a_cycle_with_two_ways_in() {
    let module =
        harness::must(std::fs::read_to_string(harness::path("tests/passes/drivers/cycles_with_two_ways_in.ll")));
    assert!(describe(&module).contains("one way in"));
}

fn minimum_and_maximum() {
    for (name, choose) in [("minimum", min_by as fn(_, _, _) -> _), ("maximum", max_by)] {
        let module = module("", &format!("%r = call double @llvm.{name}(double %a, double %b)"));
        compare(
            &module,
            &VALUES,
            0.0,
            |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { choose(a, b, f64::total_cmp) },
        );
    }
}

fn local_arrays_are_aligned_for_wide_loads() {
    for (count, align) in [(4, 16), (3, 8)] {
        let variable = format!("@slots = internal addrspace(3) global [{count} x double] undef, align 8");
        let text = legalize(&module(&variable, "%r = load volatile double, ptr addrspace(3) @slots"));
        assert!(text.contains(&format!("x i8] undef, align {align}\n")), "{text}");
    }
}

fn fmod() {
    check(&module("", "%r = frem double %a, %b"), &VALUES, 0.0, |a, b| a % b);
}

fn frexp() {
    let body = "%both = call {double, i32} @llvm.frexp.f64.i32(double %a)
        %fraction = extractvalue {double, i32} %both, 0
        %exponent = extractvalue {double, i32} %both, 1
        %real = sitofp i32 %exponent to double
        %wants.fraction = fcmp oeq double %b, 0.0
        %r = select i1 %wants.fraction, double %fraction, double %real";
    check(
        &module("", body),
        &[0.0, 1.0],
        0.0,
        |a, b| if b == 0.0 { libm::frexp(a).0 } else { libm::frexp(a).1.into() },
    );
}

fn pown() {
    let body = "%n = fptosi double %b to i32\n%r = call double @_Z4powndi(double %a, i32 %n)";
    let exponents = [0.0, 1.0, -1.0, 2.0, -3.0, 11.0, i32::MAX.into()];
    check(&module("declare double @_Z4powndi(double, i32)", body), &exponents, 1e-14, f64::powf);
}

fn rootn() {
    let module = module("declare double @_Z5rootndi(double, i32)", "%r = call double @_Z5rootndi(double %a, i32 3)");
    check(&module, &[0.0], 1e-13, |a, _| a.cbrt());
}

fn exp10() {
    check(&module("", "%r = call double @llvm.exp10.f64(double %a)"), &[0.0], 1e-14, |a, _| 10f64.powf(a));
}

fn erf_is_refused() {
    let module = module("declare double @_Z3erfd(double)", "%r = call double @_Z3erfd(double %a)");
    assert!(harness::compile(module, CUDA).unwrap_err().contains("`erf`"));
}

fn another_sub_group_size_is_refused() {
    let with_size = |size: u32| {
        let declarations = format!("declare i32 @_Z22get_sub_group_local_idv()\n!0 = !{{i32 {size}}}");
        let body = "%lane = call i32 @_Z22get_sub_group_local_idv()\n%r = uitofp i32 %lane to double";
        harness::compile(
            module(&declarations, body).replace("%pairs) {", "%pairs) !intel_reqd_sub_group_size !0 {"),
            CUDA,
        )
    };
    harness::must(with_size(32));
    assert!(with_size(8).unwrap_err().contains("sub-group size 8"));
}
