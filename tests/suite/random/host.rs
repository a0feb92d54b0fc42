//! Runs kernels on the host's processor with LLVM's `lli`, where all address spaces are one.

use std::fmt::Write;
use std::fs;
use std::time::Duration;

use super::generator::{INPUT, Module};
use super::{ROWS, input};

/// In place of the declaration of an OpenCL function, a definition by LLVM's own operations.
fn define_built_in(line: &str) -> Option<String> {
    let (of, rest) = line.strip_prefix("declare ")?.split_once(" @")?;
    let (symbol, types) = rest.split_once('(')?;
    // The host is the one work-item of its group.
    if let Some(variable) = symbol.strip_prefix("__spirv_BuiltIn") {
        let answer = u8::from(variable.ends_with("Size") || variable == "NumWorkgroups");
        return Some(format!("define internal {of} @{symbol}({types} {{ ret {of} {answer} }}"));
    }
    if symbol == "__pocl_work_group_alloca" {
        let body = "%size = add i64 %own, %more\n%room = call ptr @memalign(i64 %align, i64 %size)\nret ptr %room";
        let head = format!("define internal ptr @{symbol}(i64 %own, i64 %align, i64 %more)");
        return Some(format!("declare ptr @memalign(i64, i64)\n{head} {{\n{body}\n}}"));
    }
    let mangled = symbol.strip_prefix("_Z")?;
    let (length, rest) = mangled.split_at(mangled.find(|letter: char| !letter.is_ascii_digit())?);
    let name = rest[..length.parse().ok()?].trim_start_matches("__spirv_ocl_");
    let types: Vec<_> = types.strip_suffix(')')?.split(", ").collect();
    let parameters =
        types.iter().zip('a'..).map(|(of, letter)| format!("{of} %{letter}")).collect::<Vec<_>>().join(", ");
    let body = match name {
        "s_mul_hi" | "u_mul_hi" => {
            let (extend, width) = (if name == "s_mul_hi" { "sext" } else { "zext" }, &of[1..]);
            format!(
                "%x = {extend} {of} %a to i128\n%y = {extend} {of} %b to i128\n%product = mul i128 %x, %y
                 %high = lshr i128 %product, {width}\n%r = trunc i128 %high to {of}"
            )
        }
        "clz" => format!("%r = call {of} @llvm.ctlz({parameters}, i1 false)"),
        "ctz" => format!("%r = call {of} @llvm.cttz({parameters}, i1 false)"),
        "popcount" => format!("%r = call {of} @llvm.ctpop({parameters})"),
        "atomic_cmpxchg" | "atom_cmpxchg" => {
            format!("%both = cmpxchg {parameters} monotonic monotonic\n%r = extractvalue {{{of}, i1}} %both, 0")
        }
        _ if name.starts_with("atom") => {
            let operation = name.split_once('_')?.1;
            let sign = if matches!(operation, "min" | "max") && symbol.ends_with(['j', 'm']) { "u" } else { "" };
            format!("%r = atomicrmw {sign}{operation} {parameters} monotonic")
        }
        _ => format!("%r = call {of} @llvm.{name}({parameters})"),
    };
    Some(format!("define internal {of} @{symbol}({parameters}) {{\n{body}\nret {of} %r\n}}"))
}

/// The host's data layout agrees with [`harness::HEADER`] on every type that is generated.
fn for_host(module: &str) -> String {
    let lines = module.lines().filter(|line| !line.starts_with("target "));
    let text: String = lines.map(|line| define_built_in(line).unwrap_or_else(|| line.into()) + "\n").collect();
    text.replace(" spir_kernel ", " ").replace(" spir_func ", " ")
}

fn main_module(kernels: &[Module], total: usize) -> String {
    let bytes: String = input().iter().map(|byte| format!("\\{byte:02X}")).collect();
    let (mut text, mut calls, mut written) = (String::new(), String::new(), 0);
    for Module { seed, output, .. } in kernels {
        _ = writeln!(text, "declare void @k{seed}(ptr, ptr)");
        for row in 0..ROWS {
            let [from, to] = [("in", row * INPUT), ("out", written)]
                .map(|(buffer, offset)| format!("ptr getelementptr (i8, ptr @{buffer}, i64 {offset})"));
            _ = writeln!(calls, "call void @k{seed}({from}, {to})");
            written += output;
        }
    }
    format!(
        "{text}
         @in = constant [{} x i8] c\"{bytes}\", align 16
         @out = global [{total} x i8] zeroinitializer, align 16
         declare i64 @write(i32, ptr, i64)
         define i32 @main() {{
           {calls}
           call i64 @write(i32 1, ptr @out, i64 {total})
           ret i32 0
         }}",
        ROWS * INPUT
    )
}

/// What each `@kSEED(in, out)` wrote for each row of the input. `texts` define them.
pub fn run(kernels: &[Module], texts: &[String], level: &str) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let write = |name: String, text: String| {
        fs::write(folder.path().join(&name), text).expect("a writable temporary folder");
        name
    };
    let total = kernels.iter().map(|kernel| ROWS * kernel.output).sum();
    let mut lli = harness::tool("llvm", "lli");
    // Newer processors have a BFloat16 conversion that flushes denormals.
    lli.current_dir(&folder).env("LLVM_DISABLE_SYMBOLIZATION", "1").args(["--jit-kind=mcjit", level, "-mcpu=generic"]);
    for (index, text) in texts.iter().enumerate() {
        lli.arg("--extra-module").arg(write(format!("{index}.ll"), for_host(text)));
    }
    lli.arg(write("main.ll".into(), main_module(kernels, total)));
    let output = harness::finish_within(&mut lli, Duration::from_secs(60)).success()?;
    assert_eq!(output.len(), total);
    Ok(output)
}
