//! Kernel time: each back end's output, with and without bounds checks, beside OpenCL C and a plain copy.

use harness::device::{Device, Memory};
use harness::{Platform, must};
use opencl3::kernel::Kernel;
use opencl3::program::Program;

use super::problem::{Uploaded, set_arguments, words};
use super::reductions::{REDUCTIONS, Reduction};
use super::{GROUP, Module, chart};
use crate::back_end::{BackEnd, Guarded};
use crate::measure::{Series, best_of, cpu_seconds, race};
use crate::settings::Settings;
use crate::{Result, table};

const GROUPS_PER_UNIT: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Contender {
    Julia { back_end: BackEnd, checked: bool },
    OpenClC,
    Copy,
}

/// One kernel at one size.
struct Timed<'a> {
    reduction: &'a Reduction,
    size: u32,
    times: Vec<(Contender, Series)>,
}

impl Timed<'_> {
    fn of(&self, contender: Contender) -> Option<&Series> {
        self.times.iter().find(|(it, _)| *it == contender).map(|(_, series)| series)
    }

    fn ours(&self, checked: bool) -> Option<&Series> {
        self.of(Contender::Julia { back_end: BackEnd::Spirvgen, checked })
    }

    fn peers(&self, checked: bool) -> [Option<&Series>; 2] {
        [BackEnd::Translator, BackEnd::Llvm].map(|back_end| self.of(Contender::Julia { back_end, checked }))
    }

    fn against_faster_peer(&self, checked: bool) -> Option<Series> {
        let faster = self.peers(checked).into_iter().flatten().min_by(|a, b| a.median().total_cmp(&b.median()));
        Some(self.ours(checked)?.over(faster?))
    }

    fn cost_of_checks(&self) -> Option<Series> {
        Some(self.ours(true)?.over(self.ours(false)?))
    }
}

/// Copies half of the input, so it moves as many bytes as a reduction reads.
fn bind_copy<'a>(data: &Uploaded<'a>, kernel: &Kernel) -> Result<(Memory<'a>, usize)> {
    const ITEM_BYTES: usize = 16;
    let items = (data.problem.input.len() / 2 / ITEM_BYTES).next_multiple_of(32);
    let half = &data.problem.input[..items * ITEM_BYTES];
    let output = data.device.allocate(&vec![0; half.len()], true)?;
    let addresses = [output.address()?, data.input.address()?];
    set_arguments(kernel, &addresses.map(|address| words(&[address])))?;
    data.device.expose(kernel, &addresses)?;
    let items = if items < GROUP { items } else { items / GROUP * GROUP };
    data.device.time(kernel, &[items], &[items.min(GROUP)])?;
    if data.device.read(&output)?[..items * ITEM_BYTES] != half[..items * ITEM_BYTES] {
        return Err("the copy differs".into());
    }
    Ok((output, items))
}

/// Checks every contender's result, and then times those that are right.
fn time(
    settings: &Settings,
    data: &Uploaded,
    module: &Module,
    kernels: &[(Contender, Kernel)],
) -> Result<Vec<(Contender, Series)>> {
    let (mut right, mut copy_items) = (Vec::new(), 0);
    for (contender, kernel) in kernels {
        let output;
        if *contender == Contender::Copy {
            (output, copy_items) = bind_copy(data, kernel)?;
        } else {
            output = data.bind(kernel, &module.case)?;
            data.launch(kernel)?;
            if let Err(why) = data.check(&output, &module.case) {
                let Contender::Julia { back_end, .. } = *contender else {
                    return Err(format!("OpenCL C: {why}").into());
                };
                super::leave_out(&module.case.entry, back_end, &why.to_string())?;
                continue;
            }
        }
        right.push((*contender, kernel, output));
    }
    let times = race(settings.rounds, &right, |(contender, kernel, _)| {
        let launch = || match contender {
            Contender::Copy => must(data.device.time(kernel, &[copy_items], &[copy_items.min(GROUP)])).as_secs_f64(),
            _ => must(data.launch(kernel)),
        };
        let once = || if settings.cpu_clock { cpu_seconds(launch) } else { launch() };
        // A short kernel is at the mercy of the scheduler and of what ran before it.
        let first = once();
        if first < 5e-3 { best_of(4, once) } else { first }
    });
    Ok(right.iter().map(|(contender, ..)| *contender).zip(times).collect())
}

fn build(device: &Device, back_ends: &Guarded, in_c: &Program, name: &str) -> Result<Vec<(Contender, Kernel)>> {
    let mut kernels =
        vec![(Contender::OpenClC, Kernel::create(in_c, name)?), (Contender::Copy, Kernel::create(in_c, "copy")?)];
    for checked in [false, true] {
        let Some(module) = Module::load(name, checked) else { continue };
        for (back_end, spirv) in module.outputs(back_ends)? {
            kernels.push((Contender::Julia { back_end, checked }, module.kernel(device, &spirv)?));
        }
    }
    Ok(kernels)
}

fn report(all: &[&Timed]) {
    type Ratio = fn(&Timed) -> Option<Series>;
    let ratios: [Ratio; 3] =
        [|it| it.against_faster_peer(false), |it| it.against_faster_peer(true), |it| it.cost_of_checks()];
    for timed in all {
        let [translator, llvm] = timed.peers(false);
        let times = [timed.ours(false), translator, llvm, timed.of(Contender::OpenClC), timed.of(Contender::Copy)];
        let times = times.map(|time| table::or_dash(time.map(table::milliseconds)));
        let ratios = ratios.map(|ratio| table::or_dash(ratio(timed)));
        table::row([timed.reduction.name.into()].into_iter().chain(times).chain(ratios));
    }
    let means = ratios.map(|ratio| {
        let each: Vec<_> = all.iter().filter(|it| it.reduction.is_grid_stride()).filter_map(|it| ratio(it)).collect();
        table::or_dash(Series::geometric_mean(&each))
    });
    table::row(["grid-stride, geometric mean", "", "", "", "", ""].map(String::from).into_iter().chain(means));
}

pub fn run(settings: &Settings) -> Result<()> {
    let platform = Platform::current();
    let back_ends = Guarded::load(settings, platform.driver());
    let device = Device::open(platform)?;
    let most_groups = GROUPS_PER_UNIT * super::hardware(&device).max_compute_units()? as usize;
    let in_c = Program::create_and_build_from_source(&device.context, include_str!("kernels.cl"), "")?;
    let usual: &[u32] = if platform == Platform::PoclCuda { &[10, 20, 24, 28] } else { &[10, 20, 24] };
    let sizes = settings.sizes.as_deref().unwrap_or(usual);

    let mut all = Vec::new();
    let chosen = settings.select(&REDUCTIONS, |it| it.name.into())?;
    // After a failure, what was measured before it is still reported.
    let outcome: Result<()> = chosen.chunk_by(|a, b| a.module == b.module).try_for_each(|sharing| {
        let kernels = build(&device, &back_ends, &in_c, sharing[0].module)?;
        let Some(module) = Module::load(sharing[0].module, false) else { return Ok(()) };
        for reduction in sharing {
            for &size in sizes {
                let data = Uploaded::new(&device, (reduction.problem)(1 << size, most_groups))?;
                all.push(Timed { reduction, size, times: time(settings, &data, &module, &kernels)? });
            }
        }
        Ok(())
    });

    let description = super::describe(&device)?;
    let clock = if settings.cpu_clock { "CPU time" } else { "Kernel time" };
    let times = ["kernel", "spirvgen", "translator", "LLVM back end", "OpenCL C", "copy"];
    let columns = [&times[..], &["ratio", "ratio with checks", "cost of checks"]].concat();
    for &size in sizes {
        table::start(format!("{clock} in ms, 2^{size} elements: {description}"), &columns);
        report(&all.iter().filter(|timed| timed.size == size).collect::<Vec<_>>());
    }
    outcome?;
    let size = sizes.iter().copied().max().ok_or("no size")?;
    let bar = |timed: &Timed| Some((timed.reduction.name.into(), timed.against_faster_peer(false)?.estimate()));
    chart::Panel { size, ratios: all.iter().filter(|timed| timed.size == size).filter_map(bar).collect() }
        .save(platform)
}
