//! A built `libspirvgen.so`, loaded and called as Julia does it.

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;
use std::slice;

use crate::{Settings, must};

type Handle = *mut c_void;

pub struct Library(libloading::Library);

impl Library {
    pub fn open(file: &Path) -> Self {
        // SAFETY: loading runs LLVM's static constructors, which touch the library's own data only.
        Self(unsafe { libloading::Library::new(file) }.unwrap_or_else(|error| panic!("{}: {error:?}", file.display())))
    }

    /// # Safety
    /// `F` is the type that `include/spirvgen.h` gives `spirvgen_NAME`.
    unsafe fn function<F: Copy>(&self, name: &str) -> F {
        // SAFETY: the caller's promise.
        *must(unsafe { self.0.get(format!("spirvgen_{name}").as_bytes()) })
    }

    pub fn compile(&self, module: &[u8], settings: Settings) -> Result<Vec<u8>, String> {
        self.call("compile", module, settings)
    }

    pub fn inspect(&self, module: &[u8], settings: Settings) -> Result<Vec<u8>, String> {
        self.call("inspect", module, settings)
    }

    fn call(&self, action: &str, module: &[u8], settings: Settings) -> Result<Vec<u8>, String> {
        // SAFETY: the types are the header's, and each handle is released after its last use.
        unsafe {
            let options = self.function::<extern "C" fn() -> Handle>("options_new")();
            let set: extern "C" fn(Handle, *const c_char, *const c_char) -> i32 = self.function("options_set");
            for (name, value) in settings {
                // A failure comes back in the result.
                set(options, must(CString::new(*name)).as_ptr(), must(CString::new(*value)).as_ptr());
            }
            let action: extern "C" fn(*const u8, usize, Handle) -> Handle = self.function(action);
            let result = action(module.as_ptr(), module.len(), options);
            let answer = if self.function::<extern "C" fn(Handle) -> i32>("result_status")(result) == 0 {
                let mut length = 0;
                let data: extern "C" fn(Handle, &mut usize) -> *const u8 = self.function("result_data");
                Ok(slice::from_raw_parts(data(result, &mut length), length).to_vec())
            } else {
                let message: extern "C" fn(Handle) -> *const c_char = self.function("result_message");
                Err(CStr::from_ptr(message(result)).to_string_lossy().into_owned())
            };
            self.function::<extern "C" fn(Handle)>("result_free")(result);
            self.function::<extern "C" fn(Handle)>("options_free")(options);
            answer
        }
    }
}
