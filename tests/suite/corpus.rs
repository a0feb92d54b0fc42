//! Every module of `tests/corpus` against the results that Julia computed.

use harness::{Trial, corpus};

pub fn tests() -> Vec<Trial> {
    let mut tests = Vec::new();
    for name in corpus::names() {
        for (way, settings) in harness::usual_settings() {
            let name = name.clone();
            tests.push(harness::test(format!("corpus::{way}/{name}"), move || corpus::run(&name, &settings)));
        }
    }
    tests
}
