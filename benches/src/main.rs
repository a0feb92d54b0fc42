use benchmarks::settings::{Settings, USAGE};
use benchmarks::{Result, child, compiler, kernels};
use std::process::ExitCode;

fn run() -> Result<()> {
    let (names, settings) = Settings::from_arguments()?;
    for name in names {
        match name.as_str() {
            "compile" => compiler::corpus::run(&settings),
            "scaling" => compiler::scaling::run(&settings),
            "threads" => compiler::threads::run(&settings),
            "footprint" => compiler::footprint::run(&settings),
            "size" => compiler::code_size::run(&settings),
            "kernels" => kernels::run_time::run(&settings),
            "build" => kernels::build_time::run(&settings),
            "chart" => kernels::chart::draw(),
            _ => Err(format!("unknown benchmark `{name}`\n{USAGE}").into()),
        }?;
    }
    Ok(())
}

fn main() -> ExitCode {
    harness::serve_if_child();
    child::serve_if_child();
    run().inspect_err(|why| eprintln!("{why}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
