//! Float16 and BFloat16 division and square root, on a device whose Float32 ones are as far off as OpenCL allows.
//!
//! The legalized module is given such operations, and compiled again.

use harness::{Arg, Launch, Settings, Trial, must};

use crate::number::Type;

pub fn tests() -> Vec<Trial> {
    let test = |name: &str, t, settings| {
        harness::test(format!("operations::narrow_quotients::{name}"), move || check(t, settings))
    };
    const NATIVE: Settings = &[("feature", "fp16")];
    vec![test("half", Type::Half, &[]), test("bfloat", Type::BFloat, &[]), test("native_half", Type::Half, NATIVE)]
}

const SPOILER: &str = "
define internal float @spoil(float %exact) {
  %is_normal = call i1 @llvm.is.fpclass(float %exact, i32 264)
  %ulps = call i64 @_Z13get_global_idj(i32 1)
  %step = trunc i64 %ulps to i32
  %bits = bitcast float %exact to i32
  %lowest = sub i32 %bits, 3
  %moved = add i32 %lowest, %step
  %off = bitcast i32 %moved to float
  %result = select i1 %is_normal, float %off, float %exact
  ret float %result
}
declare i64 @_Z13get_global_idj(i32)";

/// Each row of work-items gets one of the errors from -3 to 3 ulp.
const ERRORS: usize = 7;

fn spoiled(t: Type, settings: Settings) -> String {
    let module = harness::module(&format!(
        "declare i64 @_Z20get_global_linear_idv()
         define spir_kernel void @k(ptr addrspace(1) %pairs) {{
           %id = call i64 @_Z20get_global_linear_idv()
           %first = getelementptr [2 x {t}], ptr addrspace(1) %pairs, i64 %id, i64 0
           %second = getelementptr [2 x {t}], ptr addrspace(1) %pairs, i64 %id, i64 1
           %x = load {t}, ptr addrspace(1) %first
           %y = load {t}, ptr addrspace(1) %second
           %quotient = fdiv {t} %x, %y
           %root = call {t} @llvm.sqrt({t} %x)
           store {t} %quotient, ptr addrspace(1) %first
           store {t} %root, ptr addrspace(1) %second
           ret void
         }}"
    ));
    let legal = must(spirvgen::legalize(module.as_bytes(), &harness::options(settings))).data;
    let (mut text, mut count) = (String::new(), 0);
    for line in must(String::from_utf8(legal)).lines() {
        match line.split_once(" = ").filter(|(_, rest)| rest.starts_with("fdiv") || rest.contains("sqrt")) {
            Some((name, rest)) => {
                text += &format!("{name}.exact = {rest}\n{name} = call float @spoil(float {name}.exact)\n");
                count += 1;
            }
            None => text += &format!("{line}\n"),
        }
    }
    assert_eq!(count, 2, "{text}");
    text + SPOILER
}

fn check(t: Type, settings: Settings) {
    let value = |bits: u16| t.decode(&bits.into());
    let bits = |value: f64| must(u16::try_from(t.encode(value)));
    // Every dividend meets a random divisor, and one that is small and even: a denormal quotient can be an exact tie.
    let mut random = fastrand::Rng::with_seed(0);
    let even = [2.0, 6.0, 10.0, 12.0, 0.0, f64::INFINITY].map(bits);
    let pairs: Vec<[u16; 2]> =
        (0..=u16::MAX).flat_map(|x| [[x, random.u16(..)], [x, even[random.usize(..even.len())]]]).collect();
    // Float64 has over twice the precision, so its second rounding is harmless.
    let wanted: Vec<_> = pairs.iter().map(|&[x, y]| [bits(value(x) / value(y)), bits(value(x).sqrt())]).collect();

    let launch = Launch::new("k", [pairs.len(), ERRORS], [64, 1], [Arg::buffer(&pairs.repeat(ERRORS))]);
    let results = harness::run(spoiled(t, settings), &[], &[launch])[0].buffer::<[u16; 2]>(0);
    for (row, results) in results.chunks(pairs.len()).enumerate() {
        for ((pair, want), got) in pairs.iter().zip(&wanted).zip(results) {
            let is_right = |at: usize| got[at] == want[at] || (value(got[at]).is_nan() && value(want[at]).is_nan());
            assert!(is_right(0) && is_right(1), "{pair:x?}, {row} - 3 ulp off: got {got:x?}, want {want:x?}");
        }
    }
}
