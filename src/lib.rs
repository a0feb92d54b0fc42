//! A SPIR-V back end for Julia's GPU compiler: LLVM bitcode in, SPIR-V for OpenCL and Level Zero out.

mod analysis;
mod cpu;
mod describe;
mod error;
mod ffi;
mod ir;
mod legalize;
mod llvm;
mod optimize;
mod options;
mod pipeline;
mod report;
mod spirv;
mod target;
mod transform;

pub use error::Error;
pub use options::Options;
use report::Report;

/// This library's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a successful call produced.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// SPIR-V from [`compile`]; UTF-8 text from [`legalize`] and [`inspect`].
    pub data: Vec<u8>,
    /// The IR that `print-after` asked for.
    pub message: String,
}

/// Compiles LLVM bitcode or text to SPIR-V.
///
/// # Errors
/// The input is not a module for a SPIR target, or holds something that the target cannot run.
pub fn compile(module: &[u8], options: &Options) -> Result<Output, Error> {
    error::catch_panics(|| run(module, options, Product::Spirv))
}

/// Runs every pass and prints the result as LLVM text.
///
/// # Errors
/// As for [`compile`].
pub fn legalize(module: &[u8], options: &Options) -> Result<Output, Error> {
    error::catch_panics(|| run(module, options, Product::Text))
}

/// Describes each kernel, what the module needs from a device, and what each pass changed.
///
/// # Errors
/// As for [`compile`].
pub fn inspect(module: &[u8], options: &Options) -> Result<Output, Error> {
    error::catch_panics(|| run(module, options, Product::Description))
}

#[derive(Clone, Copy, PartialEq)]
enum Product {
    Spirv,
    Text,
    Description,
}

fn run(input: &[u8], options: &Options, product: Product) -> Result<Output, Error> {
    let (context, target, mut report) = (llvm::Context::create(), &options.settings.target, Report::default());
    let source = llvm::Source::read(&context, input).map_err(Error::refused)?;
    if let Some(callback) = options.after_reading {
        callback(input);
    }
    let (mut module, lines) = source.import(target, product == Product::Description, &mut report);
    let mut message = String::new();
    for pass @ &pipeline::Pass { name, .. } in pipeline::PASSES {
        pass.run(&mut module, &options.settings, &mut report);
        // `printf` can still add its errors to the importer's. The later passes need a whole module.
        if name != "import" && !report.errors.is_empty() {
            return Err(Error::refused(report.describe_errors(|loc| lines.trace(loc))));
        }
        if options.print_after.contains(&name) && report.errors.is_empty() {
            message += &format!("; after {name}\n{}", ir::print::module(&module));
        }
    }
    module.tidy();
    ir::verify::verify(&module).map_err(|what| Error::internal(&what))?;
    let line = |loc| lines.line(loc);
    let emit = || spirv::emit(&module, target, options.line_info.then_some(&line));
    let data = match product {
        Product::Spirv => emit().bytes,
        Product::Text => ir::print::module(&module).into_bytes(),
        Product::Description => {
            let facts = describe::json(&module, &emit(), target, &report, |loc| lines.trace(loc));
            if options.json { format!("{facts:#}\n") } else { describe::text(&facts) }.into_bytes()
        }
    };
    Ok(Output { data, message })
}
