//! The C interface of libspirv, through which GPUCompiler calls its back end. `include/libspirv.h` documents it.
#![allow(non_snake_case)]

mod extensions;
mod intercept;

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::io::{self, Write};
use std::ptr;

use once_cell::sync::Lazy;
use safer_ffi::prelude::*;

use super::{bytes, c_string};
use crate::{Error, Options};

const DATA_LAYOUT_32: &CStr =
    c"e-p:32:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1";

const SEVERITY_ERROR: c_int = 0;
const SEVERITY_NOTE: c_int = 3;

#[derive_ReprC]
#[repr(C)]
pub struct CompileOptions<'a> {
    is_64_bit: c_int,
    major: c_uint,
    minor: c_uint,
    extensions: Option<char_p::Ref<'a>>,
    level: c_int,
}

/// Words, because a client may hand the start to a function that reads words.
#[derive_ReprC]
#[repr(opaque)]
pub struct Buffer(Vec<u32>);

impl Buffer {
    fn new(spirv: &[u8]) -> repr_c::Box<Self> {
        Box::new(Self(spirv.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect())).into()
    }
}

impl CompileOptions<'_> {
    fn translate(&self) -> Result<Options, Error> {
        if self.is_64_bit == 0 {
            return Err(Error::usage("spirv32 is not supported: spirvgen compiles for spirv64 only".into()));
        }
        if !(0..=3).contains(&self.level) {
            return Err(Error::usage(format!("unknown optimization level {}; expected 0 to 3", self.level)));
        }
        let mut options = Options::default();
        options.set("optimize", if self.level == 0 { "false" } else { "true" })?;
        if (self.major, self.minor) != (0, 0) {
            options.set("spirv-version", &format!("{}.{}", self.major, self.minor))?;
        }
        let list = String::from_utf8_lossy(self.extensions.map_or(&[][..], |list| list.to_bytes()));
        for item in list.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            apply(&mut options, item.strip_prefix('+').unwrap_or(item))?;
        }
        Ok(options)
    }
}

/// One item of the list of extensions.
fn apply(options: &mut Options, item: &str) -> Result<(), Error> {
    let mut known = extensions::KNOWN.iter().map(|name| name.to_string_lossy());
    if let Some(setting) = item.strip_prefix("spirvgen:") {
        let malformed = || Error::usage(format!("`{item}` is not of the form spirvgen:NAME=VALUE"));
        let (name, value) = setting.split_once('=').ok_or_else(malformed)?;
        options.set(name, value)?;
    } else if item == "all" {
        for name in known {
            options.set("extension", &name)?;
        }
    } else if known.any(|name| name == item) {
        options.set("extension", item)?;
    } else {
        return Err(Error::usage(format!("unknown SPIR-V extension `{item}`")));
    }
    Ok(())
}

fn give<T>(place: Option<Out<'_, T>>, value: T) {
    if let Some(place) = place {
        place.write(value);
    }
}

#[ffi_export]
unsafe fn SPIRVCompile<'a>(
    module: *const u8,
    length: usize,
    options: Option<&'a CompileOptions<'a>>,
    handler: Option<intercept::Handler>,
    context: *mut c_void,
    spirv: Option<Out<'_, Option<repr_c::Box<Buffer>>>>,
    message: Option<Out<'_, Option<char_p::Box>>>,
) -> c_int {
    let result = options.ok_or_else(|| Error::usage("the options are NULL".into())).and_then(|options| {
        // SAFETY: the caller's promise.
        let module = unsafe { bytes(module, length) }?;
        // SAFETY: the caller's promise.
        let answer = unsafe { intercept::ask(module, options, handler, context) };
        answer.unwrap_or_else(|| crate::compile(module, &options.translate()?))
    });
    let (severity, text) = match &result {
        Ok(output) => (SEVERITY_NOTE, c_string(&output.message)),
        Err(error) => (SEVERITY_ERROR, c_string(&error.to_string())),
    };
    match handler {
        _ if text.is_empty() => {}
        // SAFETY: the handler and its context are the caller's, and the text outlives the call.
        Some(handler) => unsafe { handler(severity, text.as_ptr(), context) },
        None if result.is_ok() => _ = io::stderr().write_all(text.as_bytes()),
        None => {}
    }
    give(spirv, result.as_ref().ok().map(|output| Buffer::new(&output.data)));
    give(message, result.is_err().then(|| text.into()));
    result.is_err().into()
}

#[ffi_export]
fn SPIRVGetBufferStart(buffer: Option<&Buffer>) -> *const c_char {
    buffer.map_or(ptr::null(), |buffer| buffer.0.as_ptr().cast())
}

#[ffi_export]
fn SPIRVGetBufferSize(buffer: Option<&Buffer>) -> usize {
    buffer.map_or(0, |buffer| size_of_val(&buffer.0[..]))
}

#[ffi_export]
fn SPIRVDisposeMemoryBuffer(buffer: Option<repr_c::Box<Buffer>>) {
    drop(buffer);
}

#[ffi_export]
fn SPIRVDisposeMessage(message: Option<char_p::Box>) {
    drop(message);
}

#[ffi_export]
fn SPIRVGetExtensions(count: Option<Out<'_, usize>>) -> *const char_p::Ref<'static> {
    static NAMES: Lazy<Vec<char_p::Ref<'static>>> =
        Lazy::new(|| extensions::KNOWN.iter().map(|&name| name.into()).collect());
    give(count, NAMES.len());
    NAMES.as_ptr()
}

#[ffi_export]
fn SPIRVGetDataLayout(is_64_bit: c_int) -> *const c_char {
    if is_64_bit == 0 { DATA_LAYOUT_32 } else { crate::llvm::DATA_LAYOUT }.as_ptr()
}

#[ffi_export]
fn SPIRVGetLLVMVersion(major: Option<Out<'_, c_uint>>, minor: Option<Out<'_, c_uint>>, patch: Option<Out<'_, c_uint>>) {
    let numbers = env!("SPIRVGEN_LLVM_VERSION").split(|it: char| !it.is_ascii_digit());
    for (place, number) in [major, minor, patch].into_iter().zip(numbers) {
        give(place, number.parse().unwrap_or(0));
    }
}
