//! Compiles a module, validates the SPIR-V and runs it on an OpenCL driver, in a child process.
//!
//! ```ignore
//! use harness::{Arg, Launch, Trial};
//!
//! pub fn tests() -> Vec<Trial> {
//!     harness::tests![doubles] // or `harness::test(name, closure)` for generated cases
//! }
//!
//! fn doubles() {
//!     let module = harness::module("define spir_kernel void @double(ptr addrspace(1) %x, i32 %by) { ... }");
//!     let launch = Launch::new("double", [4], [2], [Arg::buffer(&[1, 2, 3, 4]), Arg::value(2)]);
//!     let outcomes = harness::run(&module, &[("optimize", "false")], &[launch]);
//!     assert_eq!(outcomes[0].buffer::<i32>(0), [2, 4, 6, 8]);
//! }
//! ```
//!
//! [`run`] is [`compile`] (which also validates) and [`launch`]. A driver's build costs far more than
//! a launch, so give one module many kernels and one call many launches. The child is the running program
//! itself: start `main` with [`serve_if_child`], or hand the tests to [`main`].
//!
//! | variable | meaning |
//! |---|---|
//! | `SPIRVGEN_PLATFORM` | `pocl` (the default), `intel`, `pocl-cuda` or `rusticl` |
//! | `SPIRVGEN_PLATFORM_PREFIX` | where that platform is installed; by default `main`, `intel` or `cuda` under `.env/`, and `/` for Rusticl |
//! | `SPIRVGEN_ROOT` | the checkout, for a program that was built somewhere else |
//! | `POCL_CACHE_DIR` | PoCL's kernel cache; by default `target/pocl-cache` |

pub mod corpus;
pub mod device;
mod launch;
mod library;
mod process;
mod worker;

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

pub use launch::{Arg, ArgInfo, Launch, Outcome, Platform};
pub use library::Library;
pub use libtest_mimic::Trial;
pub use process::{Finished, TIME_LIMIT, finish, finish_within};
pub use worker::{dismiss_worker, launch, launch_within, serve_if_child};

/// Options by the names of `spirvgen::Options::set`.
pub type Settings<'a> = &'a [(&'a str, &'a str)];

/// The triple and data layout of a current GPUCompiler.
pub const HEADER: &str = "\
target datalayout = \"e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1\"
target triple = \"spirv64-unknown-unknown\"
";

/// LLVM text with [`HEADER`] before it.
pub fn module(body: &str) -> String {
    format!("{HEADER}{body}")
}

/// A path in the checkout.
pub fn path(relative: impl AsRef<Path>) -> PathBuf {
    let built_in = || Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("a checkout").to_owned();
    env::var_os("SPIRVGEN_ROOT").map_or_else(built_in, PathBuf::from).join(relative)
}

/// A program from one of the prefixes under `.env/`, such as `tool("llvm", "lli")`.
pub fn tool(prefix: &str, name: &str) -> Command {
    let program = path(format!(".env/{prefix}/bin/{name}"));
    assert!(program.exists(), "{} is missing; `make test` installs it", program.display());
    Command::new(program)
}

/// The defaults with `settings` applied. The driver is named only on a platform that needs it.
pub fn options(settings: Settings) -> spirvgen::Options {
    let driver = Platform::current().needs_its_name().then(|| ("driver", Platform::current().driver()));
    let mut options = spirvgen::Options::default();
    for (name, value) in driver.iter().chain(settings) {
        options.set(name, value).unwrap_or_else(|error| panic!("{error}"));
    }
    options
}

/// The two ways that users compile, each with a word for the names of tests: with default options, and with the
/// platform's driver named, as the Julia package does.
pub fn usual_settings() -> [(&'static str, Vec<(&'static str, &'static str)>); 2] {
    [("default", Vec::new()), ("named", vec![("driver", Platform::current().driver())])]
}

/// Valid SPIR-V, or the message of the compiler or a validator.
pub fn compile(module: impl AsRef<[u8]>, settings: Settings) -> Result<Vec<u8>, String> {
    let spirv = spirvgen::compile(module.as_ref(), &options(settings)).map_err(|error| error.to_string())?.data;
    validate(&spirv)?;
    Ok(spirv)
}

/// Runs the `spirv-val` that PoCL pins and a current one, for the version in the module's header.
pub fn validate(spirv: &[u8]) -> Result<(), String> {
    let minor = spirv.get(5).ok_or("too short for SPIR-V")?;
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    fs::write(&file, spirv).expect("a writable temporary file");
    for prefix in ["main", "peers"] {
        let mut validator = tool(prefix, "spirv-val");
        finish(validator.args(["--target-env", &format!("spv1.{minor}")]).arg(file.path()))
            .success()
            .map_err(|why| format!("spirv-val of .env/{prefix}: {why}"))?;
    }
    Ok(())
}

/// Compiles, validates and launches. Any failure is a panic.
#[track_caller]
pub fn run(module: impl AsRef<[u8]>, settings: Settings, launches: &[Launch]) -> Vec<Outcome> {
    must(compile(module, settings).and_then(|spirv| launch(&spirv, launches)))
}

/// Like `unwrap`, but a message of several lines stays readable.
#[track_caller]
pub fn must<T>(result: Result<T, impl std::fmt::Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// A named test that fails by panicking.
pub fn test(name: impl Into<String>, body: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        if let Err(failure) = panic::catch_unwind(AssertUnwindSafe(body)) {
            // A kernel with a wrong result may have broken the worker's memory too.
            dismiss_worker();
            panic::resume_unwind(failure);
        }
        Ok(())
    })
}

/// One test for each function, named `module::function`.
#[macro_export]
macro_rules! tests {
    ($($function:ident),* $(,)?) => {{
        let topic = module_path!().split_once("::").map_or(module_path!(), |(_, topic)| topic);
        vec![$($crate::test(format!("{topic}::{}", stringify!($function)), $function)),*]
    }};
}

/// The `main` of a test program with `harness = false`. Each topic lists its tests. Commas part several filters.
pub fn main(topics: &[fn() -> Vec<Trial>]) -> ExitCode {
    serve_if_child();
    let mut tests: Vec<_> = topics.iter().flat_map(|topic| topic()).collect();
    let mut arguments = libtest_mimic::Arguments::from_args();
    if let Some(filters) = arguments.filter.take_if(|filter| filter.contains(',')) {
        tests.retain(|test| filters.split(',').any(|filter| test.name().contains(filter)));
    }
    libtest_mimic::run(&arguments, tests).exit_code()
}
