//! A SPIR-V back end for Julia's GPU compiler: LLVM bitcode in, SPIR-V for OpenCL and Level Zero out.

mod error;
mod ffi;
mod options;
mod target;

pub use error::Error;
pub use options::Options;

/// This library's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a successful call produced.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// SPIR-V from [`compile`]; UTF-8 text from [`legalize`] and [`inspect`].
    pub data: Vec<u8>,
    /// Warnings, and the IR that `print-after` asked for. Usually empty.
    pub message: String,
}

/// Compiles LLVM bitcode or text to SPIR-V.
pub fn compile(_module: &[u8], _options: &Options) -> Result<Output, Error> {
    Err(Error::usage("the pipeline is not there yet".into()))
}

/// Runs every pass and prints the result as LLVM text.
pub fn legalize(module: &[u8], options: &Options) -> Result<Output, Error> {
    compile(module, options)
}

/// Describes each kernel, what the module needs from a device, and what each pass changed.
pub fn inspect(module: &[u8], options: &Options) -> Result<Output, Error> {
    compile(module, options)
}
