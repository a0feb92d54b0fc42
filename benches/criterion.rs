//! The release library beside LLVM's reader and both stock back ends, on each `mapreduce_*` module.

use benchmarks::back_end::{BackEnd, BackEnds};
use benchmarks::child;
use benchmarks::settings::Settings;
use criterion::Criterion;
use harness::{corpus, must};
use std::time::Duration;

fn main() {
    child::serve_if_child();
    let settings = Settings::default();
    let back_ends = BackEnds::load(&settings);
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for name in corpus::names().iter().filter(|name| name.starts_with("julia-1.12/mapreduce_")) {
        let module = back_ends.peers.strip(&corpus::bitcode(name));
        must(back_ends.guarded.compile(BackEnd::Spirvgen, &module));
        let mut group = criterion.benchmark_group(name);
        for back_end in BackEnd::ALL.into_iter().filter(|&it| back_ends.guarded.compile(it, &module).is_ok()) {
            // LLVM's back end crashes on some modules only now and then.
            let survived = child::fork(|| {
                group.bench_function(back_end.name(), |bencher| bencher.iter(|| back_ends.compile(back_end, &module)));
            });
            if survived.is_none() {
                assert!(back_end == BackEnd::Llvm, "{} crashed on {name}", back_end.name());
                eprintln!("left out: {name} by {}: it crashed", back_end.name());
            }
        }
    }
}
