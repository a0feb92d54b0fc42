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
        for (name, file) in files(&format!("tests/drivers/{driver}"), "cl") {
            tests.push(harness::test(format!("reproducers::{driver}/{name}"), move || check(&file, platform)));
        }
    }
    tests
}

fn check(file: &Path, faulty: Platform) {
    let source = must(fs::read_to_string(file));
    let mut lines: Vec<_> = source.lines().filter_map(|line| line.strip_prefix("//; ")?.split_once(' ')).collect();
    let is_wrong_on_both = lines.contains(&("wrong", "on both"));
    lines.retain(|(key, _)| *key != "wrong");
    let mut run = Run::new(lines[0].1);
    lines[1..].iter().for_each(|(key, rest)| run.add(key, rest));

    let faults = match harness::launch_within(source.as_bytes(), &[run.launch.clone()], TIME_LIMIT) {
        Ok(outcomes) => run.differences(&outcomes[0]),
        Err(why) if why.contains("signal:") || why.contains("time limit") => vec![why],
        Err(why) => panic!("the file does not build or launch: {why}"),
    };
    if faulty == Platform::current() || is_wrong_on_both {
        harness::dismiss_worker();
        assert!(!faults.is_empty(), "the driver is mended; see whether spirvgen still needs its way around");
    } else {
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}
