//! What to launch and what came of it, and the exchange of both with the child process.

use std::io::Seek;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::time::Duration;
use std::{env, fs, io, ptr};

use bytemuck::Pod;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::device::Device;
use crate::{TIME_LIMIT, finish_within, path};

/// In the child: the folder with the request, which the outcomes go to as well.
const FOLDER_VARIABLE: &str = "SPIRVGEN_LAUNCH_FOLDER";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Pocl,
    Intel,
    PoclCuda,
}

impl Platform {
    /// The one that `SPIRVGEN_PLATFORM` names.
    pub fn current() -> Self {
        match env::var("SPIRVGEN_PLATFORM").as_deref() {
            Err(_) | Ok("pocl") => Self::Pocl,
            Ok("intel") => Self::Intel,
            Ok("pocl-cuda") => Self::PoclCuda,
            Ok(other) => panic!("unknown SPIRVGEN_PLATFORM `{other}`; expected pocl, intel or pocl-cuda"),
        }
    }

    fn prefix(self) -> PathBuf {
        let default = match self {
            Self::Pocl => ".env/main",
            Self::Intel => ".env/intel",
            Self::PoclCuda => ".env/cuda",
        };
        env::var_os("SPIRVGEN_PLATFORM_PREFIX").map_or_else(|| path(default), PathBuf::from)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Arg {
    /// Bytes passed by value. Each buffer's device address replaces the 8 bytes at its offset.
    Value { bytes: ByteBuf, buffers: Vec<(usize, ByteBuf)> },
    /// A global or constant pointer, with the buffer's first contents.
    Buffer(ByteBuf),
    /// A local pointer to so many bytes.
    Local(usize),
}

fn bytes<T: Pod>(elements: &[T]) -> ByteBuf {
    ByteBuf::from(bytemuck::cast_slice(elements))
}

impl Arg {
    pub fn value<T: Pod>(value: T) -> Self {
        Self::bytes(bytemuck::bytes_of(&value))
    }

    pub fn bytes(value: &[u8]) -> Self {
        Self::Value { bytes: bytes(value), buffers: Vec::new() }
    }

    pub fn buffer<T: Pod>(contents: &[T]) -> Self {
        Self::Buffer(bytes(contents))
    }

    /// A Julia device array: its address and its length, by value.
    pub fn array<T: Pod>(contents: &[T]) -> Self {
        Self::value([0, contents.len() as u64]).pointing(0, contents)
    }

    /// Puts the address of a new buffer at `offset` of a by-value argument.
    pub fn pointing<T: Pod>(mut self, offset: usize, contents: &[T]) -> Self {
        let Self::Value { buffers, .. } = &mut self else { panic!("only a by-value argument holds addresses") };
        buffers.push((offset, bytes(contents)));
        self
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: String,
    /// The number of work-items in each of 1 to 3 dimensions.
    pub items: Vec<usize>,
    /// The size of a work-group in the same dimensions.
    pub group: Vec<usize>,
    pub args: Vec<Arg>,
    /// How often to run it. The buffers are not reset in between.
    pub runs: usize,
}

impl Launch {
    pub fn new<const N: usize>(kernel: &str, items: [usize; N], group: [usize; N], args: impl Into<Vec<Arg>>) -> Self {
        Self { kernel: kernel.to_owned(), items: items.into(), group: group.into(), args: args.into(), runs: 1 }
    }
}

/// What `clGetKernelArgInfo` says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArgInfo {
    pub type_name: String,
    /// `private`, `global`, `constant` or `local`.
    pub address_space: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// Every buffer after the launch, in the order of the arguments. Other arguments take no place here.
    pub buffers: Vec<ByteBuf>,
    pub stdout: String,
    /// The time of each run on the device's clock.
    pub times: Vec<Duration>,
    /// Empty where the driver does not answer.
    pub arguments: Vec<ArgInfo>,
    /// Where the child's standard output stood afterwards.
    pub(crate) printed: usize,
}

impl Outcome {
    /// The `index`th of [`buffers`](Self::buffers), as elements.
    pub fn buffer<T: Pod>(&self, index: usize) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&self.buffers[index])
    }
}

/// Builds `spirv` once on the current platform and makes the launches in order, each with buffers of its own.
/// A crash, a hang and a write just past the end of a buffer are errors.
pub fn launch(spirv: &[u8], launches: &[Launch]) -> Result<Vec<Outcome>, String> {
    launch_within(spirv, launches, TIME_LIMIT)
}

pub fn launch_within(spirv: &[u8], launches: &[Launch], limit: Duration) -> Result<Vec<Outcome>, String> {
    assert!(env::var_os(FOLDER_VARIABLE).is_none(), "`main` must start with `harness::serve_if_child()`");
    let folder = tempfile::tempdir().expect("a temporary folder");
    let request = postcard::to_stdvec(&(serde_bytes::Bytes::new(spirv), launches)).expect("a serializable request");
    fs::write(folder.path().join("request"), request).expect("a writable temporary folder");

    let platform = Platform::current();
    let prefix = platform.prefix();
    let vendors = prefix.join("etc/OpenCL/vendors");
    assert!(vendors.exists(), "{platform:?} is not installed in {}; see `make help`", prefix.display());
    let mut child = Command::new(env::current_exe().expect("the path of this program"));
    // The driver needs its own prefix's libstdc++, and this program would load the system's first.
    let inherited = env::var_os("LD_LIBRARY_PATH");
    let libraries = [prefix.join("lib")].into_iter().chain(inherited.iter().flat_map(env::split_paths));
    child.env("LD_LIBRARY_PATH", env::join_paths(libraries).expect("a prefix without a colon"));
    child.env("OCL_ICD_VENDORS", vendors).env(FOLDER_VARIABLE, folder.path());
    child.env("POCL_CACHE_DIR", env::var_os("POCL_CACHE_DIR").unwrap_or_else(|| path("target/pocl-cache").into()));
    let stdout = finish_within(&mut child, limit).success();

    let mut outcomes: Vec<Outcome> = (0..launches.len())
        .map_while(|index| postcard::from_bytes(&fs::read(folder.path().join(index.to_string())).ok()?).ok())
        .collect();
    let stopped_at = launches.get(outcomes.len()).map(|launch| format!(" (`{}`)", launch.kernel));
    let failure =
        |why| format!("{platform:?} failed in launch {}{}: {why}", outcomes.len(), stopped_at.as_deref().unwrap_or(""));
    let stdout = stdout.map_err(failure)?;
    if stopped_at.is_some() {
        return Err(failure("the driver ended the process".into()));
    }
    let mut start = 0;
    for outcome in &mut outcomes {
        outcome.stdout = String::from_utf8_lossy(&stdout[start..outcome.printed]).into_owned();
        start = outcome.printed;
    }
    Ok(outcomes)
}

/// In a child started by [`launch`], makes the launches and exits. Anywhere else it does nothing.
pub fn serve_if_child() {
    let Some(folder) = env::var_os(FOLDER_VARIABLE) else { return };
    // SAFETY: the call takes plain integers. A hung kernel must not outlive an interrupted test run.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
    if let Err(why) = serve(Path::new(&folder)) {
        eprintln!("{why}");
        process::exit(1);
    }
    process::exit(0);
}

fn serve(folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let (spirv, launches): (ByteBuf, Vec<Launch>) = postcard::from_bytes(&fs::read(folder.join("request"))?)?;
    let mut stdout = fs::File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let device = Device::open(Platform::current())?;
    let program = device.build(&spirv)?;
    for (index, launch) in launches.iter().enumerate() {
        let mut outcome = device.run(&program, launch)?;
        // SAFETY: a null stream means all streams. Drivers print through C's buffers.
        unsafe { libc::fflush(ptr::null_mut()) };
        outcome.printed = stdout.stream_position()?.try_into()?;
        fs::write(folder.join(index.to_string()), postcard::to_stdvec(&outcome)?)?;
    }
    Ok(())
}
