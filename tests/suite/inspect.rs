//! What the compiler tells about a module: `inspect`, names, lines and the IR between passes.

use harness::corpus::{self, Case};
use harness::{Arg, Launch, Platform, Settings, Trial, must};
use rspirv::spirv::Op;
use serde_json::{Value, json};

use crate::cli::Shell;
use crate::support::{Spirv, assert_says, cases, kernel, llvm};

pub fn tests() -> Vec<Trial> {
    let mut tests = harness::tests![
        describes_each_argument,
        counts_each_kernels_own_local_memory,
        sizes_are_those_that_julia_passes,
        needs_are_those_of_the_spirv,
        says_what_each_pass_changed,
        the_command_line_and_the_c_abi_agree,
        names_are_kept,
        lines_are_emitted_on_request,
        print_after_shows_valid_llvm,
    ];
    // Intel's runtime gives no argument information for SPIR-V.
    if Platform::current() != Platform::Intel {
        tests.extend(harness::tests![agrees_with_the_driver_on_arguments]);
    }
    tests
}

const KERNELS: &str = "
@tile = internal addrspace(3) global [100 x float] zeroinitializer
@flags = internal addrspace(3) global [3 x i64] zeroinitializer

define internal void @julia_mark_2563(i64 %where) noinline {
  %at = getelementptr i64, ptr addrspace(3) @flags, i64 %where
  store volatile i64 1, ptr addrspace(3) %at
  ret void
}
define spir_kernel void @everything(ptr addrspace(1) %out, ptr addrspace(2) %table, ptr addrspace(3) %scratch,
    i8 %byte, i64 %index, float %scale, double %shift, i128 %wide, ptr byval({ ptr addrspace(1), i32 }) %array) {
  store volatile float %scale, ptr addrspace(3) @tile
  call void @julia_mark_2563(i64 %index)
  ret void
}
define spir_kernel void @marks() {
  call void @julia_mark_2563(i64 1)
  ret void
}
define spir_kernel void @idle() {
  ret void
}";

fn report(module: impl AsRef<[u8]>, settings: Settings) -> Value {
    let options = harness::options(&[settings, &[("json", "true")]].concat());
    must(serde_json::from_slice(&must(spirvgen::inspect(module.as_ref(), &options)).data))
}

/// The field `key` of each object of a list.
fn column(list: &Value, key: &str) -> Value {
    list.as_array().expect("a list").iter().map(|row| row[key].clone()).collect()
}

fn describes_each_argument() {
    let report = report(harness::module(KERNELS), &[]);
    assert_eq!(column(&report["kernels"], "name"), json!(["everything", "marks", "idle"]));
    let column = |key| column(&report["kernels"][0]["arguments"], key);
    assert_eq!(column("name"), json!(["out", "table", "scratch", "byte", "index", "scale", "shift", "wide", "array"]));
    assert_eq!(column("size"), json!([8, 8, 8, 1, 8, 4, 8, 16, 16]));
    assert_eq!(column("alignment"), json!([8, 8, 8, 1, 8, 4, 8, 16, 8]));
    assert_eq!(column("by_value"), json!([false, false, false, true, true, true, true, true, true]));
    let spaces = [&["global", "constant", "local"][..], &["private"; 6]].concat();
    assert_eq!(column("address_space"), json!(spaces));
    assert_eq!(column("type").as_array().unwrap()[3..8], ["i8", "i64", "float", "double", "i128"]);
}

fn counts_each_kernels_own_local_memory() {
    assert_eq!(column(&report(harness::module(KERNELS), &[])["kernels"], "local_memory"), json!([424, 24, 0]));
}

fn agrees_with_the_driver_on_arguments() {
    let module = harness::module(KERNELS);
    let ours = report(&module, &[])["kernels"][0]["arguments"].take();
    // The driver checks each size too.
    let args = ours.as_array().unwrap().iter().map(|argument| match argument["address_space"].as_str() {
        Some("private") => Arg::bytes(&vec![0; argument["size"].as_u64().unwrap() as usize]),
        Some("local") => Arg::Local(8),
        _ => Arg::buffer(&[0u64]),
    });
    let launch = Launch::new("everything", [1], [1], args.collect::<Vec<_>>());
    let theirs = harness::run(&module, &[], &[launch]).remove(0).arguments;
    assert_eq!(column(&ours, "address_space"), theirs.iter().map(|it| &*it.address_space).collect::<Value>());
    for (index, theirs) in theirs.iter().enumerate() {
        assert_eq!(ours[index]["by_value"], !theirs.type_name.ends_with('*'), "{theirs:?}");
    }
    for (index, llvm, opencl) in [(3, "i8", "char"), (4, "i64", "long"), (5, "float", "float"), (6, "double", "double")]
    {
        assert_eq!((ours[index]["type"].as_str(), &*theirs[index].type_name), (Some(llvm), opencl));
    }
}

fn sizes_are_those_that_julia_passes() {
    for name in corpus::names() {
        let (case, kernel) = (Case::load(&name), report(corpus::bitcode(&name), &[])["kernels"][0].take());
        assert_eq!(kernel["name"], case.entry);
        let sizes: Value = case.args.iter().map(|argument| argument.value.0.len()).collect();
        assert_eq!(column(&kernel["arguments"], "size"), sizes, "{name}");
    }
}

fn needs_are_those_of_the_spirv() {
    let settings = [("extension", "SPV_EXT_shader_atomic_float_add"), ("feature", "fp16"), ("spirv-version", "1.2")];
    let mut extensions = 0;
    for name in cases(&["julia-1.12/atomic", "julia-1.12/float"]) {
        let module = corpus::bitcode(&name);
        let (report, spirv) = (report(&module, &settings), Spirv::of(&module, &settings));
        let (major, minor) = spirv.0.header.as_ref().unwrap().version();
        assert_eq!(report["spirv_version"], format!("{major}.{minor}"));
        assert_eq!(report["capabilities"], json!(spirv.capabilities()), "{name}");
        assert_eq!(report["extensions"], json!(spirv.strings(Op::Extension)), "{name}");
        extensions += spirv.all(Op::Extension).count();
    }
    assert!(extensions > 0);
}

fn says_what_each_pass_changed() {
    let changes = |case: &str, pass: &str| -> u64 {
        let report = report(corpus::bitcode(&format!("julia-1.12/{case}")), &[]);
        let passes = report["passes"].as_array().unwrap().iter().filter(|it| it["name"] == pass);
        passes.flat_map(|it| it["changes"].as_array().unwrap()).map(|it| it["count"].as_u64().unwrap()).sum()
    };
    for (pass, case) in [
        ("integers", "width_i128_divrem"),
        ("atomics", "atomic_add_i16"),
        ("floats", "float_half"),
        ("spaces", "space_constant_by_reference"),
        ("barriers", "barrier_checked_scan"),
    ] {
        assert!(changes(case, pass) > 0, "{pass} on {case}");
    }
    for pass in ["atomics", "floats", "barriers"] {
        assert_eq!(changes("width_i128_divrem", pass), 0, "{pass}");
    }
}

fn the_command_line_and_the_c_abi_agree() {
    let (module, shell) = (harness::module(KERNELS), Shell::new());
    shell.write("in.ll", &module);
    let library = harness::Library::open(&crate::c_api::library());
    let json = must(shell.run("spirvgen inspect in.ll --json").success());
    assert_eq!(must(serde_json::from_slice::<Value>(&json)), report(&module, &[]));
    assert!(json == must(library.inspect(module.as_bytes(), &[("json", "true")])));
    let text = must(shell.run("spirvgen inspect in.ll").success());
    assert!(text == must(library.inspect(module.as_bytes(), &[])));
    assert_says(
        str::from_utf8(&text).unwrap(),
        &["everything", "idle", "scratch", "i128", "424", "Float64", "SPIR-V 1."],
    );
}

fn names_are_kept() {
    // For PoCL, a function that names a local variable is inlined.
    let spirv = Spirv::of(harness::module(KERNELS), &[("driver", "intel-gpu")]);
    assert_eq!(spirv.strings(Op::EntryPoint), ["everything", "marks", "idle"]);
    let names = spirv.strings(Op::Name);
    for name in ["out", "table", "scratch", "byte", "wide", "array", "julia_mark", "where", "tile"] {
        assert!(names.contains(&name), "{name} is not among {names:?}");
    }
}

fn lines_are_emitted_on_request() {
    let module = kernel("%x = mul i64 %n, %n, !dbg !10\n store i64 %x, ptr addrspace(1) %p, !dbg !20", "");
    assert!(!Spirv::of(&module, &[]).has(Op::Line));

    let settings = [("line-info", "true")];
    let spirv = Spirv::of(&module, &settings);
    let line_of = |op| {
        let before = spirv.0.all_inst_iter().take_while(|it| it.class.opcode != op);
        let line = &before.filter(|it| it.class.opcode == Op::Line).last().expect("a line").operands;
        (spirv.definition(&line[0]).operands[0].unwrap_literal_string(), line[1].unwrap_literal_bit32())
    };
    assert_eq!([line_of(Op::IMul), line_of(Op::Store)], [("limiters.jl", 7), ("model.jl", 40)]);
    for name in ["julia-1.10/mapreduce_sum_i128", "julia-1.12/barrier_checked_scan"] {
        corpus::run(name, &settings);
    }
}

fn print_after_shows_valid_llvm() {
    let module = corpus::bitcode("julia-1.12/mapreduce_sum_i128");
    let after = |pass: &str| must(spirvgen::compile(&module, &harness::options(&[("print-after", pass)])));
    let unknown = spirvgen::Options::default().set("print-after", "?").unwrap_err().to_string();
    for pass in unknown.split_once("one of ").unwrap().1.split(", ") {
        let output = after(pass);
        assert_says(&output.message, &[pass, "define spir_kernel"]);
        llvm("llvm-as", &[], &output.message);
        assert!(output.data == must(harness::compile(&module, &[])));
    }
    assert!(after("import").message.contains("i128 %") && !after("integers").message.contains("i128 %"));
}
