//! From the command line to a job.

use std::error::Error;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use lexopt::prelude::*;
use spirvgen::Options;

use crate::output::is_stream;
use crate::worker::{self, Action};

const HELP: &str = "\
A SPIR-V back end for Julia's GPU compiler.

Usage:
  spirvgen compile IN -o OUT [OPTION]...     write SPIR-V
  spirvgen legalize IN [-o OUT] [OPTION]...  write the legalized module as LLVM text
  spirvgen inspect IN [--json] [OPTION]...   describe the kernels, their needs and what each pass changed

IN is LLVM bitcode or text. `-` is standard input or output.

Options:
  -o, --output OUT         where to write; a failed run leaves it as it was
      --spirv-version X.Y  1.0 to 1.6 [default: 1.4]
      --extension NAME     allow a SPIR-V extension (SPV_...); may be repeated
      --feature [no-]NAME  the device has or lacks a feature, such as fp16 or fp64; may be repeated
      --driver NAME        generic, pocl, pocl-cuda, intel-cpu, intel-gpu or rusticl [default: generic]
      --no-optimize        legalize only
      --error-exits FORM   auto, or general to force the general form before barriers [default: auto]
      --line-info          emit OpLine
      --print-after PASS   print the IR after a pass to standard error; may be repeated
      --json               make inspect answer in JSON
  -h, --help               print this text
  -V, --version            print the version

Exit status: 0 done, 1 input refused or a file not read or written, 2 usage.
";

pub struct Job {
    pub action: Action,
    pub options: Options,
    pub input: PathBuf,
    pub output: PathBuf,
}

pub enum Request {
    Print(String),
    Run(Job),
    /// This process is the child that [`worker::run`] started.
    Work(Job),
}

pub fn parse() -> Result<Request, Box<dyn Error>> {
    let mut parser = lexopt::Parser::from_env();
    let (mut command, mut input, mut output) = (None, None, None);
    let (mut options, mut json, mut is_worker) = (Options::default(), false, false);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('h') | Long("help") => return Ok(Request::Print(HELP.to_owned())),
            Short('V') | Long("version") => return Ok(Request::Print(version())),
            Short('o') | Long("output") if output.is_some() => return Err("more than one output is named".into()),
            Short('o') | Long("output") => output = Some(PathBuf::from(parser.value()?)),
            Long(name @ ("spirv-version" | "extension" | "feature" | "driver" | "error-exits" | "print-after")) => {
                let name = name.to_owned();
                options.set(&name, &parser.value()?.string()?)?;
            }
            Long("no-optimize") => _ = options.set("optimize", "false")?,
            Long("line-info") => _ = options.set("line-info", "true")?,
            Long("json") => json = true,
            Long(worker::FLAG) => is_worker = true,
            Value(word) if command.is_none() => command = Some(word.string()?),
            Value(path) if input.is_none() => input = Some(PathBuf::from(path)),
            _ => return Err(argument.unexpected().into()),
        }
    }

    let command = command.ok_or("no command is given; expected compile, legalize or inspect")?;
    let action: Action = match command.as_str() {
        "compile" => spirvgen::compile,
        "legalize" => spirvgen::legalize,
        "inspect" => spirvgen::inspect,
        "help" => return Ok(Request::Print(HELP.to_owned())),
        _ => return Err(format!("unknown command `{command}`; expected compile, legalize or inspect").into()),
    };
    if json && command != "inspect" {
        return Err("only inspect takes --json".into());
    }
    options.set("json", &json.to_string())?;
    let input = input.ok_or("no input is named; give a file, or - for standard input")?;
    if command == "compile" {
        let output = output.as_ref().ok_or("no output is named; give -o FILE, or -o - for standard output")?;
        if is_stream(output) && io::stdout().is_terminal() {
            return Err("SPIR-V is binary and standard output is a terminal; give -o FILE or a pipe".into());
        }
    }
    let output = output.unwrap_or_else(|| "-".into());
    if regular_file(&input).is_some_and(|input| Some(input) == regular_file(&output)) {
        return Err(format!("the output would replace the input, {}", input.display()).into());
    }
    let job = Job { action, options, input, output };
    Ok(if is_worker { Request::Work(job) } else { Request::Run(job) })
}

fn version() -> String {
    let (build, llvm) = (env!("SPIRVGEN_BUILD_ID"), env!("SPIRVGEN_LLVM_VERSION"));
    format!("spirvgen {} (build {build}, LLVM {llvm})\n", spirvgen::VERSION)
}

fn regular_file(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| !is_stream(path) && real.is_file())
}
