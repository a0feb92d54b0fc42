//! What the output costs on the driver that `SPIRVGEN_PLATFORM` names.

pub mod build_time;
pub mod chart;
mod problem;
mod reductions;
pub mod run_time;

use std::fs;
use std::time::Duration;

use harness::corpus::Case;
use harness::device::Device;
use harness::{Platform, must};
use opencl3::kernel::Kernel;
use opencl3::program::Program;

use crate::Result;
use crate::back_end::{BackEnd, Guarded};

const GROUP: usize = 256;
const TRIAL_TIME_LIMIT: Duration = Duration::from_secs(60);

fn hardware(device: &Device) -> opencl3::device::Device {
    opencl3::device::Device::new(device.context.default_device())
}

fn describe(device: &Device) -> Result<String> {
    let hardware = hardware(device);
    let (name, units) = (hardware.name()?, hardware.max_compute_units()?);
    Ok(format!(
        "{} {}, {}, {units} compute units",
        Platform::current().driver(),
        hardware.driver_version()?,
        name.trim()
    ))
}

/// A Julia kernel with a small launch that Julia knows the result of.
struct Module {
    bitcode: Vec<u8>,
    case: Case,
}

impl Module {
    /// `None` for one that `make bench-modules` has not made.
    fn load(name: &str, checked: bool) -> Option<Self> {
        const CORPUS: &str = "tests/corpus/bench-group-256";
        let read = |module: String, folder: &str| {
            let case = fs::read(harness::path(format!("{folder}/mapreduce_{name}.json"))).ok()?;
            Some(Self { bitcode: fs::read(harness::path(module)).ok()?, case: must(serde_json::from_slice(&case)) })
        };
        let folder = match (checked, name) {
            (true, _) => "target/bench/modules/checked",
            (false, "field_dims") => "target/bench/modules/inbounds",
            (false, _) => CORPUS,
        };
        let module = read(format!("{folder}/mapreduce_{name}.bc"), folder)
            .or_else(|| read("target/bench/checked_sum.bc".into(), CORPUS).filter(|_| checked && name == "sum_f32"));
        if module.is_none() {
            eprintln!(
                "left out: {name}{}, which needs `make bench-modules`",
                if checked { " with checks" } else { "" }
            );
        }
        module
    }

    /// SPIR-V that got the small launch right in a child process.
    fn compile(&self, back_ends: &Guarded, back_end: BackEnd) -> std::result::Result<Vec<u8>, String> {
        let spirv = back_ends.compile(back_end, &self.bitcode)?;
        self.case.check(&harness::launch_within(&spirv, &[self.case.launch()], TRIAL_TIME_LIMIT)?[0])?;
        Ok(spirv)
    }

    /// The output of each back end that has a working one.
    fn outputs(&self, back_ends: &Guarded) -> Result<Vec<(BackEnd, Vec<u8>)>> {
        let results = std::thread::scope(|scope| {
            let trials = BackEnd::COMPILERS.map(|it| scope.spawn(move || (it, self.compile(back_ends, it))));
            trials.map(|trial| trial.join().expect("a trial that ends"))
        });
        let mut outputs = Vec::new();
        for (back_end, result) in results {
            match result {
                Ok(spirv) => outputs.push((back_end, spirv)),
                Err(why) => leave_out(&self.case.entry, back_end, &why)?,
            }
        }
        Ok(outputs)
    }

    fn kernel(&self, device: &Device, spirv: &[u8]) -> Result<Kernel> {
        // The kernel keeps its program alive.
        let program = Program::create_and_build_from_il(&device.context, spirv, "")?;
        Ok(Kernel::create(&program, &self.case.entry)?)
    }
}

/// A peer's failure is noted; ours ends the benchmark.
fn leave_out(kernel: &str, back_end: BackEnd, why: &str) -> Result<()> {
    let contender = back_end.name();
    if back_end == BackEnd::Spirvgen {
        return Err(format!("{kernel} by {contender}: {why}").into());
    }
    eprintln!("left out: {kernel} by {contender}: {}", why.lines().next().unwrap_or_default());
    Ok(())
}
