//! How time and memory grow with a module ten times as large, beside how the reader's grow.

use super::shapes::SHAPES;
use crate::back_end::{BackEnd, BackEnds};
use crate::measure::{best_of, cpu_seconds, race};
use crate::settings::Settings;
use crate::{Result, child, table};

const SMALL: usize = 2_000;

pub fn run(settings: &Settings) -> Result<()> {
    let back_ends = BackEnds::load(settings);
    let columns = ["more", "time", "reader's time", "ratio", "memory", "reader's memory", "ratio", "output"];
    table::start(format!("Growth from {SMALL} steps to {}", 10 * SMALL), &columns);
    for (name, shape) in settings.select(SHAPES, |shape| shape.0.into())? {
        let [small, large] = [SMALL, 10 * SMALL].map(|steps| back_ends.peers.assemble(&shape(steps)));
        let contenders = [BackEnd::Spirvgen, BackEnd::Reader].map(|it| [(it, &small), (it, &large)]).concat();
        let heap = contenders.iter().map(|&(it, module)| Ok(child::run(settings, it.job(), module)?.heap));
        let heap = heap.collect::<Result<Vec<_>>>()?;
        let time = race(settings.rounds, &contenders, |&(it, module)| {
            best_of(2, || cpu_seconds(|| back_ends.compile(it, module)))
        });
        let (ours, reader) = (time[1].over(&time[0]), time[3].over(&time[2]));
        let (our_heap, reader_heap) = (heap[1] / heap[0], heap[3] / heap[2]);
        let output = |module: &[u8]| back_ends.compile(BackEnd::Spirvgen, module).len() as f64;
        table::row([
            name.into(),
            format!("{:.1}", ours.median()),
            format!("{:.1}", reader.median()),
            ours.over(&reader).to_string(),
            format!("{our_heap:.1}"),
            format!("{reader_heap:.1}"),
            format!("{:.2}", our_heap / reader_heap),
            format!("{:.1}", output(&large) / output(&small)),
        ]);
    }
    Ok(())
}
