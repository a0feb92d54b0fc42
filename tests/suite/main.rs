//! The integration tests: one program, because each links LLVM, with a module for each topic.
//!
//! `cargo test --test suite -- corpus::julia-1.12/width` runs those whose name holds that text.

mod c_api;
mod corpus;
mod launcher;
mod ocloc;

fn main() -> std::process::ExitCode {
    harness::main(&[
        // One topic a line.
        c_api::tests,
        corpus::tests,
        launcher::tests,
        ocloc::tests,
    ])
}
