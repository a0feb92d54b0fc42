//! Compile time over the corpus, against each peer on the modules that it compiles.

use crate::back_end::{BackEnd, BackEnds};
use crate::measure::{Series, best_of, cpu_seconds, race};
use crate::settings::Settings;
use crate::{Result, child, table};

struct Timed {
    name: String,
    ours: Series,
    others: Vec<(BackEnd, Series)>,
}

fn time(settings: &Settings, back_ends: &BackEnds, name: &str, module: &[u8]) -> Result<Timed> {
    back_ends.guarded.compile(BackEnd::Spirvgen, module).map_err(|why| format!("{name}: {why}"))?;
    let mut able: Vec<_> =
        BackEnd::ALL.into_iter().filter(|&it| back_ends.guarded.compile(it, module).is_ok()).collect();
    // The first run refills the caches that the contender before it took over.
    let measure = |&it: &BackEnd| best_of(2, || cpu_seconds(|| back_ends.compile(it, module)));
    let attempt = |able: &[BackEnd]| child::fork(|| race(settings.rounds, able, measure));
    let times = attempt(&able).or_else(|| {
        // On some modules it crashes only now and then.
        able.retain(|&it| it != BackEnd::Llvm);
        attempt(&able)
    });
    let mut times = times.ok_or(format!("{name}: a back end crashed"))?;
    let ours = times.remove(0);
    Ok(Timed { name: name.into(), ours, others: able[1..].iter().copied().zip(times).collect() })
}

fn report(label: &str, all: &[&Timed], peer: BackEnd) {
    let (ours, theirs): (Vec<_>, Vec<_>) = all
        .iter()
        .filter_map(|timed| Some((timed.ours.clone(), timed.others.iter().find(|(it, _)| *it == peer)?.1.clone())))
        .unzip();
    table::means(label, peer.name(), &ours, &theirs);
}

pub fn run(settings: &Settings) -> Result<()> {
    let back_ends = BackEnds::load(settings);
    let columns = ["modules", "against", "count", "spirvgen, ms", "other, ms", "ratio"];
    table::start("Compile time in process: geometric means of CPU time", &columns);
    for (form, stripped) in [("stripped", true), ("with debug information", false)] {
        let mut all = Vec::new();
        for name in super::module_names(settings)? {
            let module = harness::corpus::bitcode(&name);
            let module = if stripped { back_ends.peers.strip(&module) } else { module };
            all.push(time(settings, &back_ends, &name, &module)?);
        }
        for peer in [BackEnd::Translator, BackEnd::Llvm, BackEnd::Reader] {
            report(&format!("all, {form}"), &all.iter().collect::<Vec<_>>(), peer);
        }
        let reductions: Vec<_> = all.iter().filter(|timed| timed.name.contains("/mapreduce_")).collect();
        report(&format!("`mapreduce_*`, {form}"), &reductions, BackEnd::Translator);
    }
    Ok(())
}
