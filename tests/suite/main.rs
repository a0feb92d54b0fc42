//! The integration tests: one program, because each links LLVM, with a module for each topic.
//!
//! `cargo test --test suite -- corpus::julia-1.12/width` runs those whose name holds that text.

mod bad_input;
mod c_api;
mod cli;
mod corpus;
mod drivers;
mod inspect;
mod launcher;
mod limits;
mod ocloc;
mod refusals;
mod state;
mod support;
mod targets;
mod operations;

fn main() -> std::process::ExitCode {
    harness::main(&[
        // One topic a line.
        bad_input::tests,
        c_api::tests,
        cli::tests,
        corpus::tests,
        drivers::tests,
        inspect::tests,
        launcher::tests,
        limits::tests,
        ocloc::tests,
        refusals::tests,
        state::tests,
        targets::tests,
        operations::tests,
    ])
}
