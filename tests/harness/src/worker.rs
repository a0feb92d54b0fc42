//! The child process that makes a thread's launches. It stays, because a driver's first build in a process costs ten
//! times as much as a later one. After any failure the next launch starts a new one.

use std::cell::Cell;
use std::convert::Infallible;
use std::error::Error;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::process::{self, Child, Command};
use std::time::Duration;
use std::{env, ptr};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_bytes::{ByteBuf, Bytes};

use crate::device::Device;
use crate::{Launch, Outcome, Platform, TIME_LIMIT, must, path};

/// Set in the child.
const WORKER_VARIABLE: &str = "SPIRVGEN_LAUNCH_WORKER";

thread_local! {
    static IDLE: Cell<Option<Worker>> = const { Cell::new(None) };
}

/// Builds `spirv`, or OpenCL C in its place, once on the current platform and makes the launches in order, each with
/// buffers of its own. A crash, a hang and a write just past the end of a buffer are errors.
pub fn launch(spirv: &[u8], launches: &[Launch]) -> Result<Vec<Outcome>, String> {
    launch_within(spirv, launches, TIME_LIMIT)
}

/// Each launch has `limit` to end in. That of the first includes the build.
pub fn launch_within(spirv: &[u8], launches: &[Launch], limit: Duration) -> Result<Vec<Outcome>, String> {
    assert!(!launches.is_empty(), "nothing to launch");
    let mut worker = IDLE.take().unwrap_or_else(Worker::start);
    let mut outcomes = Vec::new();
    if let Err(error) = worker.ask(spirv, launches, limit, &mut outcomes) {
        let (platform, index) = (Platform::current(), outcomes.len());
        let why = worker.explain(&error);
        return Err(format!("{platform:?} failed in launch {index} (`{}`): {why}", launches[index].kernel));
    }
    IDLE.set(Some(worker));
    Ok(outcomes)
}

/// Ends this thread's worker, if it has one.
pub fn dismiss_worker() {
    IDLE.take();
}

struct Worker {
    child: Child,
    /// The child's standard input, which carries requests and outcomes alike.
    channel: UnixStream,
    stdout: Log,
    stderr: Log,
}

impl Worker {
    fn start() -> Self {
        assert!(env::var_os(WORKER_VARIABLE).is_none(), "`main` must start with `harness::serve_if_child()`");
        let platform = Platform::current();
        let prefix = platform.prefix();
        let vendors = prefix.join("etc/OpenCL/vendors");
        assert!(vendors.exists(), "{platform:?} is not installed in {}; see `make help`", prefix.display());

        let mut command = Command::new(env::current_exe().expect("the path of this program"));
        // The driver needs its own prefix's libstdc++, and this program would load the system's first.
        let inherited = env::var_os("LD_LIBRARY_PATH");
        let libraries = [prefix.join("lib")].into_iter().chain(inherited.iter().flat_map(env::split_paths));
        command.env("LD_LIBRARY_PATH", env::join_paths(libraries).expect("a prefix without a colon"));
        command.env("OCL_ICD_VENDORS", vendors).env(WORKER_VARIABLE, "");
        let cache = env::var_os("POCL_CACHE_DIR").unwrap_or_else(|| path("target/pocl-cache").into());
        // PoCL's compiler leaves files where it crashes.
        must(fs::create_dir_all(&cache));
        command.env("POCL_CACHE_DIR", must(fs::canonicalize(&cache))).current_dir(&cache);

        let (channel, other_end) = must(UnixStream::pair());
        let (stdout, stderr) = (Log::new(), Log::new());
        command.stdin(OwnedFd::from(other_end));
        command.stdout(must(stdout.file.try_clone())).stderr(must(stderr.file.try_clone()));
        Self { child: must(command.spawn()), channel, stdout, stderr }
    }

    fn ask(
        &mut self,
        spirv: &[u8],
        launches: &[Launch],
        limit: Duration,
        outcomes: &mut Vec<Outcome>,
    ) -> io::Result<()> {
        self.stderr.rest();
        self.channel.set_read_timeout(Some(limit))?;
        send(&self.channel, &(Bytes::new(spirv), launches))?;
        for _ in launches {
            let (outcome, printed): (Outcome, u64) = receive(&self.channel)?;
            outcomes.push(Outcome { stdout: self.stdout.up_to(printed), ..outcome });
        }
        Ok(())
    }

    fn explain(&mut self, error: &io::Error) -> String {
        let ending = match error.kind() {
            ErrorKind::WouldBlock => "killed at the time limit".to_owned(),
            _ => must(self.child.wait()).to_string(),
        };
        format!("{ending}\n{}{}", self.stderr.rest(), self.stdout.rest())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // A kernel that hangs in PoCL ignores SIGTERM; this is SIGKILL.
        self.child.kill().and_then(|()| self.child.wait()).expect("a child to end");
    }
}

/// An output of the child. It is a file, which cannot fill up as a pipe does.
struct Log {
    file: File,
    read: u64,
}

impl Log {
    fn new() -> Self {
        Self { file: must(tempfile::tempfile()), read: 0 }
    }

    fn up_to(&mut self, end: u64) -> String {
        let mut bytes = vec![0; (end - self.read) as usize];
        must(self.file.read_exact_at(&mut bytes, self.read));
        self.read = end;
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn rest(&mut self) -> String {
        self.up_to(must(self.file.metadata()).len())
    }
}

fn send(mut channel: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let bytes = must(postcard::to_stdvec(message));
    channel.write_all(&bytes.len().to_ne_bytes())?;
    channel.write_all(&bytes)
}

fn receive<T: DeserializeOwned>(mut channel: &UnixStream) -> io::Result<T> {
    let mut length = [0; size_of::<usize>()];
    channel.read_exact(&mut length)?;
    let mut bytes = vec![0; usize::from_ne_bytes(length)];
    channel.read_exact(&mut bytes)?;
    Ok(must(postcard::from_bytes(&bytes)))
}

/// In a child started by [`launch`], makes launches until it is killed or one fails. Anywhere else it does nothing.
pub fn serve_if_child() {
    if env::var_os(WORKER_VARIABLE).is_none() {
        return;
    }
    // SAFETY: the call takes plain integers. A hung kernel must not outlive an interrupted test run.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
    let Err(why) = serve();
    eprintln!("{why}");
    process::exit(1);
}

fn serve() -> Result<Infallible, Box<dyn Error>> {
    let channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let device = Device::open(Platform::current())?;
    loop {
        let (spirv, launches): (ByteBuf, Vec<Launch>) = receive(&channel)?;
        let program = device.build(&spirv)?;
        for launch in &launches {
            let outcome = device.run(&program, launch)?;
            // SAFETY: a null stream means all streams. Drivers print through C's buffers.
            unsafe { libc::fflush(ptr::null_mut()) };
            send(&channel, &(outcome, stdout.stream_position()?))?;
        }
    }
}
