//! Child processes: what it costs a new one to compile, and safety from a peer's crash.

use std::path::PathBuf;
use std::process::{self, Command};
use std::time::Duration;
use std::{env, fs, io, panic, ptr};

use harness::{Library, must};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::measure::cpu_time;
use crate::peers::{Job, Peers};
use crate::settings::Settings;

const REQUEST_VARIABLE: &str = "SPIRVGEN_BENCH_REQUEST";
const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
struct Request {
    job: Option<Job>,
    library: PathBuf,
    module: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub output: Vec<u8>,
    pub load_seconds: f64,
    /// What loading and compiling added to the resident memory at its peak, in bytes.
    pub peak: f64,
    /// The most that the allocator held for the compile alone, in bytes.
    pub heap: f64,
}

/// A job of the peers, or with none, spirvgen.
pub(crate) fn run(settings: &Settings, job: Option<Job>, module: &[u8]) -> Result<Report, String> {
    let file = must(tempfile::NamedTempFile::new());
    must(fs::write(&file, module));
    let request = Request { job, library: settings.library.clone(), module: file.path().into() };
    let mut child = Command::new(must(env::current_exe()));
    child.env(REQUEST_VARIABLE, must(serde_json::to_string(&request)));
    // glibc then keeps freed memory, so what it holds after the compile is its peak.
    child.env("GLIBC_TUNABLES", "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0xffffffffffff");
    let stdout = harness::finish_within(&mut child, TIME_LIMIT).success()?;
    serde_json::from_slice(&stdout).map_err(|why| why.to_string())
}

/// Does `work` in a copy of this process, which must have one thread. `None` if the copy dies.
pub fn fork<T: Serialize + DeserializeOwned>(work: impl FnOnce() -> T) -> Option<T> {
    let (reader, writer) = must(io::pipe());
    // SAFETY: with one thread no lock is held, and the copy never returns from here.
    unsafe {
        let copy = libc::fork();
        if copy == 0 {
            let answer = panic::AssertUnwindSafe(|| serde_json::to_writer(writer, &work()));
            libc::_exit(panic::catch_unwind(answer).is_err().into());
        }
        assert!(copy > 0, "fork: {}", io::Error::last_os_error());
        drop(writer);
        let answer = serde_json::from_reader(io::BufReader::new(reader)).ok();
        libc::waitpid(copy, ptr::null_mut(), 0);
        answer
    }
}

/// A line of `/proc/self/status`, in bytes.
fn memory(key: &str) -> f64 {
    let status = must(fs::read_to_string("/proc/self/status"));
    let line = status.lines().find_map(|line| line.strip_prefix(key)).expect("a figure that Linux reports");
    1024.0 * must(line.trim_end_matches("kB").trim().parse::<f64>())
}

/// In a child started by `run`, answers and exits. Anywhere else it does nothing.
pub fn serve_if_child() {
    let Ok(request) = env::var(REQUEST_VARIABLE) else { return };
    let request: Request = must(serde_json::from_str(&request));
    let module = &must(fs::read(request.module));
    let resident = memory("VmRSS:");
    let start = cpu_time();
    let compile: Box<dyn Fn() -> Vec<u8>> = if let Some(job) = request.job {
        let peers = Peers::load();
        Box::new(move || peers.run(job, module))
    } else {
        let library = Library::open(&request.library);
        Box::new(move || must(library.compile(module, &[])))
    };
    let load_seconds = cpu_time() - start;
    let anonymous = memory("RssAnon:");
    let output = compile();
    let report =
        Report { output, load_seconds, peak: memory("VmHWM:") - resident, heap: memory("RssAnon:") - anonymous };
    println!("{}", must(serde_json::to_string(&report)));
    process::exit(0);
}
