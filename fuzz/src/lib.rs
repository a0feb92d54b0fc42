//! What the fuzz targets share.

use spirvgen::Options;

/// Any bytes, as the inside of an LLVM string or quoted name.
pub fn escape(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("\\{byte:02X}")).collect()
}

/// The module may be refused, but not for a fault of the compiler's.
pub fn compile(layout: &str, body: &str, options: &Options) {
    let module = format!("target datalayout = \"{layout}\"\ntarget triple = \"spirv64-unknown-unknown\"\n{body}");
    if let Err(error) = spirvgen::compile(module.as_bytes(), options) {
        assert!(!error.to_string().starts_with("internal error"), "{error}\n{module}");
    }
}

pub const LAYOUT: &str = "e-i64:64-i128:128-G1";

/// Its offsets, sizes and alignments all come from the data layout.
pub const KERNEL: &str = "
%Fields = type { i8, i128, <3 x i16>, half, double, ptr addrspace(1), i24 }
@constant = addrspace(2) constant %Fields zeroinitializer
define spir_kernel void @k(ptr addrspace(1) %out, ptr byval(%Fields) %argument, i1 %first) {
  %a = load %Fields, ptr %argument
  %b = load %Fields, ptr addrspace(2) @constant
  %chosen = select i1 %first, %Fields %a, %Fields %b
  %at = getelementptr %Fields, ptr addrspace(1) %out, i64 1
  store %Fields %chosen, ptr addrspace(1) %at
  ret void
}";
