//! Float16 and BFloat16 conversions on every value, and on every midpoint with its neighbours.
//!
//! What is expected follows from how each input is made: just under a midpoint gives the lower value, just over it
//! the higher, and the midpoint itself the even one.

use harness::{Arg, Launch, Settings, Trial};

use crate::number::Type;

pub fn tests() -> Vec<Trial> {
    let test = |t: Type| harness::test(format!("operations::narrow_floats::{t}"), move || check(t, &[]));
    // Without Float64 there is no wider type to lean on.
    let without = |t: Type| {
        let name = format!("operations::narrow_floats::{t}_without_fp64");
        harness::test(name, move || check(t, &[("feature", "no-fp64")]))
    };
    [Type::Half, Type::BFloat].into_iter().flat_map(|t| [test(t), without(t)]).collect()
}

const SIGN: u64 = 0x8000;

/// The value of bits with no sign. Infinity's bits give the power of two after the largest value.
fn magnitude(t: Type, bits: u64) -> f64 {
    let fraction_bits = t.precision() as i32 - 1;
    let bias = (1 << (14 - fraction_bits)) - 1;
    let exponent = (bits >> fraction_bits) as i32;
    let significand = bits % (1 << fraction_bits) + (u64::from(exponent > 0) << fraction_bits);
    libm::ldexp(significand as f64, exponent.max(1) - bias - fraction_bits)
}

/// Pairs of a wide value's bits and the bits that it rounds to. The first of each four is exact.
fn narrowings(t: Type, wide: Type, infinity: u64) -> Vec<(u64, u64)> {
    let encode = |value: f64| if wide == Type::Float { (value as f32).to_bits().into() } else { value.to_bits() };
    let around = |low: u64| {
        let middle = encode((magnitude(t, low) + magnitude(t, low + 1)) / 2.0);
        [(encode(magnitude(t, low)), low), (middle - 1, low), (middle, low + low % 2), (middle + 1, low + 1)]
    };
    let positive = (0..infinity).flat_map(around).chain([(encode(f64::INFINITY), infinity)]);
    positive.flat_map(|(from, to)| [(from, to), (from | 1 << (wide.bits() - 1), to | SIGN)]).collect()
}

fn kernel(name: &str, from: Type, to: Type) -> String {
    let (from_bits, to_bits) = (from.bits(), to.bits());
    format!(
        "define spir_kernel void @{name}_{from}_{to}(ptr addrspace(1) %values) {{
           %id = call i64 @_Z13get_global_idj(i32 0)
           %at = getelementptr i64, ptr addrspace(1) %values, i64 %id
           %x = load {from}, ptr addrspace(1) %at
           store i{from_bits} 0, ptr addrspace(1) %at
           %y = {name} {from} %x to {to}
           %bits = bitcast {to} %y to i{to_bits}
           store i{to_bits} %bits, ptr addrspace(1) %at
           ret void
         }}\n"
    )
}

fn check(t: Type, settings: Settings) {
    let infinity = SIGN - (1 << (t.precision() - 1));
    let wide_types: &[_] = if settings.is_empty() { &[Type::Float, Type::Double] } else { &[Type::Float] };
    let (mut module, mut conversions) = (harness::module("declare i64 @_Z13get_global_idj(i32)\n"), Vec::new());
    for &wide in wide_types {
        // `None` stands for any NaN.
        let pairs = narrowings(t, wide, infinity);
        let wide_infinity = pairs[pairs.len() - 2].0;
        let nans = (0..wide.precision() - 1).map(|bit| (wide_infinity | 1 << bit, None));
        let narrowed: Vec<_> = pairs.iter().map(|&(from, to)| (from, Some(to))).chain(nans).collect();

        let exact = pairs.chunks(8).flat_map(|signed_four| &signed_four[..2]).map(|&(to, from)| (from, Some(to)));
        let widened: Vec<_> =
            exact.chain((infinity + 1..SIGN).flat_map(|nan| [(nan, None), (nan | SIGN, None)])).collect();
        assert_eq!(widened.len(), 65_536);

        for (name, from, to, rows) in [("fptrunc", wide, t, narrowed), ("fpext", t, wide, widened)] {
            module += &kernel(name, from, to);
            conversions.push((format!("{name}_{from}_{to}"), to, rows));
        }
    }
    let launch = |(name, _, rows): &(String, Type, Vec<(u64, Option<u64>)>)| {
        Launch::new(name, [rows.len()], [1], [Arg::buffer(&rows.iter().map(|row| row.0).collect::<Vec<_>>())])
    };
    let outcomes = harness::run(module, settings, &conversions.iter().map(launch).collect::<Vec<_>>());
    for ((name, to, rows), outcome) in conversions.iter().zip(outcomes) {
        for (&(from, want), got) in rows.iter().zip(outcome.buffer::<u64>(0)) {
            let right = want.map_or_else(|| to.decode(&got.into()).is_nan(), |want| got == want);
            assert!(right, "{name} of {from:#x}: got {got:#x}, want {want:#x?}");
        }
    }
}
