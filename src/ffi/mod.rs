//! The C ABI. `include/spirvgen.h` is generated from this file, doc comments included: `make header`.
#![allow(unsafe_code)]

mod libspirv;

use std::ffi::{CStr, CString, c_char};
use std::{ptr, slice};

use safer_ffi::prelude::*;

use crate::error::Kind;
use crate::{Error, Options, Output};

const NO_RESULT: &CStr = c"the result is NULL";

/// Options for any number of calls. Several threads may read one at once.
#[derive_ReprC]
#[repr(opaque)]
pub struct SpirvgenOptions {
    options: Options,
    /// The first failure to set one, so that a caller who ignores statuses never compiles with the wrong options.
    failure: Option<Error>,
}

/// What a call produced, or why it failed. Release it with `spirvgen_result_free`.
#[derive_ReprC]
#[repr(opaque)]
pub struct SpirvgenResult {
    status: i32,
    data: Vec<u8>,
    message: CString,
}

impl SpirvgenResult {
    fn new(result: Result<Output, Error>) -> repr_c::Box<Self> {
        let (status, data, message) = match result {
            Ok(output) => (0, output.data, output.message),
            Err(error) => (error.kind() as i32, Vec::new(), error.to_string()),
        };
        Box::new(Self { status, data, message: c_string(&message) }).into()
    }
}

/// A message can quote names from the module, and those can hold any byte.
fn c_string(message: &str) -> CString {
    CString::new(message.replace('\0', "\\00")).unwrap_or_default()
}

/// # Safety
/// `module` is null or points to `length` bytes that stay readable for `'a`.
unsafe fn bytes<'a>(module: *const u8, length: usize) -> Result<&'a [u8], Error> {
    match length {
        0 => Ok(&[]),
        _ if module.is_null() => Err(Error::usage(format!("the module is NULL, but its length is {length}"))),
        _ if isize::try_from(length).is_err() => Err(Error::usage(format!("the length {length} is out of range"))),
        // SAFETY: the caller's promise, with null and an impossible length ruled out.
        _ => Ok(unsafe { slice::from_raw_parts(module, length) }),
    }
}

/// `action` catches its own panics.
///
/// # Safety
/// `module` is null or points to `length` readable bytes.
unsafe fn call(
    action: fn(&[u8], &Options) -> Result<Output, Error>,
    module: *const u8,
    length: usize,
    options: Option<&SpirvgenOptions>,
) -> repr_c::Box<SpirvgenResult> {
    // SAFETY: the caller's promise.
    let module = unsafe { bytes(module, length) };
    SpirvgenResult::new(module.and_then(|module| match options {
        None => action(module, &Options::default()),
        Some(SpirvgenOptions { failure: Some(error), .. }) => Err(error.clone()),
        Some(SpirvgenOptions { options, .. }) => action(module, options),
    }))
}

fn text<'a>(what: &str, string: Option<char_p::Ref<'a>>) -> Result<&'a str, Error> {
    let bytes = string.ok_or_else(|| Error::usage(format!("an option's {what} is NULL")))?.to_bytes();
    str::from_utf8(bytes).map_err(|_| Error::usage(format!("an option's {what} is not UTF-8")))
}

/// The version of this interface: 1. Adding a function or an option does not change it.
#[ffi_export]
fn spirvgen_abi_version() -> u32 {
    1
}

/// The library's version, such as "0.1.0". The string is static.
#[ffi_export]
fn spirvgen_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// A digest of the library's source, to key caches of compiled kernels with. The string is static.
#[ffi_export]
fn spirvgen_build_id() -> *const c_char {
    concat!(env!("SPIRVGEN_BUILD_ID"), "\0").as_ptr().cast()
}

/// The version of the LLVM that reads modules. The string is static.
#[ffi_export]
fn spirvgen_llvm_version() -> *const c_char {
    concat!(env!("SPIRVGEN_LLVM_VERSION"), "\0").as_ptr().cast()
}

/// The default options. Never NULL. Release them with `spirvgen_options_free`.
#[ffi_export]
fn spirvgen_options_new() -> repr_c::Box<SpirvgenOptions> {
    Box::new(SpirvgenOptions { options: Options::default(), failure: None }).into()
}

/// Sets one option, such as "spirv-version" to "1.2"; docs/options.md lists them.
/// Returns `SPIRVGEN_DONE` or `SPIRVGEN_USAGE`. The first failure is remembered:
/// every later call with these options gives a result with its message.
#[ffi_export]
fn spirvgen_options_set(
    options: Option<&mut SpirvgenOptions>,
    name: Option<char_p::Ref<'_>>,
    value: Option<char_p::Ref<'_>>,
) -> i32 {
    let Some(SpirvgenOptions { options, failure }) = options else { return Kind::Usage as i32 };
    let Err(error) = text("name", name).and_then(|name| options.set(name, text("value", value)?)) else { return 0 };
    failure.get_or_insert(error).kind() as i32
}

/// Releases options. NULL is ignored.
#[ffi_export]
fn spirvgen_options_free(options: Option<repr_c::Box<SpirvgenOptions>>) {
    drop(options);
}

/// Compiles `length` bytes of LLVM bitcode or text to SPIR-V. NULL options mean the defaults.
/// The result is never NULL, and does not refer to `module` or `options`.
#[ffi_export]
unsafe fn spirvgen_compile(
    module: *const u8,
    length: usize,
    options: Option<&SpirvgenOptions>,
) -> repr_c::Box<SpirvgenResult> {
    // SAFETY: the caller's promise.
    unsafe { call(crate::compile, module, length, options) }
}

/// Like `spirvgen_compile`, but the data is the legalized module as LLVM text.
#[ffi_export]
unsafe fn spirvgen_legalize(
    module: *const u8,
    length: usize,
    options: Option<&SpirvgenOptions>,
) -> repr_c::Box<SpirvgenResult> {
    // SAFETY: the caller's promise.
    unsafe { call(crate::legalize, module, length, options) }
}

/// Like `spirvgen_compile`, but the data describes the kernels, what they need from a device
/// and what each pass changed: as text, or as JSON if the option "json" is "true".
#[ffi_export]
unsafe fn spirvgen_inspect(
    module: *const u8,
    length: usize,
    options: Option<&SpirvgenOptions>,
) -> repr_c::Box<SpirvgenResult> {
    // SAFETY: the caller's promise.
    unsafe { call(crate::inspect, module, length, options) }
}

/// `SPIRVGEN_DONE`, or the kind of failure. A NULL result gives `SPIRVGEN_USAGE`.
#[ffi_export]
fn spirvgen_result_status(result: Option<&SpirvgenResult>) -> i32 {
    result.map_or(Kind::Usage as i32, |result| result.status)
}

/// The output, with its size in bytes in `*length` unless `length` is NULL. Text has no terminator.
/// After a failure, NULL and 0. It lives as long as the result.
#[ffi_export]
fn spirvgen_result_data(result: Option<&SpirvgenResult>, length: Option<Out<'_, usize>>) -> *const u8 {
    let data = result.filter(|result| result.status == 0).map(|result| &result.data);
    if let Some(length) = length {
        length.write(data.map_or(0, Vec::len));
    }
    data.map_or(ptr::null(), |data| data.as_ptr())
}

/// After a failure, all the errors; otherwise what "print-after" asked for, or "". UTF-8 and never NULL.
/// It lives as long as the result.
#[ffi_export]
fn spirvgen_result_message(result: Option<&SpirvgenResult>) -> *const c_char {
    result.map_or(NO_RESULT, |result| &result.message).as_ptr()
}

/// Releases a result. NULL is ignored.
#[ffi_export]
fn spirvgen_result_free(result: Option<repr_c::Box<SpirvgenResult>>) {
    drop(result);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_result_and_the_next_call_works() {
        let module = include_bytes!("../../tests/corpus/julia-1.12/mapreduce_sum_f32.bc");
        let faulty = |module: &[u8], options: &Options| {
            crate::error::catch_panics(|| crate::compile(module, options).map(|_| panic!("a planted\0fault")))
        };
        // SAFETY: the length is the module's.
        let [first, next] =
            [faulty, crate::compile].map(|action| unsafe { call(action, module.as_ptr(), module.len(), None) });
        assert_eq!((first.status, next.status), (3, 0));
        assert!(first.message.to_str().unwrap().contains("a planted\\00fault"));
    }
}
