//! The integration tests: one program, because each links LLVM, with a module for each topic.
//!
//! `cargo test --test suite -- corpus::julia-1.12/width` runs those whose name holds that text.

mod launcher;

fn main() -> std::process::ExitCode {
    harness::main(&[
        // One topic a line.
        launcher::tests,
    ])
}
