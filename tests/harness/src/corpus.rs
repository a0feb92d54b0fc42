//! The modules of `tests/corpus`, with their launches and the results that Julia computed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use serde::Deserialize;

use crate::{Arg, Launch, Outcome, Settings, must, path};

/// These kernels are small, so a hang can be told early.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// The name of every case, as `folder/name`.
pub fn names() -> Vec<String> {
    let list = |folder| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.expect("a corpus entry").path());
    let root = path("tests/corpus");
    let mut names: Vec<_> = list(root.clone())
        .flat_map(list)
        .filter(|file| file.extension().is_some_and(|extension| extension == "bc"))
        .map(|file| file.strip_prefix(&root).expect("a file of the corpus").with_extension("").display().to_string())
        .collect();
    assert!(!names.is_empty(), "no corpus in {}", root.display());
    names.sort();
    names
}

fn file(name: &str) -> PathBuf {
    path(format!("tests/corpus/{name}.bc"))
}

fn read(file: &Path) -> Vec<u8> {
    fs::read(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}

pub fn bitcode(name: &str) -> Vec<u8> {
    read(&file(name))
}

/// Compiles a case, runs it and compares with Julia. Any failure is a panic.
pub fn run(name: &str, settings: Settings) {
    run_file(&file(name), settings);
}

/// Like [`run`], for any module that has a description beside it.
pub fn run_file(module: &Path, settings: Settings) {
    // Many options and front ends give the same bytes, and a driver's build is most of a test's time.
    static PASSED: Mutex<BTreeSet<[Vec<u8>; 2]>> = Mutex::new(BTreeSet::new());
    let spirv = must(spirvgen::compile(&read(module), &crate::options(settings))).data;
    let trial = [spirv, read(&module.with_extension("json"))];
    if must(PASSED.lock()).contains(&trial) {
        return;
    }
    let (spirv, case) = (&trial[0], Case::beside(module));
    must(crate::validate(spirv));
    must(case.check(&must(crate::launch_within(spirv, &[case.launch()], TIME_LIMIT))[0]));
    must(PASSED.lock()).insert(trial);
}

/// `tests/corpus/README.md` describes the fields.
#[derive(Deserialize)]
pub struct Case {
    pub entry: String,
    pub items: usize,
    pub group: usize,
    pub stdout: String,
    pub tolerance: f64,
    pub args: Vec<Argument>,
}

#[derive(Deserialize)]
pub struct Hex(#[serde(with = "hex")] pub Vec<u8>);

#[derive(Deserialize)]
pub struct Argument {
    pub value: Hex,
    pub buffer: Option<Hex>,
    pub expect: Option<Hex>,
    #[serde(default)]
    pub stride: usize,
    #[serde(default)]
    pub fields: Vec<(usize, usize, Kind)>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Bits,
    Float,
}

/// One field of one element of a result, beside Julia's.
pub struct Comparison {
    pub element: usize,
    pub offset: usize,
    pub got: String,
    pub want: String,
    pub same: bool,
}

impl Case {
    pub fn load(name: &str) -> Self {
        Self::beside(&file(name))
    }

    fn beside(module: &Path) -> Self {
        let file = module.with_extension("json");
        serde_json::from_slice(&read(&file)).unwrap_or_else(|error| panic!("{}: {error}", file.display()))
    }

    pub fn launch(&self) -> Launch {
        let args = self.args.iter().map(|argument| match &argument.buffer {
            Some(buffer) => Arg::bytes(&argument.value.0).pointing(0, &buffer.0),
            None => Arg::bytes(&argument.value.0),
        });
        Launch::new(&self.entry, [self.items], [self.group], args.collect::<Vec<_>>())
    }

    pub fn compare(&self, outcome: &Outcome) -> Vec<Comparison> {
        let mut comparisons = Vec::new();
        for (argument, got) in self.args.iter().filter(|argument| argument.buffer.is_some()).zip(&outcome.buffers) {
            let Some(Hex(want)) = &argument.expect else { continue };
            for (element, (got, want)) in got.chunks(argument.stride).zip(want.chunks(argument.stride)).enumerate() {
                for &(offset, size, kind) in &argument.fields {
                    let (got, want) = (&got[offset..][..size], &want[offset..][..size]);
                    let (same, show): (_, fn(&[u8]) -> String) = match kind {
                        Kind::Bits => (got == want, hexadecimal),
                        Kind::Float => (close(float(got), float(want), self.tolerance), |x| format!("{:?}", float(x))),
                    };
                    comparisons.push(Comparison { element, offset, got: show(got), want: show(want), same });
                }
            }
        }
        comparisons
    }

    /// Names the first difference from Julia's results.
    pub fn check(&self, outcome: &Outcome) -> Result<(), String> {
        if let Some(Comparison { element, offset, got, want, .. }) = self.compare(outcome).iter().find(|it| !it.same) {
            return Err(format!("element {element}, offset {offset}: got {got}, want {want}"));
        }
        if outcome.stdout != self.stdout {
            return Err(format!("printed {:?}, want {:?}", outcome.stdout, self.stdout));
        }
        Ok(())
    }
}

fn hexadecimal(little_endian: &[u8]) -> String {
    format!("0x{}", hex::encode(little_endian.iter().rev().copied().collect::<Vec<_>>()))
}

fn float(bytes: &[u8]) -> f64 {
    match bytes.len() {
        2 => half::f16::from_bits(bytemuck::pod_read_unaligned(bytes)).into(),
        4 => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
        _ => bytemuck::pod_read_unaligned(bytes),
    }
}

fn close(got: f64, want: f64, tolerance: f64) -> bool {
    if tolerance > 0.0 && got.is_finite() && want.is_finite() {
        return (got - want).abs() <= tolerance * got.abs().max(want.abs());
    }
    got.to_bits() == want.to_bits() || got.is_nan() && want.is_nan()
}
