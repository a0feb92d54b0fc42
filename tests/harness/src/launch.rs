//! Where to launch, what to launch, and what came of it.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use bytemuck::Pod;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Pocl,
    Intel,
    PoclCuda,
    Rusticl,
}

impl Platform {
    /// The one that `SPIRVGEN_PLATFORM` names.
    pub fn current() -> Self {
        match env::var("SPIRVGEN_PLATFORM").as_deref() {
            Err(_) | Ok("pocl") => Self::Pocl,
            Ok("intel") => Self::Intel,
            Ok("pocl-cuda") => Self::PoclCuda,
            Ok("rusticl") => Self::Rusticl,
            Ok(other) => panic!("unknown SPIRVGEN_PLATFORM `{other}`; expected pocl, intel, pocl-cuda or rusticl"),
        }
    }

    /// The value of the option `driver` that the Julia package sets for it.
    pub fn driver(self) -> &'static str {
        match self {
            Self::Pocl => "pocl",
            Self::Intel => "intel-cpu",
            Self::PoclCuda => "pocl-cuda",
            Self::Rusticl => "rusticl",
        }
    }

    /// The output for the driver of one CPU needs that driver.
    pub fn can_run(self, settings: crate::Settings) -> bool {
        let is_for_a_cpu = |driver: &str| [Self::Pocl, Self::Intel].map(Self::driver).contains(&driver);
        let is_for_another =
            |&(name, value): &(&str, &str)| name == "driver" && is_for_a_cpu(value) && value != self.driver();
        !settings.iter().any(is_for_another)
    }

    /// Whether it can run nothing but the output for its own driver.
    pub fn needs_its_name(self) -> bool {
        matches!(self, Self::PoclCuda | Self::Rusticl)
    }

    pub(crate) fn prefix(self) -> PathBuf {
        let default = match self {
            Self::Pocl => ".env/main",
            Self::Intel => ".env/intel",
            Self::PoclCuda => ".env/cuda",
            Self::Rusticl => "/",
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
    /// The global id of the first work-item.
    pub offset: [usize; 3],
    pub args: Vec<Arg>,
    /// How often to run it. The buffers are not reset in between.
    pub runs: usize,
}

impl Launch {
    pub fn new<const N: usize>(kernel: &str, items: [usize; N], group: [usize; N], args: impl Into<Vec<Arg>>) -> Self {
        let (items, group) = (items.into(), group.into());
        Self { kernel: kernel.to_owned(), items, group, offset: [0; 3], args: args.into(), runs: 1 }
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
}

impl Outcome {
    /// The `index`th of [`buffers`](Self::buffers), as elements.
    pub fn buffer<T: Pod>(&self, index: usize) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&self.buffers[index])
    }
}
