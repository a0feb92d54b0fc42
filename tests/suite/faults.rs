//! The kernels of `tests/faults`, each the smallest of a kind that is easy to get wrong.

use harness::{Trial, corpus};

use crate::support::files;

pub fn tests() -> Vec<Trial> {
    let mut tests = Vec::new();
    for (name, file) in files("tests/faults", "ll") {
        for (way, settings) in harness::usual_settings() {
            let file = file.clone();
            tests.push(harness::test(format!("faults::{way}/{name}"), move || corpus::run_file(&file, &settings)));
        }
    }
    tests
}
