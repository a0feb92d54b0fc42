//! `make demo`: three modules from GPUCompiler go through the shared library and run on PoCL.

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use harness::Library;
use harness::corpus::{self, Case, Comparison};
use serde_json::Value;

const CASES: [(&str, &str); 3] = [
    (
        "julia-1.10-flat-globals/space_constant_by_reference",
        "A constant passed by reference. Stock back ends: \"Global variable cannot have Function storage class\".",
    ),
    ("julia-1.10/width_switch_i7", "A branch that LLVM narrows to 7 bits. Stock back ends: \"InvalidBitWidth: 7\"."),
    ("julia-1.12/mapreduce_sum_i128", "A work-group's sum of Int128, a type that SPIR-V does not have."),
];

const ROWS_SHOWN: usize = 4;

fn main() -> ExitCode {
    harness::serve_if_child();
    let Some(file) = std::env::args_os().nth(1) else {
        eprintln!("usage: demo LIBRARY");
        return ExitCode::from(2);
    };
    let library = Library::open(Path::new(&file));
    let mut failed = 0;
    for (name, story) in CASES {
        println!("\n{name}\n  {story}");
        if let Err(why) = show(&library, name) {
            println!("  FAILED: {why}");
            failed += 1;
        }
    }
    println!("\n{} passed, {failed} failed", CASES.len() - failed);
    ExitCode::from(u8::from(failed > 0))
}

fn show(library: &Library, name: &str) -> Result<(), Box<dyn Error>> {
    let (module, case) = (corpus::bitcode(name), Case::load(name));
    show_changes(&serde_json::from_slice(&library.inspect(&module, &[("json", "true")])?)?);

    let start = Instant::now();
    let spirv = library.compile(&module, &[])?;
    println!("  Compiled {} bytes of bitcode to {} of SPIR-V in {:.2?}.", module.len(), spirv.len(), start.elapsed());

    harness::validate(&spirv)?;
    let outcome = &harness::launch(&spirv, &[case.launch()])?[0];
    show_results(&case.compare(outcome));
    Ok(case.check(outcome)?)
}

fn show_changes(report: &Value) {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    println!("  Legalized:");
    for pass in report["passes"].as_array().into_iter().flatten() {
        for change in pass["changes"].as_array().into_iter().flatten() {
            println!("    {:<11}{:>4}  {}", text(&pass["name"]), change["count"].to_string(), text(&change["what"]));
        }
    }
}

fn show_results(comparisons: &[Comparison]) {
    let width = comparisons.iter().map(|it| it.got.len()).max().unwrap_or(0).max("PoCL".len());
    println!("  Results:\n    element  {:<width$}  Julia", "PoCL");
    for Comparison { element, got, want, same, .. } in comparisons.iter().take(ROWS_SHOWN) {
        println!("    {element:>7}  {got:<width$}  {want}{}", if *same { "" } else { "  differs" });
    }
    println!("  {} of {} values agree.", comparisons.iter().filter(|it| it.same).count(), comparisons.len());
}
