//! Differential testing. LLVM runs a random module on the host; its legalized text on the host, and its SPIR-V on a
//! driver, must write the same bytes. A failure is shrunk and left in `target/random`.
//!
//! `SPIRVGEN_SEEDS=FIRST..END` replaces the few seeds that each test takes by default.

mod generator;
mod host;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;
use std::{fs, slice};

use generator::{INPUT, Module, PARAMETERS, generate};
use harness::{Arg, Launch, Platform, Settings, Trial};

/// How many inputs each module gets.
const ROWS: usize = 4;
/// How many modules share a process or a driver's program, whose start costs more than a module does.
const BATCH: u64 = 50;

/// Each batch is compiled for the next of these.
const TARGETS: [Settings; 6] = [
    &[],
    &[("feature", "no-generic")],
    &[("driver", "pocl")],
    &[("driver", "pocl-cuda")],
    &[("driver", "intel-gpu")],
    &[("optimize", "false"), ("spirv-version", "1.0")],
];

pub fn tests() -> Vec<Trial> {
    harness::tests![legalized_on_the_host, spirv_on_a_driver]
}

fn legalized_on_the_host() {
    search(crate::seeds(0..12 * BATCH), legalized);
}

fn spirv_on_a_driver() {
    search(crate::seeds(0..6 * BATCH), on_driver);
}

/// Words of noise, and words and halves of the bytes that carries and signs turn on.
fn input() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(0);
    let word = |_| match random.u8(..8) {
        0 => 0,
        1 => u64::MAX,
        2 => random.i64(-4..9) as u64,
        3 => 1 << random.u8(..64),
        4 => (f64::from(random.i16(..)) / 64.0).to_bits(),
        5 => (f32::from(random.i16(..)) / 64.0).to_bits().into(),
        _ => random.u64(..),
    };
    (0..ROWS * INPUT / 8).map(word).flat_map(u64::to_le_bytes).collect()
}

/// Whole LLVM text, with a kernel for each of `modules`.
fn text(modules: &[Module]) -> String {
    let with_kernel = |Module { seed, text, .. }: &Module| {
        format!(
            "{text}define spir_kernel void @k{seed}({PARAMETERS}) {{\n  call void @m{seed}({PARAMETERS})\n  ret void\n}}\n"
        )
    };
    harness::module(&modules.iter().map(with_kernel).collect::<String>())
}

/// A way to run modules through the compiler. It gives what [`host::run`] gives.
type Route = fn(&[Module], Settings, &str) -> Result<Vec<u8>, String>;

fn legalized(modules: &[Module], settings: Settings, level: &str) -> Result<Vec<u8>, String> {
    let legalize = |module| {
        let output = spirvgen::legalize(text(module).as_bytes(), &harness::options(settings));
        Ok(String::from_utf8(output.map_err(|error| error.to_string())?.data).expect("text"))
    };
    host::run(modules, &modules.chunks(1).map(legalize).collect::<Result<Vec<_>, String>>()?, level)
}

fn on_driver(modules: &[Module], settings: Settings, _level: &str) -> Result<Vec<u8>, String> {
    let (mut calls, mut total) = (String::new(), 0);
    for Module { seed, output, .. } in modules {
        _ = writeln!(
            calls,
            "%rows{seed} = getelementptr i8, ptr addrspace(1) %outputs, i64 {total}
             %out{seed} = getelementptr [{output} x i8], ptr addrspace(1) %rows{seed}, i64 %row
             call void @m{seed}(ptr addrspace(1) %in, ptr addrspace(1) %out{seed})"
        );
        total += ROWS * output;
    }
    let module = harness::module(&format!(
        "{}
         declare i64 @_Z13get_global_idj(i32)
         define spir_kernel void @all(ptr addrspace(1) %inputs, ptr addrspace(1) %outputs) {{
           %row = call i64 @_Z13get_global_idj(i32 0)
           %in = getelementptr [{INPUT} x i8], ptr addrspace(1) %inputs, i64 %row
           {calls}
           ret void
         }}",
        modules.iter().map(|module| &*module.text).collect::<String>()
    ));
    // A GPU's output does not avoid the faults of the CPUs' drivers, and other drivers take nothing but their own.
    let is_for_a_gpu = settings.iter().any(|(_, driver)| ["pocl-cuda", "intel-gpu"].contains(driver));
    let settings = if is_for_a_gpu || Platform::current().needs_its_name() { &[] } else { settings };
    let launch = Launch::new("all", [ROWS], [1], [Arg::buffer(&input()), Arg::buffer(&vec![0u8; total])]);
    Ok(harness::launch(&harness::compile(module, settings)?, &[launch])?[0].buffer(1))
}

const WRONG: &str = "wrong result";
const NO_REFERENCE: &str = "LLVM cannot run the module";

#[derive(Clone, Copy)]
struct Comparison {
    route: Route,
    settings: Settings<'static>,
}

impl Comparison {
    fn at(self, level: &str, modules: &[Module]) -> Result<(), String> {
        let want = host::run(modules, &[text(modules)], level).map_err(|why| format!("{NO_REFERENCE}\n{why}"))?;
        let got = (self.route)(modules, self.settings, level)?;
        let Some(index) = (0..want.len()).find(|&index| got[index] != want[index]) else { return Ok(()) };
        let (slot, size) = (index / 8 * 8..index / 8 * 8 + 8, modules[0].output);
        let place = format!("row {}, offset {}", slot.start / size, slot.start % size);
        Err(format!("{WRONG}\n{place}: got {:02x?}, want {:02x?}", &got[slot.clone()], &want[slot]))
    }

    /// LLVM's quick code generator has faults of its own, so the optimizing one gets a say before a module fails.
    fn confirmed(self, module: &Module) -> Result<(), String> {
        let modules = slice::from_ref(module);
        self.at("-O0", modules).or_else(|quick| {
            self.at("-O2", modules).map_err(|careful| if quick.starts_with(NO_REFERENCE) { careful } else { quick })
        })
    }

    /// Leaves out every statement that the failure does not need, users before what they use.
    fn shrink(self, seed: u64, mut failure: String) -> String {
        let kind = |failure: &str| failure.chars().take(WRONG.len()).collect::<String>();
        let mut omitted = BTreeSet::new();
        let mut smallest = generate(seed, &omitted);
        let passes = if crate::shrinks() { 2 } else { 0 };
        for statement in (0..smallest.statements).rev().cycle().take(passes * smallest.statements) {
            let fewer = omitted.iter().copied().chain([statement]).collect();
            let smaller = generate(seed, &fewer);
            if smaller.text != smallest.text
                && !smaller.text.contains("%omitted")
                && let Err(again) = self.confirmed(&smaller)
                && kind(&again) == kind(&failure)
            {
                (omitted, smallest, failure) = (fewer, smaller, again);
            }
        }
        let file = harness::path(format!("target/random/{seed}.ll"));
        fs::create_dir_all(harness::path("target/random")).expect("a writable target folder");
        fs::write(&file, text(&[smallest])).expect("a writable target folder");
        format!("seed {seed} with {:?}, shrunk to {}: {failure}", self.settings, file.display())
    }

    /// Halves a failing batch to find the cause. Gives the seeds that needed `-O2`, or that LLVM cannot run at all.
    fn check(self, modules: &[Module]) -> Vec<(u64, Doubt)> {
        let Err(failure) = self.at("-O0", modules) else { return Vec::new() };
        if let [module @ Module { seed, .. }] = modules {
            return match self.confirmed(module) {
                Ok(()) => vec![(*seed, Doubt::AgreesWithO2Only)],
                Err(failure) if failure.starts_with(NO_REFERENCE) => vec![(*seed, Doubt::NoReference)],
                Err(failure) => panic!("{}", self.shrink(*seed, failure)),
            };
        }
        let (first, second) = modules.split_at(modules.len() / 2);
        let doubts = [self.check(first), self.check(second)].concat();
        let (count, seed) = (modules.len(), modules[0].seed);
        assert!(!doubts.is_empty(), "{count} seeds from {seed} together, with {:?}: {failure}", self.settings);
        doubts
    }
}

#[derive(Clone, Copy, Debug)]
enum Doubt {
    AgreesWithO2Only,
    NoReference,
}

fn search(seeds: Range<u64>, route: Route) {
    let (mut start, mut doubts, mut shown) = (seeds.start, Vec::new(), 0);
    while start < seeds.end {
        let end = (start + 1).next_multiple_of(BATCH).min(seeds.end);
        let modules: Vec<_> = (start..end).map(|seed| generate(seed, &BTreeSet::new())).collect();
        let mut settings = TARGETS[(start / BATCH) as usize % TARGETS.len()];
        if !harness::Platform::current().can_run(settings) {
            settings = &[("driver", "intel-cpu")];
        }
        doubts.extend(Comparison { route, settings }.check(&modules));
        assert!(
            doubts.len() as u64 <= 2 + (end - seeds.start) / 100,
            "LLVM fails too often to be at fault: {doubts:?}"
        );
        if end.is_multiple_of(1000) {
            eprintln!("no difference in seeds {}..{end}; since the last line: {:?}", seeds.start, &doubts[shown..]);
            shown = doubts.len();
        }
        start = end;
    }
}
