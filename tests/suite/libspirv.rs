//! The library in place of libspirv, as a C program meets it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use harness::corpus::{self, Case};
use harness::{Arg, Launch, Settings, Trial, finish, must, path};

use crate::c_api::build_client;
use crate::support::file;

pub fn tests() -> Vec<Trial> {
    harness::tests![
        every_function_serves_c99_and_cpp,
        the_corpus_gives_the_bytes_that_the_corpus_tests_run,
        the_fields_mean_the_options_of_the_manual,
        the_corpus_is_right_with_all_extensions,
        text_without_a_data_layout_gets_the_targets,
    ]
}

static CLIENT: LazyLock<PathBuf> = LazyLock::new(|| {
    let kept = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("libspirv_client");
    fs::copy(build_client(&path("tests/c/libspirv_client.c"), "cc", &["-std=c99"]), &kept).unwrap();
    kept
});

/// The major and minor version, the extensions and the optimization level.
type Fields<'a> = [&'a str; 4];

/// What GPUCompiler passes for a target that says nothing.
const PLAIN: Fields = ["0", "0", "", "2"];

fn compile(fields: Fields, modules: &[PathBuf]) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let outputs: Vec<_> = (0..modules.len()).map(|at| folder.path().join(at.to_string())).collect();
    let pairs = modules.iter().zip(&outputs).flat_map(|(module, output)| [module, output]);
    must(finish(Command::new(&*CLIENT).args(fields).args(pairs)).success());
    outputs.iter().map(|output| fs::read(output).unwrap()).collect()
}

fn source(case: &str) -> PathBuf {
    path(format!("tests/corpus/{case}.bc"))
}

fn compile_corpus(fields: Fields) -> impl Iterator<Item = (String, Vec<u8>)> {
    let names = corpus::names();
    let outputs = compile(fields, &names.iter().map(|name| source(name)).collect::<Vec<_>>());
    names.into_iter().zip(outputs)
}

fn through_our_interface(case: &str, settings: Settings) -> Vec<u8> {
    must(spirvgen::compile(&corpus::bitcode(case), &harness::options(settings))).data
}

fn every_function_serves_c99_and_cpp() {
    let cpp = build_client(&path("tests/c/libspirv_client.c"), "c++", &["-std=c++11", "-x", "c++"]);
    for client in [CLIENT.as_path(), &cpp] {
        must(finish(Command::new(client).arg("check").arg(source("julia-1.10/width_switch_i7"))).success());
    }
}

/// `corpus::` launches these very bytes, and compares with Julia.
fn the_corpus_gives_the_bytes_that_the_corpus_tests_run() {
    for (name, spirv) in compile_corpus(PLAIN) {
        assert!(spirv == through_our_interface(&name, &[]), "{name} differs");
    }
}

fn the_fields_mean_the_options_of_the_manual() {
    const CASE: &str = "julia-1.12/mapreduce_sum_i128";
    const WRAP: Settings = &[("extension", "SPV_KHR_no_integer_wrap_decoration"), ("spirv-version", "1.2")];
    let pairs: [(Fields, Settings); 6] = [
        (["1", "0", "", "1"], &[("spirv-version", "1.0")]),
        (["0", "0", "", "0"], &[("optimize", "false")]),
        (["1", "2", "SPV_KHR_bfloat16, +SPV_KHR_no_integer_wrap_decoration,", "3"], WRAP),
        (["1", "2", "all", "2"], WRAP),
        (["1", "2", "+spirvgen:spirv-version=1.6,+spirvgen:spirv-version=1.5", "2"], &[("spirv-version", "1.5")]),
        (["0", "0", "+spirvgen:driver=pocl,spirvgen:optimize=true", "0"], &[("driver", "pocl")]),
    ];
    let plain = through_our_interface(CASE, &[]);
    for (fields, settings) in pairs {
        let expected = through_our_interface(CASE, settings);
        assert!(expected != plain && compile(fields, &[source(CASE)])[0] == expected, "{fields:?}");
    }
}

/// Runs what the extensions change.
fn the_corpus_is_right_with_all_extensions() {
    let mut changed = 0;
    for (name, spirv) in compile_corpus(["0", "0", "all", "2"]) {
        if spirv != through_our_interface(&name, &[]) {
            let case = Case::load(&name);
            let outcomes = harness::validate(&spirv).and_then(|()| harness::launch(&spirv, &[case.launch()]));
            must(outcomes.and_then(|outcomes| case.check(&outcomes[0])).map_err(|why| format!("{name}: {why}")));
            changed += 1;
        }
    }
    assert!(changed > 0);
}

/// LLVM's own default would put the second field at offset 4.
fn text_without_a_data_layout_gets_the_targets() {
    let module = file(
        "define spir_kernel void @k(ptr addrspace(1) %p) {
           %second = getelementptr { i32, i64 }, ptr addrspace(1) %p, i64 0, i32 1
           store i64 -1, ptr addrspace(1) %second, align 8
           ret void
         }",
    );
    let spirv = &compile(PLAIN, &[module.to_path_buf()])[0];
    let outcomes = must(harness::launch(spirv, &[Launch::new("k", [1], [1], [Arg::buffer(&[0i64; 2])])]));
    assert_eq!(outcomes[0].buffer::<i64>(0), [0, -1]);
}
