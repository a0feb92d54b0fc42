//! The output uses no more than the caller allowed, and is still right.

use harness::corpus::{self, Case};
use harness::{Platform, Trial, must};
use rspirv::spirv::{Op, StorageClass};

use crate::support::{Spirv, assert_says, cases, kernel, llvm, refusal};

const FLOAT_ADD: &str = "SPV_EXT_shader_atomic_float_add";
const FLOAT_MIN_MAX: &str = "SPV_EXT_shader_atomic_float_min_max";

/// Each feature that the corpus uses, with the capability that it stands for.
const FEATURES: [(&str, &str); 4] =
    [("fp16", "Float16"), ("fp64", "Float64"), ("int64-atomics", "Int64Atomics"), ("generic", "GenericPointer")];

pub fn tests() -> Vec<Trial> {
    let mut tests = harness::tests![
        defaults_need_no_extension_and_no_fp16,
        an_extension_is_used_only_if_allowed,
        a_sub_group_size_that_nothing_observes_is_no_need
    ];
    for minor in 0..=6 {
        tests.push(harness::test(format!("targets::version/1.{minor}"), move || version(minor)));
    }
    for (feature, capability) in FEATURES {
        tests.push(harness::test(format!("targets::without/{feature}"), move || without(feature, capability)));
    }
    for name in cases(&["julia-1.12/", "julia-1.10-flat-globals/"]) {
        tests.push(harness::test(format!("targets::pocl-cuda/{name}"), move || pocl_cuda(&name)));
    }
    for driver in ["pocl", "intel-cpu", "intel-gpu"] {
        for name in cases(&["julia-1.12/mapreduce_f", "julia-1.12/barrier_", "julia-1.12/atomic_builtin"]) {
            let title = format!("targets::{driver}/{name}");
            tests.push(harness::test(title, move || {
                let is_for_another = !harness::Platform::current().can_run(&[("driver", driver)]);
                if is_for_another || (driver == "intel-gpu" && needs_pocl_workarounds(&name)) {
                    // The harness validates what it compiles.
                    must(harness::compile(corpus::bitcode(&name), &[("driver", driver)]));
                } else {
                    corpus::run(&name, &[("driver", driver)]);
                }
            }));
        }
    }
    tests
}

/// Output for a GPU lacks what PoCL's CPU device needs after an exit before a barrier. Other platforms run it.
fn needs_pocl_workarounds(name: &str) -> bool {
    Platform::current() == Platform::Pocl && (name.contains("/barrier_") || name.ends_with("field_dims"))
}

/// The validator goes by the version in the header.
fn version(minor: u8) {
    let settings = [("spirv-version", &*format!("1.{minor}"))];
    for name in cases(&["julia-1.12"]) {
        let spirv = must(harness::compile(corpus::bitcode(&name), &settings).map_err(|why| format!("{name}: {why}")));
        assert_eq!(spirv[4..8], [0, minor, 1, 0], "{name}");
    }
    // The drivers stop at 1.4.
    if minor <= 4 {
        for case in ["mapreduce_sum_i128", "space_constant_or_stack", "barrier_one_item_fails", "atomic_add_f32"] {
            corpus::run(&format!("julia-1.12/{case}"), &settings);
        }
    }
}

fn without(feature: &str, capability: &str) {
    let mut users = 0;
    for name in cases(&["julia-1.12/"]) {
        let compile = |feature| harness::compile(corpus::bitcode(&name), &[("feature", feature)]);
        let uses = |spirv: &[u8]| Spirv::parse(spirv).capabilities().iter().any(|it| it == capability);
        if !uses(&must(compile(feature))) {
            continue;
        }
        users += 1;
        let off = format!("no-{feature}");
        match compile(&off) {
            Ok(spirv) => {
                assert!(!uses(&spirv), "{name}");
                corpus::run(&name, &[("feature", &off)]);
            }
            Err(message) => assert_says(&message, &[feature, ".jl:"]),
        }
    }
    assert!(users > 0, "no case uses {capability}");
}

/// OpenCL.jl asks for a size on every kernel.
fn a_sub_group_size_that_nothing_observes_is_no_need() {
    let module = |body| {
        let sized = "!dbg !4 !intel_reqd_sub_group_size !{i32 8} {";
        kernel(body, "declare i32 @_Z22get_sub_group_local_idv()").replace("!dbg !4 {", sized)
    };
    let blind = module("store i64 %n, ptr addrspace(1) %p");
    let needs_sizes = |settings| Spirv::of(&blind, settings).capabilities().contains(&"SubgroupDispatch".into());
    assert!(needs_sizes(&[]) && !needs_sizes(&[("feature", "no-subgroups")]));

    let observing = module("%lane = call i32 @_Z22get_sub_group_local_idv()\n store i32 %lane, ptr addrspace(1) %p");
    assert_says(&refusal(observing, &[("spirv-version", "1.0")]), &["sub-group size", "SPIR-V 1.1"]);
}

fn defaults_need_no_extension_and_no_fp16() {
    for name in corpus::names() {
        let spirv = Spirv::parse(&must(spirvgen::compile(&corpus::bitcode(&name), &Default::default())).data);
        assert!(spirv.0.header.as_ref().unwrap().version() <= (1, 4), "{name}");
        assert!(!spirv.has(Op::Extension) && !spirv.capabilities().contains(&"Float16".into()), "{name}");
    }
}

fn an_extension_is_used_only_if_allowed() {
    for (case, op, needed, other) in [
        ("julia-1.12/atomic_add_f32", Op::AtomicFAddEXT, FLOAT_ADD, FLOAT_MIN_MAX),
        ("julia-1.12/atomic_builtin_fmax_generic", Op::AtomicFMaxEXT, FLOAT_MIN_MAX, FLOAT_ADD),
    ] {
        let both = [("extension", other), ("extension", needed)];
        let (with, without) = (Spirv::of(corpus::bitcode(case), &both), Spirv::of(corpus::bitcode(case), &both[..1]));
        assert!(with.has(op) && with.strings(Op::Extension) == [needed], "{case}");
        assert!(!without.has(op) && !without.has(Op::Extension), "{case}");
        corpus::run(case, &both);
    }
}

/// A CPU can check what the output for PoCL's CUDA device computes, but lacks that device's `vprintf`.
fn pocl_cuda(name: &str) {
    let settings = [("driver", "pocl-cuda")];
    let spirv = Spirv::of(corpus::bitcode(name), &settings);
    assert!(!spirv.has_pointers_to(StorageClass::UniformConstant) && !spirv.has_pointers_to(StorageClass::Generic));
    if needs_pocl_workarounds(name) {
        return;
    }

    let text = String::from_utf8(llvm("llvm-dis", &[], corpus::bitcode(name))).unwrap();
    let silent: Vec<_> = text.lines().filter(|line| !line.contains("@printf(")).collect();
    let case = Case { stdout: String::new(), ..Case::load(name) };
    must(case.check(&harness::run(silent.join("\n"), &settings, &[case.launch()])[0]));
}
