//! Every module of `tests/corpus`, with default options, against the results that Julia computed.

use harness::Trial;
use harness::corpus;

pub fn tests() -> Vec<Trial> {
    let test = |name: String| harness::test(format!("corpus::{name}"), move || corpus::run(&name, &[]));
    corpus::names().into_iter().map(test).collect()
}
