//! A call of an external function with any name, and with types that need not fit the name.
#![no_main]

use spirvgen_fuzz::{LAYOUT, compile, escape};

const TYPES: [&str; 12] =
    ["i32", "float", "i64", "i8", "i1", "i128", "half", "double", "<3 x float>", "{}", "ptr", "ptr addrspace(1)"];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // The bytes before the first space choose the types: the result's, then the parameters'.
    let Some(space) = data.iter().position(|&byte| byte == b' ').filter(|space| (1..8).contains(space)) else { return };
    let types: Vec<_> = data[..space].iter().map(|&byte| TYPES[usize::from(byte) % TYPES.len()]).collect();
    let (result, name) = (types[0], &data[space + 1..]);
    let arguments = types[1..].iter().map(|of| format!("{of} zeroinitializer")).collect::<Vec<_>>().join(", ");
    // The second name has its length right, which a fuzzer would rarely manage.
    let length = name.iter().position(|&byte| byte == b' ').unwrap_or(name.len());
    let mangled = format!("_Z{length}{}{}", escape(&name[..length]), escape(name[length..].trim_ascii_start()));
    for name in [escape(name), mangled] {
        let body = format!(
            "declare {result} @\"{name}\"({})
             define spir_kernel void @k(ptr addrspace(1) %out) {{
               %r = call {result} @\"{name}\"({arguments})
               store {result} %r, ptr addrspace(1) %out
               ret void
             }}",
            types[1..].join(", ")
        );
        compile(LAYOUT, &body, &Default::default());
    }
});
