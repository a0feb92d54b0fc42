//! The throughput of two threads that each compile. This one needs two idle cores.

use std::thread;
use std::time::Instant;

use crate::back_end::{BackEnd, BackEnds};
use crate::measure::race;
use crate::settings::Settings;
use crate::{Result, table};

const COMPILES: usize = 500;

pub fn run(settings: &Settings) -> Result<()> {
    let back_ends = BackEnds::load(settings);
    let names = super::module_names(settings)?;
    let modules: Vec<_> = names.iter().map(|name| back_ends.peers.strip(&harness::corpus::bitcode(name))).collect();
    let contenders = [BackEnd::Spirvgen, BackEnd::Reader].map(|it| [(it, 1), (it, 2)]).concat();
    let throughput = race(settings.rounds, &contenders, |&(back_end, threads)| {
        let work = || modules.iter().cycle().take(COMPILES).for_each(|it| drop(back_ends.compile(back_end, it)));
        let start = Instant::now();
        thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
        threads as f64 / start.elapsed().as_secs_f64()
    });
    table::start("Throughput of two threads against one", &["spirvgen", "reader"]);
    table::row(throughput.chunks(2).map(|pair| pair[1].over(&pair[0]).to_string()));
    Ok(())
}
