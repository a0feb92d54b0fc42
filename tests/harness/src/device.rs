//! The OpenCL calls. Tests make them in a child process, so a kernel that breaks memory harms no test but its own.

use std::error::Error;
use std::ffi::c_void;
use std::time::Duration;
use std::{ptr, slice};

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use opencl3::error_codes::ClError;
use opencl3::kernel::{self, Kernel};
use opencl3::memory::{self, Buffer, CL_MEM_READ_WRITE, CL_MEM_SVM_FINE_GRAIN_BUFFER, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use serde_bytes::ByteBuf;

use crate::{Arg, ArgInfo, Launch, Outcome, Platform};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

// From cl_ext_buffer_device_address.
const MEM_DEVICE_PRIVATE_ADDRESS: u64 = 0x5000;
const MEM_DEVICE_ADDRESS: u32 = 0x5001;
const KERNEL_EXEC_INFO_DEVICE_POINTERS: u32 = 0x5002;

const SPIRV_MAGIC: u32 = 0x0723_0203;

/// Follows every buffer, and must still be there after the launch.
const GUARD: [u8; 64] = [0xDB; 64];

pub struct Device {
    queue: CommandQueue,
    pub context: Context,
    /// Whether plain buffers tell their address. Otherwise addresses come from shared virtual memory.
    addressed: bool,
}

pub enum Memory<'a> {
    Plain { buffer: Buffer<u8>, size: usize },
    Shared { bytes: &'a mut [u8], context: &'a Context },
}

impl Memory<'_> {
    pub fn address(&self) -> Result<u64> {
        match self {
            Self::Plain { buffer, .. } => {
                let bytes = memory::get_mem_object_data(buffer.get(), MEM_DEVICE_ADDRESS).map_err(ClError)?;
                Ok(u64::from_le_bytes(bytes[..8].try_into()?))
            }
            Self::Shared { bytes, .. } => Ok(bytes.as_ptr() as u64),
        }
    }
}

impl Drop for Memory<'_> {
    fn drop(&mut self) {
        if let Self::Shared { bytes, context } = self {
            // SAFETY: allocated by `svm_alloc` in this context, and the launch is over.
            unsafe { memory::svm_free(context.get(), bytes.as_mut_ptr().cast()) }.expect("clSVMFree");
        }
    }
}

impl Device {
    pub fn open(platform: Platform) -> Result<Self> {
        let (name, kind) = match platform {
            Platform::Pocl => ("Portable", CL_DEVICE_TYPE_CPU),
            Platform::Intel => ("Intel", CL_DEVICE_TYPE_CPU),
            Platform::PoclCuda => ("Portable", CL_DEVICE_TYPE_GPU),
            Platform::Rusticl => ("rusticl", CL_DEVICE_TYPE_ALL),
        };
        let id = opencl3::platform::get_platforms()?
            .iter()
            .filter(|platform| platform.name().is_ok_and(|full| full.contains(name)))
            .find_map(|platform| platform.get_devices(kind).ok()?.first().copied())
            .ok_or("the ICD loader finds no such device")?;
        let device = opencl3::device::Device::new(id);
        let context = Context::from_device(&device)?;
        let queue = CommandQueue::create_default_with_properties(&context, CL_QUEUE_PROFILING_ENABLE, 0)?;
        Ok(Self { queue, context, addressed: device.extensions()?.contains("cl_ext_buffer_device_address") })
    }

    /// Of SPIR-V or OpenCL C.
    pub fn build(&self, code: &[u8]) -> Result<Program> {
        if code.starts_with(&SPIRV_MAGIC.to_le_bytes()) {
            return Ok(Program::create_and_build_from_il(&self.context, code, "-cl-kernel-arg-info")?);
        }
        Ok(Program::create_and_build_from_source(&self.context, str::from_utf8(code)?, "-cl-std=CL3.0")?)
    }

    pub fn allocate(&self, contents: &[u8], needs_address: bool) -> Result<Memory<'_>> {
        let guarded = [contents, &GUARD].concat();
        let (size, context) = (guarded.len(), &self.context);
        // SAFETY: each allocation has `size` bytes, and the write blocks until `guarded` has been read.
        unsafe {
            if needs_address && !self.addressed {
                let flags = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER;
                let start: *mut u8 = memory::svm_alloc(context.get(), flags, size, 0).map_err(ClError)?.cast();
                start.copy_from(guarded.as_ptr(), size);
                return Ok(Memory::Shared { bytes: slice::from_raw_parts_mut(start, size), context });
            }
            let properties: &[u64] = if needs_address { &[MEM_DEVICE_PRIVATE_ADDRESS, 1, 0] } else { &[0] };
            let mut buffer =
                Buffer::create_with_properties(context, properties.as_ptr(), CL_MEM_READ_WRITE, size, ptr::null_mut())?;
            self.queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, &guarded, &[])?;
            Ok(Memory::Plain { buffer, size })
        }
    }

    pub fn read(&self, memory: &Memory) -> Result<ByteBuf> {
        let mut contents = match memory {
            Memory::Shared { bytes, .. } => bytes.to_vec(),
            Memory::Plain { buffer, size } => {
                let mut contents = vec![0; *size];
                // SAFETY: the buffer has `size` bytes, and the read blocks.
                unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut contents, &[]) }?;
                contents
            }
        };
        if contents.split_off(contents.len() - GUARD.len()) != GUARD {
            return Err("the kernel wrote past the end of a buffer".into());
        }
        Ok(contents.into())
    }

    fn bind(&self, kernel: &Kernel, args: &[Arg]) -> Result<Vec<Memory<'_>>> {
        let (mut memories, mut addresses) = (Vec::new(), Vec::new());
        for (index, arg) in (0..).zip(args) {
            let set = |size: usize, value: *const c_void| {
                // SAFETY: `value` is null or has `size` bytes.
                unsafe { kernel::set_kernel_arg(kernel.get(), index, size, value) }
                    .map_err(|code| format!("argument {index} of {size} bytes: {}", ClError(code)))
            };
            match arg {
                Arg::Local(size) => set(*size, ptr::null())?,
                Arg::Buffer(contents) => {
                    let memory = self.allocate(contents, false)?;
                    let Memory::Plain { buffer, .. } = &memory else { unreachable!("it needs no address") };
                    set(size_of::<usize>(), ptr::from_ref(&buffer.get()).cast())?;
                    memories.push(memory);
                }
                Arg::Value { bytes, buffers } => {
                    let mut bytes = bytes.to_vec();
                    for (offset, contents) in buffers {
                        let memory = self.allocate(contents, true)?;
                        let address = memory.address()?;
                        bytes[*offset..][..8].copy_from_slice(&address.to_le_bytes());
                        addresses.push(address);
                        memories.push(memory);
                    }
                    set(bytes.len(), bytes.as_ptr().cast())?;
                }
            }
        }
        if !addresses.is_empty() {
            self.expose(kernel, &addresses)?;
        }
        Ok(memories)
    }

    /// Names the buffers that `kernel` reaches through addresses in its by-value arguments.
    pub fn expose(&self, kernel: &Kernel, addresses: &[u64]) -> Result<()> {
        let key = if self.addressed { KERNEL_EXEC_INFO_DEVICE_POINTERS } else { kernel::CL_KERNEL_EXEC_INFO_SVM_PTRS };
        // SAFETY: the size is that of the list.
        unsafe { kernel::set_kernel_exec_info(kernel.get(), key, 8 * addresses.len(), addresses.as_ptr().cast()) }
            .map_err(|code| ClError(code).into())
    }

    /// Runs `kernel` to its end, and gives its time on the device's clock.
    pub fn time(&self, kernel: &Kernel, items: &[usize], group: &[usize]) -> Result<Duration> {
        self.time_from(kernel, [0; 3], items, group)
    }

    fn time_from(&self, kernel: &Kernel, offset: [usize; 3], items: &[usize], group: &[usize]) -> Result<Duration> {
        assert_eq!(items.len(), group.len(), "dimensions of items and of a group");
        let (dimensions, items, group) = (items.len().try_into()?, items.as_ptr(), group.as_ptr());
        // SAFETY: each list has at least `dimensions` entries.
        let event = unsafe {
            self.queue.enqueue_nd_range_kernel(kernel.get(), dimensions, offset.as_ptr(), items, group, &[])
        }?;
        self.queue.finish()?;
        Ok(Duration::from_nanos(event.profiling_command_end()? - event.profiling_command_start()?))
    }

    pub fn run(&self, program: &Program, launch: &Launch) -> Result<Outcome> {
        let kernel = Kernel::create(program, &launch.kernel)?;
        let memories = self.bind(&kernel, &launch.args)?;
        let time = |_| self.time_from(&kernel, launch.offset, &launch.items, &launch.group);
        let times = (0..launch.runs).map(time).collect::<Result<_>>()?;
        Ok(Outcome {
            buffers: memories.iter().map(|memory| self.read(memory)).collect::<Result<_>>()?,
            times,
            arguments: (0..kernel.num_args()?).map_while(|index| argument_info(&kernel, index)).collect(),
            ..Outcome::default()
        })
    }
}

fn argument_info(kernel: &Kernel, index: u32) -> Option<ArgInfo> {
    let address_space = match kernel.get_arg_address_qualifier(index).ok()? {
        kernel::CL_KERNEL_ARG_ADDRESS_GLOBAL => "global",
        kernel::CL_KERNEL_ARG_ADDRESS_LOCAL => "local",
        kernel::CL_KERNEL_ARG_ADDRESS_CONSTANT => "constant",
        _ => "private",
    };
    Some(ArgInfo { type_name: kernel.get_arg_type_name(index).ok()?, address_space: address_space.to_owned() })
}
