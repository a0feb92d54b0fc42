//! Lets a host that has put this library in libspirv's place decide each call: some belong to the real one.

use std::ffi::{c_char, c_int, c_void};
use std::sync::{PoisonError, RwLock};

use safer_ffi::prelude::*;

use super::CompileOptions;
use crate::ffi::{SpirvgenResult, bytes};
use crate::{Error, Output};

pub type Handler = unsafe extern "C" fn(c_int, *const c_char, *mut c_void);

/// The third argument is the `CompileOptions`.
type Interceptor = unsafe extern "C" fn(
    *const u8,
    usize,
    *const c_void,
    Option<Handler>,
    *mut c_void,
) -> Option<repr_c::Box<SpirvgenResult>>;

static INTERCEPTOR: RwLock<Option<Interceptor>> = RwLock::new(None);

/// The interceptor's answer, if there is one and it takes the call.
///
/// # Safety
/// `handler` may be called with `context`.
pub unsafe fn ask(
    module: &[u8],
    options: &CompileOptions<'_>,
    handler: Option<Handler>,
    context: *mut c_void,
) -> Option<Result<Output, Error>> {
    let interceptor = (*INTERCEPTOR.read().unwrap_or_else(PoisonError::into_inner))?;
    let options = std::ptr::from_ref(options).cast();
    // SAFETY: the promise of whoever set it.
    let result: Box<_> = unsafe { interceptor(module.as_ptr(), module.len(), options, handler, context) }?.into();
    let message = result.message.to_string_lossy().into_owned();
    Some(if result.status == 0 { Ok(Output { data: result.data, message }) } else { Err(Error::refused(message)) })
}

#[ffi_export]
fn spirvgen_intercept(interceptor: Option<Interceptor>) {
    *INTERCEPTOR.write().unwrap_or_else(PoisonError::into_inner) = interceptor;
}

#[ffi_export]
unsafe fn spirvgen_result_new(
    status: i32,
    data: *const u8,
    length: usize,
    message: Option<char_p::Ref<'_>>,
) -> repr_c::Box<SpirvgenResult> {
    let message = String::from_utf8_lossy(message.map_or(&[][..], |message| message.to_bytes())).into_owned();
    SpirvgenResult::new(match status {
        // SAFETY: the caller's promise.
        0 => unsafe { bytes(data, length) }.map(|data| Output { data: data.to_vec(), message }),
        _ => Err(Error::refused(message)),
    })
}
