//! What the driver takes to build each back end's output. Its cache must be off, as `make bench-build` has it.

use std::time::Instant;

use harness::device::Device;
use harness::{Platform, must};

use super::Module;
use super::problem::Uploaded;
use super::reductions::REDUCTIONS;
use crate::back_end::{BackEnd, Guarded};
use crate::measure::{Series, interleave};
use crate::settings::Settings;
use crate::{Result, table};

/// Seconds until `clBuildProgram` returns, and until the first launch ends: PoCL leaves most of the work to that.
fn build_and_launch(data: &Uploaded, module: &Module, spirv: &[u8]) -> Result<[f64; 2]> {
    let start = Instant::now();
    let kernel = module.kernel(data.device, spirv)?;
    let built = start.elapsed();
    let output = data.bind(&kernel, &module.case)?;
    data.launch(&kernel)?;
    let launched = start.elapsed();
    data.check(&output, &module.case)?;
    Ok([built, launched].map(|time| time.as_secs_f64()))
}

pub fn run(settings: &Settings) -> Result<()> {
    let back_ends = Guarded::load(settings, Platform::current().driver());
    let device = Device::open(Platform::current())?;
    let mut chosen = settings.select(&REDUCTIONS, |it| it.name.into())?;
    chosen.dedup_by_key(|it| it.module);

    // For each peer and each of the two times: ours and the peer's, kernel by kernel.
    let mut pairs: [[(Vec<Series>, Vec<Series>); 2]; 2] = Default::default();
    for reduction in chosen {
        let Some(module) = Module::load(reduction.module, false) else { continue };
        let data = Uploaded::new(&device, (reduction.problem)(1 << 10, 1))?;
        let outputs = module.outputs(&back_ends)?;
        let times = interleave(settings.rounds, &outputs, |(_, spirv)| must(build_and_launch(&data, &module, spirv)));
        for ((peer, _), theirs) in outputs.iter().zip(&times).skip(1) {
            for (stage, pair) in pairs[usize::from(*peer == BackEnd::Llvm)].iter_mut().enumerate() {
                let series = |rounds: &[[f64; 2]]| Series(rounds.iter().map(|round| round[stage]).collect());
                pair.extend([(series(&times[0]), series(theirs))]);
            }
        }
    }

    let columns = ["until", "against", "kernels", "spirvgen, ms", "other, ms", "ratio"];
    table::start(format!("The driver's time, geometric means: {}", super::describe(&device)?), &columns);
    for (peer, stages) in [BackEnd::Translator, BackEnd::Llvm].iter().zip(&pairs) {
        for (stage, (ours, theirs)) in ["built", "first launch done"].iter().zip(stages) {
            table::means(stage, peer.name(), ours, theirs);
        }
    }
    Ok(())
}
