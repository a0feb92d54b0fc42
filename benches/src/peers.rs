//! `peers.cpp`, loaded. A module that a job cannot take ends the process.

use std::slice;

use harness::must;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[repr(C)]
pub enum Job {
    Read,
    Translator,
    Backend,
    Strip,
    Silence,
}

pub struct Peers {
    run: extern "C" fn(Job, *const u8, usize, &mut usize) -> *const u8,
}

impl Peers {
    pub fn load() -> Self {
        let file = harness::path("target/bench/libpeers.so");
        // SAFETY: the types are those of peers.cpp, and the library is never unloaded.
        unsafe {
            let library = libloading::Library::new(&file).unwrap_or_else(|why| panic!("{}: {why:?}", file.display()));
            let library = Box::leak(Box::new(library));
            must(library.get::<extern "C" fn()>(b"peers_initialize"))();
            Self { run: *must(library.get(b"peers_run")) }
        }
    }

    pub fn run(&self, job: Job, bitcode: &[u8]) -> Vec<u8> {
        let mut length = 0;
        let output = (self.run)(job, bitcode.as_ptr(), bitcode.len(), &mut length);
        // SAFETY: the output stays until this thread's next call.
        unsafe { slice::from_raw_parts(output, length) }.to_vec()
    }

    /// Without debug information, as GPUCompiler hands a module to the stock back ends.
    pub fn strip(&self, bitcode: &[u8]) -> Vec<u8> {
        self.run(Job::Strip, bitcode)
    }

    pub fn assemble(&self, text: &str) -> Vec<u8> {
        let terminated = format!("{text}\0");
        self.strip(&terminated.as_bytes()[..text.len()])
    }
}
