//! Lines of `name=value`. A bad one must leave the options as they were, and any good ones must be usable together.
#![no_main]

use spirvgen_fuzz::{KERNEL, LAYOUT, compile};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut options = spirvgen::Options::default();
    for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
        let before = format!("{options:?}");
        if options.set(name, value).is_err() {
            assert_eq!(format!("{options:?}"), before);
        }
    }
    compile(LAYOUT, KERNEL, &options);
});
