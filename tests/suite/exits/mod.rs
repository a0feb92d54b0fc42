//! Random kernels with barriers, loops, calls and failing work-items, on a driver against a model.

mod model;
mod program;
mod text;

use std::fs;

use harness::{Arg, Launch, Settings, Trial, must};
use model::Results;
use program::{GROUP, ITEMS, Statement, TABLE};

const SEEDS: std::ops::Range<u64> = 0..12;
const FORMS: [(&str, Settings); 2] = [("auto", &[]), ("general", &[("error-exits", "general")])];

pub fn tests() -> Vec<Trial> {
    let mut tests = harness::tests![the_seeds_reach_both_forms];
    for seed in crate::seeds(SEEDS) {
        for (way, usual) in harness::usual_settings() {
            for (form, settings) in FORMS {
                let settings = [&usual, settings].concat();
                tests.push(harness::test(format!("exits::{way}/{form}/{seed}"), move || check(seed, &settings)));
            }
        }
    }
    tests
}

/// Each argument with each rate, from nobody failing to everybody.
fn compare(program: &[Statement], settings: Settings) -> Result<(), String> {
    let inputs: Vec<_> = [0, 10, 30, 80, 256].into_iter().flat_map(|rate| [0, 1, 2, 3].map(|it| (it, rate))).collect();
    let launch = |&(argument, rate): &(u32, u32)| {
        let Results { slots, counters, reports } = Results::default();
        let buffers = [&slots[..], &counters, &reports, &TABLE].map(Arg::buffer);
        Launch::new("k", [ITEMS as usize], [GROUP as usize], [&buffers[..], &[argument, rate].map(Arg::value)].concat())
    };
    let spirv = harness::compile(text::module(program), settings)?;
    let outcomes = harness::launch(&spirv, &inputs.iter().map(launch).collect::<Vec<_>>())?;
    inputs.iter().zip(outcomes).try_for_each(|(&(argument, rate), outcome)| {
        let got = Results { slots: outcome.buffer(0), counters: outcome.buffer(1), reports: outcome.buffer(2) };
        let want = model::run(program, argument, rate);
        (got == want).then_some(()).ok_or(format!("argument {argument}, rate {rate}:\n got {got:?}\nwant {want:?}"))
    })
}

fn check(seed: u64, settings: Settings) {
    let mut program = program::generate(seed);
    let Err(mut failure) = compare(&program, settings) else { return };
    let mut position = 0;
    while let Some(smaller) = program::without(&program, &mut position.clone()).filter(|_| crate::shrinks()) {
        match compare(&smaller, settings) {
            Err(again) => (program, failure) = (smaller, again),
            Ok(()) => position += 1,
        }
    }
    let file = harness::path(format!("target/random/exits-{seed}.ll"));
    must(fs::create_dir_all(harness::path("target/random")).and_then(|()| fs::write(&file, text::module(&program))));
    panic!("shrunk to {}: {program:?}\n{failure}", file.display());
}

/// Otherwise `auto` and `general` could be one test run twice.
fn the_seeds_reach_both_forms() {
    let mut cheap = 0;
    for seed in SEEDS {
        let module = text::module(&program::generate(seed));
        let [auto, general] = FORMS.map(|(_, settings)| {
            must(String::from_utf8(must(spirvgen::inspect(module.as_bytes(), &harness::options(settings))).data))
        });
        assert!(!general.contains("cheap form"), "seed {seed}: {general}");
        assert!(!auto.contains("general form") || program::reads_memory(seed), "seed {seed}: {auto}");
        cheap += u64::from(auto.contains("cheap form") && general.contains("general form"));
    }
    assert!(2 * cheap > SEEDS.end, "only {cheap} seeds take both forms");
}
