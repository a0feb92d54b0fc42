//! The faults of the drivers are still there. `tests/drivers/README.md` has the form of the files.

use std::fs;
use std::path::Path;
use std::time::Duration;

use harness::{Platform, Trial, must};

use crate::passes::Run;
use crate::support::files;

const DRIVERS: [(&str, Platform); 2] = [("pocl", Platform::Pocl), ("intel", Platform::Intel)];
/// A hang is a fault too.
const TIME_LIMIT: Duration = Duration::from_secs(60);

pub fn tests() -> Vec<Trial> {
    let mut tests = Vec::new();
    for (driver, platform) in DRIVERS {
        let folder = format!("tests/drivers/{driver}");
        for (name, file) in [files(&folder, "cl"), files(&folder, "spvasm")].concat() {
            tests.push(harness::test(format!("reproducers::{driver}/{name}"), move || check(&file, platform)));
        }
    }
    tests
}

fn code(file: &Path) -> Vec<u8> {
    if file.extension().is_some_and(|it| it == "cl") {
        return must(fs::read(file));
    }
    let mut assembler = harness::tool("peers", "spirv-as");
    let spirv = must(harness::finish(assembler.args(["--target-env", "spv1.2", "-o", "-"]).arg(file)).success());
    must(harness::validate(&spirv));
    spirv
}

fn check(file: &Path, faulty: Platform) {
    let text = must(fs::read_to_string(file));
    let lines = text.lines().filter_map(|line| line.strip_prefix("//; ").or(line.strip_prefix(";; ")));
    let (mut is_faulty, mut symptoms, mut runs) =
        (faulty == Platform::current(), vec!["signal:", "time limit"], vec![]);
    for line in lines {
        match line.split_once(' ').expect(line) {
            ("wrong", "on both") => is_faulty = true,
            ("only", "with AVX-512") => is_faulty &= is_x86_feature_detected!("avx512f"),
            ("fails", "to build") => symptoms = vec!["CL_BUILD_PROGRAM_FAILURE"],
            ("run", rest) => runs.push(Run::new(rest)),
            (key, rest) => runs[0].add(key, rest),
        }
    }
    let faults = match harness::launch_within(&code(file), &[runs[0].launch.clone()], TIME_LIMIT) {
        Ok(outcomes) => runs[0].differences(&outcomes[0]),
        Err(why) if symptoms.iter().any(|it| why.contains(it)) => vec![why],
        Err(why) => panic!("the file fails for another reason: {why}"),
    };
    if is_faulty {
        harness::dismiss_worker();
        assert!(!faults.is_empty(), "the driver is mended; see whether spirvgen still needs its way around");
    } else {
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}
