//! Compiles in a child process. On corrupt bitcode LLVM's reader can crash, exit, loop or allocate without bound.

use std::env;
use std::io::{self, Read, Write};
use std::process::{Command, ExitCode, Stdio};

use spirvgen::{Options, Output};

use crate::output::report;

pub type Action = fn(&[u8], &Options) -> Result<Output, spirvgen::Error>;

/// The long option that marks the child. It is no part of the interface.
pub const FLAG: &str = "internal-worker";

/// The child's status for a refused module. LLVM exits with 1.
const REFUSED: u8 = 10;

struct Limits {
    seconds: u64,
    megabytes: u64,
}

impl Limits {
    fn for_input(module: &[u8]) -> Self {
        let size = module.len() as u64 >> 20;
        Self { seconds: 30 + 10 * size, megabytes: 4096 + 256 * size }
    }

    /// What holds until LLVM has read the input.
    fn for_reading(module: &[u8]) -> Self {
        Self { seconds: 1 + (module.len() as u64 >> 18), ..Self::for_input(module) }
    }

    /// Processor time, unlike the clock, does not depend on how busy the machine is.
    fn apply(&self) {
        #[cfg(unix)]
        {
            use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
            const RESOURCES: [Resource; 3] = [Resource::Cpu, Resource::As, Resource::Core];
            static INHERITED: std::sync::LazyLock<[Rlimit; 3]> = std::sync::LazyLock::new(|| RESOURCES.map(getrlimit));
            for (index, most) in [self.seconds, self.megabytes << 20, 0].into_iter().enumerate() {
                let current = Some(INHERITED[index].current.map_or(most, |current| current.min(most)));
                // A system that refuses a limit can still compile.
                let _ = setrlimit(RESOURCES[index], Rlimit { current, ..INHERITED[index] });
            }
        }
    }
}

/// Has a child do this process's job on `module`. Gives the output and its message, or the errors.
pub fn run(module: &[u8]) -> Result<(Vec<u8>, String), String> {
    let finished = (|| {
        let mut command = Command::new(env::current_exe()?);
        command.arg(format!("--{FLAG}")).args(env::args_os().skip(1));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // The child reads everything before it writes. If it dies first, its status says more than a broken pipe.
        let _ = child.stdin.take().map(|mut input| input.write_all(module));
        child.wait_with_output()
    })()
    .map_err(|error| format!("cannot start the compiler's process: {error}"))?;

    let message = String::from_utf8_lossy(&finished.stderr).into_owned();
    match finished.status.code() {
        Some(0) => Ok((finished.stdout, message)),
        Some(code) if code == i32::from(REFUSED) => Err(message),
        _ => {
            let Limits { seconds, megabytes } = Limits::for_input(module);
            let reading = Limits::for_reading(module).seconds;
            Err(format!(
                "the input is probably corrupt: the compiler's process crashed or passed its limit of {reading} s \
                 to read, {seconds} s in all, or {megabytes} MB ({})\n{message}\
                 If LLVM's own tools can read the input, this is a bug in spirvgen. Please report it with the module.",
                finished.status
            ))
        }
    }
}

/// The child's side: the module comes on standard input, and the output goes to standard output.
pub fn serve(action: Action, options: &Options) -> ExitCode {
    let compile = || -> Result<(), Box<dyn std::error::Error>> {
        let mut module = Vec::new();
        io::stdin().read_to_end(&mut module)?;
        Limits::for_reading(&module).apply();
        let output = action(&module, options.clone().after_reading(|module| Limits::for_input(module).apply()))?;
        report(&output.message);
        io::stdout().write_all(&output.data)?;
        Ok(io::stdout().flush()?)
    };
    compile().map_or_else(
        |error| {
            report(&error.to_string());
            ExitCode::from(REFUSED)
        },
        |()| ExitCode::SUCCESS,
    )
}
