//! The command-line tool.

mod arguments;
mod output;
mod worker;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::process::ExitCode;

use arguments::{Job, Request};
use output::{is_stream, report};

/// The library's limit. It is applied while reading, so that an endless stream is refused too.
const MAX_INPUT_MB: u64 = 64;

fn main() -> ExitCode {
    let result = match arguments::parse() {
        Ok(Request::Print(text)) => write(Path::new("-"), text.as_bytes()),
        Ok(Request::Run(job)) => run(&job),
        Ok(Request::Work(job)) => return worker::serve(job.action, &job.options),
        Err(error) => {
            report(&format!("spirvgen: {error}\nTry `spirvgen --help`."));
            return ExitCode::from(2);
        }
    };
    result.map_or_else(
        |message| {
            report(&format!("spirvgen: {message}"));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(job: &Job) -> Result<(), String> {
    let name = name(&job.input, "standard input");
    let module = read(&job.input).map_err(|error| format!("cannot read {name}: {error}"))?;
    let (data, message) = worker::run(&module).map_err(|why| format!("{name}: {why}"))?;
    report(&message);
    write(&job.output, &data)
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = if is_stream(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let (limit, mut module) = (MAX_INPUT_MB << 20, Vec::new());
    if source.take(limit + 1).read_to_end(&mut module)? as u64 > limit {
        return Err(io::Error::other(format!("it is larger than the limit of {MAX_INPUT_MB} MB")));
    }
    Ok(module)
}

fn write(path: &Path, data: &[u8]) -> Result<(), String> {
    output::write(path, data).map_err(|error| format!("cannot write {}: {error}", name(path, "standard output")))
}

fn name(path: &Path, stream: &str) -> String {
    if is_stream(path) { stream.to_owned() } else { path.display().to_string() }
}
