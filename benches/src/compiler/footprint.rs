//! The library's size, and what a new process pays to load a back end and compile one module.

use std::fs;

use crate::back_end::{BackEnd, BackEnds};
use crate::child::{self, Report};
use crate::measure::{Series, interleave};
use crate::settings::Settings;
use crate::{Result, table};

pub fn run(settings: &Settings) -> Result<()> {
    let back_ends = BackEnds::load(settings);
    let names = super::module_names(settings)?;
    let (name, module) = names
        .iter()
        .map(|name| (name, back_ends.peers.strip(&harness::corpus::bitcode(name))))
        .filter(|(_, module)| BackEnd::COMPILERS.iter().all(|&it| back_ends.guarded.compile(it, module).is_ok()))
        .max_by_key(|(_, module)| module.len())
        .ok_or("no module compiles with every back end")?;
    let reports =
        interleave(settings.rounds, &BackEnd::ALL, |&it| harness::must(child::run(settings, it.job(), &module)));

    let columns = ["back end", "load, ms", "peak resident memory, MB", "heap of the compile, MB"];
    table::start(format!("A new process, on the largest module that all compile ({name})"), &columns);
    for (back_end, reports) in BackEnd::ALL.iter().zip(reports) {
        let series = |figure: fn(&Report) -> f64| Series(reports.iter().map(figure).collect()).to_string();
        let (load, peak, heap) =
            (series(|it| it.load_seconds * 1e3), series(|it| it.peak / 1e6), series(|it| it.heap / 1e6));
        table::row([back_end.name().into(), load, peak, heap]);
    }
    println!("\nThe library has {:.2} MB.", fs::metadata(&settings.library)?.len() as f64 / 1e6);
    Ok(())
}
