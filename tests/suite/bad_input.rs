//! Input that is not a kernel module gets a message with the cause; an untidy one gives what the clean one gives.

use harness::{Arg, Launch, Trial, corpus, must};
use rspirv::spirv::Op;

use crate::support::{Spirv, assert_says, kernel, llvm, refusal};

pub fn tests() -> Vec<Trial> {
    harness::tests![
        empty,
        truncated_bitcode,
        truncated_text,
        not_llvm_at_all,
        spirv_by_mistake,
        bitcode_of_a_newer_llvm,
        module_for_another_target,
        module_without_a_kernel,
        module_that_llvm_rejects,
        broken_debug_information,
        wrapped_bitcode,
        text_with_crlf_or_a_byte_order_mark,
        text_with_typed_pointers,
        kernel_name_with_spaces_and_unicode,
    ]
}

const CASE: &str = "julia-1.12/mapreduce_sum_i128";
const STORE: &str = "store i64 %n, ptr addrspace(1) %p";

fn compile(module: impl AsRef<[u8]>) -> Vec<u8> {
    must(harness::compile(module, &[]))
}

fn empty() {
    assert_says(&refusal("", &[]), &["empty"]);
}

fn truncated_bitcode() {
    let module = corpus::bitcode(CASE);
    for length in (4..module.len() - 8).step_by(97) {
        assert_says(&refusal(&module[..length], &[]), &["bitcode", "truncated"]);
    }
}

fn truncated_text() {
    let module = kernel(STORE, "");
    assert_says(&refusal(&module[..module.find("%n, ptr").unwrap()], &[]), &[":5:", "expected"]);
}

fn not_llvm_at_all() {
    let inputs: [&[u8]; 4] =
        [b"function f(x)\n    x + 1\nend\n", b"\x7fELF\x02\x01\x01\0\0\0", b"\x1f\x8b\x08\0\xff\xfe", &[0; 64]];
    for input in inputs {
        assert_says(&refusal(input, &[]), &["LLVM bitcode"]);
    }
}

fn spirv_by_mistake() {
    assert_says(&refusal(compile(kernel(STORE, "")), &[]), &["SPIR-V", "already"]);
}

/// The identification block comes first. From bit 0 of its body it spells "LLVM22.x.y" in 6-bit characters.
fn as_if_from_llvm_99(bitcode: &mut [u8]) {
    let spell = |text: [u8; 3]| text.iter().rev().fold(0, |bits, &it| bits << 6 | u32::from(it));
    let (m, two, nine) = (26 + 12, 52 + 2, 52 + 9);
    for bit in 0..64 * 8 {
        let window: &mut [u8; 4] = (&mut bitcode[bit / 8..][..4]).try_into().unwrap();
        let word = u32::from_le_bytes(*window);
        if word >> (bit % 8) & 0x3FFFF == spell([m, two, two]) {
            *window = (word ^ (spell([m, two, two]) ^ spell([m, nine, nine])) << (bit % 8)).to_le_bytes();
            return;
        }
    }
    panic!("the bitcode names no LLVM 22");
}

fn bitcode_of_a_newer_llvm() {
    let mut bitcode = llvm("llvm-as", &[], kernel(STORE, ""));
    as_if_from_llvm_99(&mut bitcode);
    assert_says(&refusal(bitcode, &[]), &["99.1", "22.1"]);
}

fn module_for_another_target() {
    for triple in ["x86_64-unknown-linux-gnu", "nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa", "spirv-unknown-vulkan"] {
        assert_says(&refusal(kernel(STORE, "").replace("spirv64-unknown-unknown", triple), &[]), &[triple]);
    }
    for triple in ["spirv32-unknown-unknown", "spir-unknown-unknown"] {
        assert_says(&refusal(kernel(STORE, "").replace("spirv64-unknown-unknown", triple), &[]), &[triple, "64"]);
    }
    assert_says(&refusal(kernel(STORE, "").replace("e-i64:64", "e-p:32:32-i64:64"), &[]), &["data layout"]);
    assert_says(&refusal(kernel(STORE, "").replace("e-i64:64", "E-i64:64"), &[]), &["big-endian"]);
}

fn module_without_a_kernel() {
    for body in ["", "define spir_func void @f() { ret void }", "declare spir_kernel void @k()"] {
        assert_says(&refusal(harness::module(body), &[]), &["no kernel"]);
    }
}

/// With debug information, LLVM's own readers verify the module and abort the process if it is broken.
fn module_that_llvm_rejects() {
    let text = kernel("%a = add i64 %b, 1\n  %b = add i64 %a, 1", "");
    for module in [llvm("llvm-as", &["--disable-verify"], &text), text.into_bytes()] {
        assert_says(&refusal(module, &[]), &["does not dominate"]);
    }
}

/// LLVM's own tools drop it and go on, and GPUCompiler strips it for the stock back ends.
fn broken_debug_information() {
    let wrong_function = "!30 = !DILocation(line: 1, scope: !5)";
    assert!(compile(kernel(&format!("{STORE}, !dbg !30"), wrong_function)) == compile(kernel(STORE, "")));
}

fn wrapped_bitcode() {
    let clean = corpus::bitcode(CASE);
    let header = [0x0B17_C0DE, 0, 20, clean.len() as u32, 0].map(u32::to_le_bytes);
    let wrapped = [header.as_flattened(), &clean, &[0; 12]].concat();
    assert!(compile(&wrapped) == compile(clean));
    assert_says(&refusal(&wrapped[..wrapped.len() / 2], &[]), &["bitcode"]);
}

fn text_with_crlf_or_a_byte_order_mark() {
    let bitcode = corpus::bitcode(CASE);
    let text = String::from_utf8(llvm("llvm-dis", &[], &bitcode)).unwrap();
    let clean = compile(bitcode);
    for variant in [text.replace('\n', "\r\n"), format!("\u{FEFF}{text}"), text.trim_end().to_owned(), text] {
        assert!(compile(variant) == clean);
    }
}

fn text_with_typed_pointers() {
    let opaque = kernel(&format!("%q = getelementptr i64, ptr addrspace(1) %p, i64 1\n  {STORE}"), "");
    assert!(compile(opaque.replace("ptr addrspace(1)", "i64 addrspace(1)*")) == compile(opaque));
}

fn kernel_name_with_spaces_and_unicode() {
    let name = "∇² of ψ!";
    let module = kernel(STORE, "").replace("@k(", &format!("@\"{name}\"("));
    assert_eq!(Spirv::of(&module, &[]).strings(Op::EntryPoint), [name]);
    let launch = Launch::new(name, [1], [1], [Arg::buffer(&[0u64]), Arg::value(7u64)]);
    assert_eq!(harness::run(&module, &[], &[launch])[0].buffer::<u64>(0), [7]);
}
