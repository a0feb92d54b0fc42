//! Random kernels with barriers, sub-groups, error exits and the index arithmetic of array code, on a driver against a
//! model. `docs/testing.md` says how to choose among them.

mod expression;
mod generator;
mod launch;
mod memory;
mod model;
mod program;
mod text;

use std::fmt::Write;
use std::ops::Range;
use std::time::{Duration, Instant};
use std::{fs, slice};

use generator::{Kind, generate};
use harness::{Trial, must};
use launch::Failure;
use program::{Program, Scope, Statement};

use crate::support::llvm;

/// How many kernels share a driver's program.
const BATCH: u64 = 10;
const KERNEL_SEEDS: Range<u64> = 0..4 * BATCH;
const EXIT_SEEDS: Range<u64> = 0..2 * BATCH;
/// Each kernel of `exits::` has a check before a barrier.
const EXIT_KINDS: [Kind; 2] = [Kind::Exits, Kind::Barriers];
const FORMS: [&str; 2] = ["auto", "general"];
const SHRINKING_TIME: Duration = Duration::from_secs(120);

/// Each batch goes through the next of these first. The long one leaves code in the shapes that Julia does.
const LLVM_PASSES: [&str; 5] = ["mem2reg", OPTIMIZING, "mem2reg", OPTIMIZING, "verify"];
const OPTIMIZING: &str = "sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),gvn,\
                          instcombine<no-verify-fixpoint>,simplifycfg";

pub fn tests() -> Vec<Trial> {
    let mut tests =
        harness::tests![every_program_is_defined, the_model_refuses_what_is_not, the_seeds_reach_both_forms];
    for (way, settings) in harness::usual_settings() {
        let search = Search { settings, needed: &[], allowed: Kind::allowed() };
        tests.extend(search.tests(&format!("kernels::{way}"), KERNEL_SEEDS));
        for form in FORMS {
            let settings = [&search.settings[..], &[("error-exits", form)]].concat();
            let exits = Search { settings, needed: &EXIT_KINDS, ..search.clone() };
            tests.extend(exits.tests(&format!("exits::{way}/{form}"), EXIT_SEEDS));
        }
    }
    tests
}

fn passes(seed: u64) -> &'static str {
    LLVM_PASSES[(seed / BATCH) as usize % LLVM_PASSES.len()]
}

/// The programs must be of one batch.
fn module(programs: &[Program]) -> String {
    must(String::from_utf8(llvm("opt", &["-S", "-passes", passes(programs[0].seed)], text::module(programs))))
}

#[derive(Clone)]
struct Search {
    settings: Vec<(&'static str, &'static str)>,
    needed: &'static [Kind],
    allowed: Vec<Kind>,
}

impl Search {
    fn tests(&self, family: &str, seeds: Range<u64>) -> Vec<Trial> {
        let seeds: Vec<_> = crate::seeds(seeds).collect();
        let test = |batch: &[u64]| {
            let (search, family, batch) = (self.clone(), family.to_owned(), batch[0]..batch[0] + batch.len() as u64);
            harness::test(format!("{family}/{batch:?}"), move || search.check(&family, batch))
        };
        seeds.chunk_by(|a, b| a / BATCH == b / BATCH).map(test).collect()
    }

    fn run(&self, programs: &[Program]) -> Result<Vec<Result<(), Failure>>, String> {
        launch::run(&module(programs), programs, &self.settings)
    }

    fn run_alone(&self, program: &Program) -> Result<(), Failure> {
        self.run(slice::from_ref(program)).map_err(|why| Failure { why, launch: None })?.remove(0)
    }

    fn check(&self, family: &str, seeds: Range<u64>) {
        let (programs, kinds): (Vec<_>, Vec<_>) = seeds.map(|seed| generate(seed, self.needed, &self.allowed)).unzip();
        let verdicts = self.run(&programs).unwrap_or_else(|why| {
            let alone: Vec<_> = programs.iter().map(|program| self.run_alone(program)).collect();
            assert!(alone.iter().any(Result::is_err), "only together: {why}");
            alone
        });
        let mut report = String::new();
        for ((mut program, kinds), verdict) in programs.into_iter().zip(kinds).zip(verdicts) {
            let Err(mut failure) = verdict else { continue };
            if report.is_empty() && crate::shrinks() {
                self.shrink(&mut program, &mut failure);
            }
            let name = family.replace("::", "-").replace('/', "-");
            let file = harness::path(format!("target/random/{name}-{}.ll", program.seed));
            let case = module(slice::from_ref(&program)) + &launch::describe(&program, &failure, &self.settings);
            must(fs::create_dir_all(harness::path("target/random")).and_then(|()| fs::write(&file, case)));
            _ = writeln!(report, "seed {} of {kinds:?}, in {}:\n{}", program.seed, file.display(), failure.why);
        }
        assert!(report.is_empty(), "{report}");
    }

    /// Takes each step towards a smaller program that is still defined and fails in the same way.
    fn shrink(&self, program: &mut Program, failure: &mut Failure) {
        program.launches = failure.launch.as_ref().map_or(program.launches.clone(), |(arguments, _)| vec![*arguments]);
        let (start, mut tried, mut changed) = (Instant::now(), 0, false);
        while start.elapsed() < SHRINKING_TIME {
            let Some(body) = program::smaller(&program.body).into_iter().nth(tried) else {
                if !std::mem::take(&mut changed) {
                    return;
                }
                tried = 0;
                continue;
            };
            let smaller = Program { body, ..program.clone() };
            match launch::is_defined(&smaller).map(|()| self.run_alone(&smaller)) {
                Ok(Err(again)) if again.is_like(failure) => (*program, *failure, changed) = (smaller, again, true),
                _ => tried += 1,
            }
        }
    }
}

fn every_program_is_defined() {
    for seed in crate::seeds(0..100) {
        let (program, kinds) = generate(seed, &[], &Kind::ALL);
        must(launch::is_defined(&program).map_err(|why| format!("seed {seed} of {kinds:?} has {why}")));
    }
}

fn the_model_refuses_what_is_not() {
    use expression::{Operand, Predicate, Query};
    use program::Array;

    let (mut program, _) = generate(0, &[], &[]);
    program.shape.group[0] = 2;
    let (id, word, barrier) = (|| Query::LocalId.expr(), program.word, Statement::Barrier(Scope::Group));
    let write = Statement::Store { pointer: Array::Shared.at(id()), value: word.constant(1) };
    let read = Statement::when(Array::Shared.at(id() ^ 1).load(word).is(Predicate::Eq, 0), Vec::new());
    let half_barrier = Statement::when(id().is(Predicate::Eq, 0), vec![barrier.clone()]);
    for (body, verdict) in [
        (vec![&write, &barrier, &read], Ok(())),
        (vec![&write, &read], Err("a race")),
        (vec![&write, &barrier, &read, &write], Err("a race")),
        (vec![&read], Err("a read of what was never written")),
        (vec![&half_barrier], Err("a barrier or collective that only some reach")),
    ] {
        program.body = body.into_iter().cloned().collect();
        assert_eq!(launch::is_defined(&program), verdict, "{:?}", program.body);
    }
}

/// Otherwise `auto` and `general` could be one test run twice.
fn the_seeds_reach_both_forms() {
    let mut cheap = 0;
    for seed in EXIT_SEEDS {
        let (program, kinds) = generate(seed, &EXIT_KINDS, &Kind::ALL);
        let module = module(&[program]);
        let [auto, general] = FORMS.map(|form| {
            let options = harness::options(&[("error-exits", form)]);
            must(String::from_utf8(must(spirvgen::inspect(module.as_bytes(), &options)).data))
        });
        assert!(!general.contains("cheap form"), "seed {seed}: {general}");
        let asks_others =
            [Kind::LoadedConditions, Kind::Collectives, Kind::SubGroups].iter().any(|it| kinds.contains(it));
        // LLVM's optimizations can merge a check with a branch that decides about a barrier.
        assert!(!auto.contains("general form") || asks_others || passes(seed) == OPTIMIZING, "seed {seed}: {auto}");
        cheap += u64::from(auto.contains("cheap form") && general.contains("general form"));
    }
    assert!(2 * cheap > EXIT_SEEDS.end, "only {cheap} seeds take both forms");
}
