//! The shared library as a C program meets it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use harness::{Trial, corpus, finish, must, path};

use crate::support::{file, product};

const CASE: &str = "julia-1.12/mapreduce_sum_i128";

pub fn tests() -> Vec<Trial> {
    harness::tests![
        header_is_current,
        serves_a_c99_client,
        serves_a_cpp_client,
        the_documented_example_runs,
        exports_what_the_header_declares,
        needs_only_system_libraries,
    ]
}

/// Cargo leaves it beside this program.
pub fn library() -> PathBuf {
    product(&env::current_exe().unwrap().with_file_name("libspirvgen.so"))
}

fn output(command: &mut Command) -> String {
    String::from_utf8(must(finish(command).success())).unwrap()
}

/// cbindgen does not know safer-ffi, so it reads a copy with what the macros and types stand for.
fn header_is_current() {
    let plain = [
        ("#[ffi_export]\nfn", "#[unsafe(no_mangle)]\npub extern \"C\" fn"),
        ("#[ffi_export]\nunsafe fn", "#[unsafe(no_mangle)]\npub unsafe extern \"C\" fn"),
        ("#[repr(opaque)]\n", ""),
        ("Option<char_p::Ref<'_>>", "*const c_char"),
        ("Option<Out<'_, usize>>", "*mut usize"),
    ];
    let source = fs::read_to_string(path("src/ffi/mod.rs")).unwrap();
    let copy = tempfile::NamedTempFile::with_suffix(".rs").unwrap();
    fs::write(&copy, plain.iter().fold(source, |source, (from, to)| source.replace(from, to))).unwrap();

    let config = must(cbindgen::Config::from_file(path("src/ffi/cbindgen.toml")));
    let mut header = Vec::new();
    must(cbindgen::Builder::new().with_config(config).with_src(&copy).generate()).write(&mut header);
    expect_test::expect_file![path("include/spirvgen.h")].assert_eq(str::from_utf8(&header).unwrap());
}

/// Builds a program against the header and the library.
pub fn build_client(source: &Path, compiler: &str, language: &[&str]) -> tempfile::TempPath {
    let program = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let mut build = Command::new(compiler);
    build.args(language).args(["-Wall", "-Wextra", "-pedantic", "-Werror", "-I"]).arg(path("include"));
    output(build.arg(source).args(["-x", "none"]).arg(library()).arg("-o").arg(&program));
    program
}

fn run_client(compiler: &str, language: &[&str]) {
    let client = build_client(&path("tests/c/client.c"), compiler, language);
    let spirv = must(finish(Command::new(&client).arg(path(format!("tests/corpus/{CASE}.bc")))).success());
    assert!(spirv == must(harness::compile(corpus::bitcode(CASE), &[("spirv-version", "1.2")])));
}

fn serves_a_c99_client() {
    run_client("cc", &["-std=c99"]);
}

fn serves_a_cpp_client() {
    run_client("c++", &["-std=c++11", "-x", "c++"]);
}

fn the_documented_example_runs() {
    let page = fs::read_to_string(path("docs/c-api.md")).unwrap();
    let source = file(page.split("```").find_map(|block| block.strip_prefix("c\n")).expect("an example"));
    let (example, module) = (build_client(&source, "cc", &["-x", "c"]), path(format!("tests/corpus/{CASE}.bc")));
    let spirv = must(finish(Command::new(&example).stdin(fs::File::open(module).unwrap())).success());
    assert!(spirv == must(harness::compile(corpus::bitcode(CASE), &[("driver", "pocl")])));
}

/// Anything else could take the place of a symbol of Julia's LLVM or the driver's.
fn exports_what_the_header_declares() {
    let symbols = output(Command::new("nm").args(["--dynamic", "--defined-only", "--portability"]).arg(library()));
    let mut exported: Vec<_> = symbols.lines().filter_map(|line| line.split(' ').next()).collect();
    let headers = ["include/spirvgen.h", "include/libspirv.h"].map(|name| fs::read_to_string(path(name)).unwrap());
    let words = headers.iter().flat_map(|header| header.split([' ', '*']));
    let functions = words.filter_map(|word| Some(word.split_once('(')?.0)).filter(|name| !name.ends_with(')'));
    let mut declared: Vec<_> = functions.filter(|it| it.starts_with("spirvgen_") || it.starts_with("SPIRV")).collect();
    exported.sort();
    declared.sort();
    assert!(declared.contains(&"spirvgen_compile") && declared.contains(&"SPIRVCompile"));
    assert_eq!(exported, declared);
}

fn needs_only_system_libraries() {
    let headers = output(Command::new("objdump").arg("--private-headers").arg(library()));
    let needed: Vec<_> = headers.lines().filter_map(|line| line.trim().strip_prefix("NEEDED")).map(str::trim).collect();
    let system = ["libc.", "libm.", "libdl.", "librt.", "libpthread.", "libgcc_s.", "libstdc++.", "ld-linux"];
    assert!(!needed.is_empty() && needed.iter().all(|name| system.iter().any(|it| name.starts_with(it))), "{needed:?}");
}
