//! Any data layout string.
#![no_main]

use spirvgen_fuzz::{KERNEL, LAYOUT, compile, escape};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    compile(&escape(text), KERNEL, &Default::default());
    compile(&format!("{LAYOUT}-{}", escape(text)), KERNEL, &Default::default());
});
