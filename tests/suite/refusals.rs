//! What no driver can run, or the named device cannot, is refused: by name, with its place in Julia and a hint.

use harness::{Settings, Trial, corpus, must};

use crate::support::{DIRECT, INLINED, assert_says, kernel, refusal};

/// The test's name, a word that the message must hold, a kernel's body, and the rest of the module.
const NEVER: &[(&str, &str, &str, &str)] = &[
    ("indirect_call", "indirect call", "%f = load ptr, ptr addrspace(1) %p\n call void %f(), !dbg !10", ""),
    ("inline_assembly", "inline assembly", r#"call void asm sideeffect "nop", ""(), !dbg !10"#, ""),
    ("dynamic_alloca", "alloca", "%a = alloca i64, i64 %n, !dbg !10\n store volatile i64 1, ptr %a", ""),
    (
        "unknown_function",
        "ijl_gc_pool_alloc",
        "call void @ijl_gc_pool_alloc(), !dbg !10",
        "declare void @ijl_gc_pool_alloc()",
    ),
    (
        "unknown_built_in",
        "frobnicate",
        "%x = call float @_Z10frobnicatef(float 1.0), !dbg !10\n store float %x, ptr addrspace(1) %p",
        "declare float @_Z10frobnicatef(float)",
    ),
    (
        "intrinsic_of_another_target",
        "llvm.nvvm.read.ptx.sreg.tid.x",
        "%x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !10\n store i32 %x, ptr addrspace(1) %p",
        "",
    ),
    (
        "external_variable",
        "jl_world_counter",
        "%x = load i64, ptr addrspace(1) @jl_world_counter, !dbg !10\n store i64 %x, ptr addrspace(1) %p",
        "@jl_world_counter = external addrspace(1) global i64",
    ),
    (
        "quadruple_precision",
        "fp128",
        "%x = uitofp i64 %n to fp128, !dbg !10\n store fp128 %x, ptr addrspace(1) %p, !dbg !10",
        "",
    ),
];

/// The option that rules the kernel out, a word that the message must hold, the body, and the rest.
const NOT_ON_THIS_DEVICE: &[((&str, &str), &str, &str, &str)] = &[
    (
        ("feature", "no-fp64"),
        "fp64",
        "%x = uitofp i64 %n to double, !dbg !10\n store double %x, ptr addrspace(1) %p, !dbg !10",
        "",
    ),
    (
        ("feature", "no-int64-atomics"),
        "int64-atomics",
        "atomicrmw add ptr addrspace(1) %p, i64 %n monotonic, !dbg !10",
        "",
    ),
    (("feature", "no-subgroups"), "subgroups", SHUFFLE.0, SHUFFLE.1),
    (("spirv-version", "1.2"), "1.3", SHUFFLE.0, SHUFFLE.1),
    (
        ("feature", "no-program-scope-globals"),
        "program-scope-globals",
        "store volatile i64 %n, ptr addrspace(1) @counter, !dbg !10",
        "@counter = addrspace(1) global i64 0",
    ),
];

const SHUFFLE: (&str, &str) = (
    "%x = call i64 @_Z30__spirv_GroupNonUniformShuffleilj(i32 3, i64 %n, i32 1), !dbg !10
     store i64 %x, ptr addrspace(1) %p",
    "declare i64 @_Z30__spirv_GroupNonUniformShuffleilj(i32, i64, i32)",
);

pub fn tests() -> Vec<Trial> {
    let mut tests = harness::tests![
        recursion,
        all_errors_come_together,
        a_real_module_is_traced_to_its_source,
        without_debug_information_the_function_is_named,
        code_that_no_kernel_reaches_is_no_reason,
    ];
    for &(name, word, body, rest) in NEVER {
        tests.push(harness::test(format!("refusals::{name}"), move || check(&kernel(body, rest), &[], word)));
    }
    for &(setting, word, body, rest) in NOT_ON_THIS_DEVICE {
        tests.push(harness::test(format!("refusals::{}={}", setting.0, setting.1), move || {
            must(harness::compile(kernel(body, rest), &[]));
            check(&kernel(body, rest), &[setting], word);
        }));
    }
    tests
}

fn check(module: &str, settings: Settings, word: &str) {
    let message = refusal(module, settings);
    let (what, hint) = message.split_once(INLINED).unwrap_or_else(|| panic!("no trace in:\n{message}"));
    assert_says(what, &[word]);
    assert!(!hint.trim().is_empty(), "no hint in:\n{message}");
}

fn recursion() {
    let calls = |from, to| format!("define void @{from}() {{\n call void @{to}()\n ret void\n}}\n");
    for cycle in [calls("ping", "ping"), calls("ping", "pong") + &calls("pong", "ping")] {
        assert_says(&refusal(kernel("call void @ping(), !dbg !10", &cycle), &[]), &["recurs", "ping", "model.jl:31"]);
    }
}

fn all_errors_come_together() {
    let body = r#"call void asm sideeffect "nop", ""(), !dbg !10
        call void @jl_gc_collect(), !dbg !20
        call void @again(), !dbg !20
        %x = uitofp i64 %n to double, !dbg !20
        store double %x, ptr addrspace(1) %p, !dbg !20"#;
    let rest = "declare void @jl_gc_collect()
        define void @again() { call void @again()  ret void }
        define spir_kernel void @other() { call void @jl_throw()  ret void }
        declare void @jl_throw()";
    let message = refusal(kernel(body, rest), &[("feature", "no-fp64")]);
    assert_says(&message, &["inline assembly", "jl_gc_collect", "recurs", "fp64", "jl_throw", INLINED, DIRECT]);
}

fn a_real_module_is_traced_to_its_source() {
    for folder in ["julia-1.10", "julia-1.12"] {
        let message = refusal(corpus::bitcode(&format!("{folder}/mapreduce_sum_f64")), &[("feature", "no-fp64")]);
        assert_says(&message, &["Float64", "fp64", " [1] ", " [2] ", "reduce_kernel\n   @ kernels.jl:35"]);
    }
}

fn without_debug_information_the_function_is_named() {
    let module = harness::module(
        "declare void @jl_gc_collect()
         define void @julia_helper_123() { call void @jl_gc_collect()  ret void }
         define spir_kernel void @stencil() { call void @julia_helper_123()  ret void }",
    );
    assert_says(&refusal(module, &[]), &["jl_gc_collect", "helper", "stencil"]);
}

fn code_that_no_kernel_reaches_is_no_reason() {
    let rest = "declare void @jl_gc_collect()
        define internal void @unused() { call void @jl_gc_collect()  call void @unused()  ret void }";
    assert!(must(harness::compile(kernel("", rest), &[])) == must(harness::compile(kernel("", ""), &[])));
}
