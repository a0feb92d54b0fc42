//! Bytes to a verified LLVM module for a 64-bit SPIR target, or the reason why not.
#![allow(unsafe_code)]

use super::sys::{DataLayout, Module, take_message};
use super::types::MAX_NESTING;
use inkwell::context::Context;
use inkwell::llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use inkwell::llvm_sys::{core::*, ir_reader::LLVMParseIRInContext2, prelude::*, support::LLVMParseCommandLineOptions};
use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::sync::Once;

/// LLVM's layout for spirv64, which a module that names none gets.
pub const DATA_LAYOUT: &CStr =
    c"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1";

const MAX_INPUT: usize = 64 << 20;
const LLVM_VERSION: &str = env!("SPIRVGEN_LLVM_VERSION");
const BITCODE: &[u8] = b"BC\xc0\xde";
const WRAPPER: &[u8] = b"\xde\xc0\x17\x0b";

pub fn read<'c>(context: &'c Context, input: &[u8]) -> Result<Module<'c>, String> {
    let module = match input {
        [] => return Err("the input is empty".into()),
        _ if input.len() > MAX_INPUT => {
            return Err(format!("the input is larger than the limit of {} MB", MAX_INPUT >> 20));
        }
        [0x03, 0x02, 0x23, 0x07, ..] | [0x07, 0x23, 0x02, 0x03, ..] => {
            return Err("the input is SPIR-V already; expected LLVM bitcode or text".into());
        }
        _ if input.starts_with(BITCODE) || input.starts_with(WRAPPER) => read_bitcode(context, input)?,
        _ => read_text(context, input)?,
    };
    if data_layout_text(&module).is_empty() {
        // SAFETY: LLVM copies the string, and nothing has asked for a size yet.
        unsafe { LLVMSetDataLayout(module.0, DATA_LAYOUT.as_ptr()) };
    }
    check_target(&module)?;
    // As in LLVM's own tools, broken debug information is dropped.
    let without_debug_information = |_| {
        // SAFETY: the module is valid memory, and nothing refers into it yet.
        unsafe { inkwell::llvm_sys::debuginfo::LLVMStripModuleDebugInfo(module.0) };
        verify(&module)
    };
    verify(&module)
        .or_else(without_debug_information)
        .map_err(|why| format!("LLVM's verifier rejects the module: {why}"))?;
    Ok(module)
}

fn read_bitcode<'c>(context: &'c Context, input: &[u8]) -> Result<Module<'c>, String> {
    let major = |version: &str| version.split('.').next()?.parse::<u32>().ok();
    if let Some(version) = super::producer::version(input).filter(|version| major(version) > major(LLVM_VERSION)) {
        return Err(format!(
            "the bitcode was written by LLVM {version}, and this spirvgen reads up to LLVM {LLVM_VERSION}"
        ));
    }
    parse(context, input, false).map_err(|why| {
        let why = why.trim_start_matches("input: ").trim_start_matches("error: ");
        format!("the bitcode is truncated or corrupt: {why}")
    })
}

fn read_text<'c>(context: &'c Context, input: &[u8]) -> Result<Module<'c>, String> {
    let text = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input);
    if text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff") {
        return Err("the input is UTF-16 text; LLVM text must be UTF-8".into());
    }
    if text.iter().take(1024).any(|&byte| byte < b'\t') || BITCODE.starts_with(input) {
        return Err("the input is neither LLVM bitcode nor LLVM text".into());
    }
    if text.trim_ascii().is_empty() {
        return Err("the input is empty".into());
    }
    if super::nesting::is_too_deep(text) {
        return Err(format!("types or constants are nested deeper than the limit of {MAX_NESTING}"));
    }
    parse(context, text, true).map_err(|why| format!("the input is neither LLVM bitcode nor valid LLVM text:\n{why}"))
}

/// Without a handler, LLVM prints its warnings and exits on an error. The parser returns errors as well.
extern "C" fn ignore_diagnostic(_: LLVMDiagnosticInfoRef, _: *mut c_void) {}

fn parse<'c>(context: &'c Context, input: &[u8], is_text: bool) -> Result<Module<'c>, String> {
    static CONFIGURE: Once = Once::new();
    // SAFETY: the buffer outlives the parse, and the new module belongs to `context`.
    unsafe {
        // Upgrading debug information runs the verifier, which then ends the process on a broken module.
        // The option belongs to our private copy of LLVM.
        let arguments = [c"spirvgen".as_ptr(), c"-disable-auto-upgrade-debug-info".as_ptr()];
        CONFIGURE.call_once(|| LLVMParseCommandLineOptions(2, arguments.as_ptr(), c"".as_ptr()));
        LLVMContextSetDiagnosticHandler(context.raw(), Some(ignore_diagnostic), std::ptr::null_mut());
        let (start, name) = (input.as_ptr().cast(), c"input".as_ptr());
        let buffer = match is_text {
            // The copy ends in the zero byte that the lexer needs.
            true => LLVMCreateMemoryBufferWithMemoryRangeCopy(start, input.len(), name),
            false => LLVMCreateMemoryBufferWithMemoryRange(start, input.len(), name, 0),
        };
        let (mut module, mut message) = (std::ptr::null_mut(), std::ptr::null_mut());
        let failed = LLVMParseIRInContext2(context.raw(), buffer, &raw mut module, &raw mut message) != 0;
        LLVMDisposeMemoryBuffer(buffer);
        if failed {
            return Err(shortened(&take_message(message)));
        }
        Ok(Module(module, PhantomData))
    }
}

fn shortened(message: &str) -> String {
    message.lines().take(20).map(|line| line.chars().take(300).collect::<String>()).collect::<Vec<_>>().join("\n")
}

fn verify(module: &Module) -> Result<(), String> {
    let mut message = std::ptr::null_mut();
    // SAFETY: LLVM always sets the message.
    let (failed, why) = unsafe {
        (
            LLVMVerifyModule(module.0, LLVMVerifierFailureAction::LLVMReturnStatusAction, &raw mut message),
            take_message(message),
        )
    };
    if failed == 0 { Ok(()) } else { Err(shortened(&why)) }
}

pub fn data_layout_text(module: &Module) -> String {
    // SAFETY: the string is part of the module.
    unsafe { CStr::from_ptr(LLVMGetDataLayoutStr(module.0)) }.to_string_lossy().into_owned()
}

fn check_target(module: &Module) -> Result<(), String> {
    // SAFETY: the string is part of the module.
    let triple = unsafe { CStr::from_ptr(LLVMGetTarget(module.0)) }.to_string_lossy();
    let layout = DataLayout::of(module);
    let problem = match triple.split('-').next().unwrap_or_default() {
        "spir" | "spirv32" => "a 32-bit target",
        "nvptx" | "nvptx64" => "CUDA",
        "amdgcn" | "air64" | "spirv" => "another kind of GPU",
        arch if !(arch.is_empty() || arch == "spir64" || arch.starts_with("spirv64")) => "a host CPU",
        _ if (0..=4).any(|space| layout.pointer_size(space) != 8) => "a 32-bit target, by its data layout",
        _ if layout.is_big_endian() => "a big-endian target",
        _ => return Ok(()),
    };
    Err(format!(
        "the module was compiled for {problem} (`{triple}`); spirvgen takes the 64-bit triples spir64 and spirv64"
    ))
}
