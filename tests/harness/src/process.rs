//! Runs a program to its end, or kills it.

use std::io::{Read, Seek};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use wait_timeout::ChildExt;

/// Long enough for a busy machine; only a hang should reach it.
pub const TIME_LIMIT: Duration = Duration::from_secs(240);

pub struct Finished {
    /// `None` if it was killed at the time limit.
    pub status: Option<ExitStatus>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Finished {
    /// `None` after a signal or the time limit.
    pub fn code(&self) -> Option<i32> {
        self.status?.code()
    }

    /// Standard output, or how the program failed.
    pub fn success(self) -> Result<Vec<u8>, String> {
        match self.status {
            Some(status) if status.success() => Ok(self.stdout),
            Some(status) => Err(format!("{status}\n{}{}", self.stderr, String::from_utf8_lossy(&self.stdout))),
            None => Err(format!("killed at the time limit\n{}", self.stderr)),
        }
    }
}

pub fn finish(command: &mut Command) -> Finished {
    finish_within(command, TIME_LIMIT)
}

/// The output goes to files, which cannot fill up as a pipe does.
pub fn finish_within(command: &mut Command, limit: Duration) -> Finished {
    let files = [(); 2].map(|()| tempfile::tempfile().expect("a temporary file"));
    let [stdout, stderr] = files.each_ref().map(|file| file.try_clone().expect("a second handle"));
    let spawned = command.stdout(stdout).stderr(stderr).spawn();
    let mut child = spawned.unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
    let status = child.wait_timeout(limit).expect("a child to wait for");
    // A kernel that hangs in PoCL ignores SIGTERM; this is SIGKILL.
    child.kill().and_then(|()| child.wait()).expect("a child to end");
    let [stdout, stderr] = files.map(|mut file| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).expect("a readable temporary file");
        bytes
    });
    Finished { status, stdout, stderr: String::from_utf8_lossy(&stderr).into_owned() }
}
