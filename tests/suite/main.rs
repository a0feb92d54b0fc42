//! The integration tests: one program, because each links LLVM, with a module for each topic.
//!
//! `cargo test --test suite -- corpus::julia-1.12/width` runs those whose name holds that text.

mod bad_input;
mod c_api;
mod cli;
mod corpus;
mod cpu;
mod cuda;
mod drivers;
mod extremes;
mod faults;
mod fields;
mod indices;
mod inspect;
mod kernels;
mod launcher;
mod libspirv;
mod limits;
mod loops;
mod number;
mod ocloc;
mod operations;
mod passes;
mod random;
mod refusals;
mod reproducers;
mod state;
mod support;
mod targets;
mod trees;

fn main() -> std::process::ExitCode {
    harness::main(&[
        // One topic a line.
        bad_input::tests,
        c_api::tests,
        cli::tests,
        corpus::tests,
        cpu::tests,
        cuda::tests,
        drivers::tests,
        extremes::tests,
        fields::tests,
        faults::tests,
        indices::tests,
        inspect::tests,
        kernels::tests,
        launcher::tests,
        libspirv::tests,
        limits::tests,
        loops::tests,
        ocloc::tests,
        operations::tests,
        passes::tests,
        random::tests,
        refusals::tests,
        reproducers::tests,
        state::tests,
        targets::tests,
        trees::tests,
    ])
}

/// Whether a random test shrinks its failure, which takes a while. `SPIRVGEN_SHRINK=no` turns that off.
fn shrinks() -> bool {
    std::env::var_os("SPIRVGEN_SHRINK").is_none_or(|answer| answer != "no")
}

/// The seeds of a random test: `SPIRVGEN_SEEDS=FIRST..END`, or else `default`.
fn seeds(default: std::ops::Range<u64>) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("SPIRVGEN_SEEDS") else { return default };
    let ends = range.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    ends.filter(|seeds| !seeds.is_empty()).expect("SPIRVGEN_SEEDS=FIRST..END with FIRST below END")
}
