//! The math and integer functions of SPIRVIntrinsics.jl, at each type that it declares, and LLVM's math intrinsics.

use std::f64::consts::PI;

use harness::{Platform, Trial};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::integers::reverse;
use super::table::{Table, product, triples};
use super::{code, mangle};
use crate::number::Type;

pub fn tests() -> Vec<Trial> {
    let test = |name: String, fill: fn(&mut Table, Type), t: Type| {
        harness::test(format!("operations::builtins::{name}"), move || {
            let mut table = Table::default();
            fill(&mut table, t);
            table.check(&[]);
            if matches!(t, Type::Float | Type::Int(32)) {
                table.check_in_vectors(&[]);
            }
        })
    };
    let math = [Type::Half, Type::Float, Type::Double].map(|t| test(format!("math_{t}"), math, t));
    let integer = [8, 16, 32, 64].map(|width| test(format!("integer_i{width}"), integer, Type::Int(width)));
    math.into_iter().chain(integer).chain(harness::tests![denormals]).collect()
}

/// A name, whether LLVM has an intrinsic of that name too, and the function.
type Function<F> = (&'static str, bool, F);

type Unary = fn(f64) -> f64;

const UNARY: &[Function<Unary>] = &[
    ("acos", true, libm::acos),
    ("acosh", false, libm::acosh),
    ("acospi", false, |x| x.acos() / PI),
    ("asin", true, libm::asin),
    ("asinh", false, libm::asinh),
    ("asinpi", false, |x| x.asin() / PI),
    ("atan", true, libm::atan),
    ("atanh", false, libm::atanh),
    ("atanpi", false, |x| x.atan() / PI),
    ("cbrt", false, libm::cbrt),
    ("ceil", false, libm::ceil),
    ("cos", true, libm::cos),
    ("cosh", true, libm::cosh),
    ("cospi", false, |x| (x % 2.0 * PI).cos()),
    ("erf", false, libm::erf),
    ("erfc", false, libm::erfc),
    ("exp", true, libm::exp),
    ("exp2", true, libm::exp2),
    ("exp10", true, libm::exp10),
    ("expm1", false, libm::expm1),
    ("fabs", false, libm::fabs),
    ("floor", false, libm::floor),
    ("lgamma", false, libm::lgamma),
    ("log", true, libm::log),
    ("log2", true, libm::log2),
    ("log10", true, libm::log10),
    ("log1p", false, libm::log1p),
    ("logb", false, |x| libm::ilogb(x).into()),
    ("rint", false, libm::rint),
    ("round", false, libm::round),
    ("rsqrt", false, |x| 1.0 / x.sqrt()),
    ("sin", true, libm::sin),
    ("sinh", true, libm::sinh),
    ("sinpi", false, |x| (x % 2.0 * PI).sin()),
    ("sqrt", false, libm::sqrt),
    ("tan", true, libm::tan),
    ("tanh", true, libm::tanh),
    ("tanpi", false, |x| (x % 1.0 * PI).tan()),
    ("tgamma", false, libm::tgamma),
    ("trunc", false, libm::trunc),
];

/// PoCL's CUDA device has no `erf`.
fn unary(for_cuda: bool) -> impl Iterator<Item = &'static Function<Unary>> {
    UNARY.iter().filter(move |function| !(for_cuda && function.0.starts_with("erf")))
}

type Binary = fn(f64, f64) -> f64;

const BINARY: &[Function<Binary>] = &[
    ("atan2", true, libm::atan2),
    ("atan2pi", false, |y, x| y.atan2(x) / PI),
    ("copysign", false, libm::copysign),
    ("fdim", false, libm::fdim),
    ("fmax", false, libm::fmax),
    ("fmin", false, libm::fmin),
    ("fmod", false, libm::fmod),
    ("hypot", false, libm::hypot),
    ("maxmag", false, |x, y| if x.abs() > y.abs() { x } else { y }),
    ("minmag", false, |x, y| if x.abs() < y.abs() { x } else { y }),
    ("pow", true, libm::pow),
    ("powr", false, |x, y| if x < 0.0 { f64::NAN } else { x.powf(y) }),
    ("remainder", false, libm::remainder),
];

fn math(table: &mut Table, t: Type) {
    let (code, bits_code) = (code(t, true), code(Type::Int(t.bits()), false));
    let values = [-2.6, -0.7, 0.1, 0.3, 1.3, 2.4, 3.7].map(|value| t.encode(value));
    let (singles, pairs, int) = (product(&[&values]), product(&[&values, &values]), Type::Int(32));
    let names = |name, is_intrinsic: bool, count| {
        [mangle(name, &code.repeat(count))].into_iter().chain(is_intrinsic.then(|| format!("llvm.{name}")))
    };

    table.call((&[t], int), &mangle("ilogb", code), &singles, |v| Some(libm::ilogb(t.decode(&v[0]))));
    let nan = |_: &_| Some(t.encode(f64::NAN));
    table.call((&[Type::Int(t.bits())], t), &mangle("nan", bits_code), &[vec![5.into()]], nan);
    table.call((&[t, t], t), &mangle("nextafter", &code.repeat(2)), &pairs, |v| {
        let (from, to) = (t.decode(&v[0]), t.decode(&v[1]));
        Some(&v[0] + (to.partial_cmp(&from)? as i8) * from.signum() as i8)
    });

    // OpenCL allows up to 16 units in the last place. Float16 is computed in Float32, so two are enough for it.
    table.tolerance = libm::ldexp(if t == Type::Half { 2.0 } else { 32.0 }, 1 - t.precision() as i32);
    for &(name, is_intrinsic, apply) in unary(Platform::current() == Platform::PoclCuda) {
        for function in names(name, is_intrinsic, 1) {
            table.call((&[t], t), &function, &singles, |v| Some(t.encode(apply(t.decode(&v[0])))));
        }
    }
    for &(name, is_intrinsic, apply) in BINARY {
        for function in names(name, is_intrinsic, 2) {
            table.call((&[t, t], t), &function, &pairs, |v| Some(t.encode(apply(t.decode(&v[0]), t.decode(&v[1])))));
        }
    }
    let positive = product(&[&values[2..]; 3]);
    for function in names("fma", false, 3).chain(names("mad", false, 3)).chain(["llvm.fmuladd".into()]) {
        let reference = |v: &[BigInt]| Some(t.encode(t.decode(&v[0]) * t.decode(&v[1]) + t.decode(&v[2])));
        table.call((&[t, t, t], t), &function, &positive, reference);
    }
    let with_integer = |name| mangle(name, &format!("{code}i"));
    let scalings: [(_, Binary); 4] = [
        (with_integer("ldexp"), |x, n| x * n.exp2()),
        (with_integer("pown"), libm::pow),
        ("llvm.powi".into(), libm::pow),
        (with_integer("rootn"), |x, n| x.abs().powf(1.0 / n).copysign(x)),
    ];
    for (function, apply) in scalings {
        let reference = |v: &[BigInt]| Some(t.encode(apply(t.decode(&v[0]), v[1].to_f64()?)));
        table.call((&[t, int], t), &function, &product(&[&values, &[-3, 1, 3].map(BigInt::from)]), reference);
    }

    let sincos = mangle("sincos", &format!("{code}PV{code}"));
    table.declare(format!("declare {t} @{sincos}({t}, ptr)"));
    let through_memory =
        format!("%at = alloca {t}\n%sin = call {t} @{sincos}({t} %a, ptr %at)\n%cos = load {t}, ptr %at");
    let as_pair = format!(
        "%both = call {{{t}, {t}}} @llvm.sincos({t} %a)
         %sin = extractvalue {{{t}, {t}}} %both, 0
         %cos = extractvalue {{{t}, {t}}} %both, 1"
    );
    for both in [through_memory, as_pair] {
        let tangent = |v: &[BigInt]| Some(t.encode(t.decode(&v[0]).tan()));
        table.add((&[t], t), format!("{both}\n%r = fdiv {t} %sin, %cos"), &singles, tangent);
    }

    // SIMD.jl's vectors.
    for lanes in [2, 3, 4, 8, 16] {
        let (vector, last) = (format!("<{lanes} x {t}>"), lanes - 1);
        let atan2 = mangle("atan2", &format!("Dv{lanes}_{code}").repeat(2));
        table.declare(format!("declare {vector} @{atan2}({vector}, {vector})"));
        let body = format!(
            "%y = insertelement {vector} splat ({t} 1.0), {t} %a, i32 {last}
             %x = insertelement {vector} splat ({t} 2.0), {t} %b, i32 {last}
             %all = call {vector} @{atan2}({vector} %y, {vector} %x)
             %r = extractelement {vector} %all, i32 {last}"
        );
        table.add((&[t, t], t), body, &pairs, |v| Some(t.encode(t.decode(&v[0]).atan2(t.decode(&v[1])))));
    }
}

/// Float32 denormals, as operands and as results. A result is scaled up, so that the tolerance does not cover it.
fn denormals() {
    let (t, wide, mut table) = (Type::Float, Type::Double, Table::default());
    let encode = |rows: &[&[f64]]| -> Vec<Vec<BigInt>> {
        rows.iter().map(|row| row.iter().map(|&value| t.encode(value)).collect()).collect()
    };
    let (small, negative) = (1.1e-38, -0.9e-38);
    let singles = encode(&[&[small], &[negative]]);
    let pairs = encode(&[&[small, negative], &[negative, small], &[small, 0.7], &[0.7, negative], &[1e-19, 2.0]]);
    table.call((&[t, t], t), &mangle("nextafter", "ff"), &pairs[..3], |v| {
        Some(libm::nextafterf(t.decode(&v[0]) as f32, t.decode(&v[1]) as f32).to_bits())
    });
    table.tolerance = 1e-5;
    let mut add = |name: &str, rows: &[Vec<BigInt>], apply: &dyn Fn(f64, f64) -> f64| {
        let count = rows[0].len();
        let function = mangle(name, &"f".repeat(count));
        table.declare(format!("declare float @{function}({})", ["float"; 2][..count].join(", ")));
        let body = format!(
            "%y = call float @{function}({})\n%wide = fpext float %y to double\n%r = fmul double %wide, 1.0e38",
            ["float %a", "float %b"][..count].join(", ")
        );
        table.add((&[t, t][..count], wide), body, rows, |v| {
            let rounded = apply(t.decode(&v[0]), t.decode(&v[count - 1])) as f32;
            Some(wide.encode(f64::from(rounded) * 1e38))
        });
    };
    unary(true).for_each(|&(name, _, apply)| add(name, &singles, &|x, _| apply(x)));
    BINARY.iter().for_each(|&(name, _, apply)| add(name, &pairs, &apply));
    add("exp", &encode(&[&[-88.0]]), &|x, _| x.exp());
    add("exp2", &encode(&[&[-126.5]]), &|x, _| x.exp2());
    add("exp10", &encode(&[&[-38.0]]), &|x, _| libm::exp10(x));
    let seconds: [(_, Unary); 3] = [("sincos", |x| x), ("modf", |x| x), ("fract", |x| if x < 0.0 { 1.0 } else { x })];
    for (name, apply) in seconds {
        let function = mangle(name, "fPf");
        table.declare(format!("declare float @{function}(float, ptr)"));
        let body = format!(
            "%at = alloca float\n%y = call float @{function}(float %a, ptr %at)
             %wide = fpext float %y to double\n%r = fmul double %wide, 1.0e38"
        );
        table.add((&[t], wide), body, &singles, |v| Some(wide.encode(apply(t.decode(&v[0])) * 1e38)));
    }
    table.check(&[]);
    table.check(&[("driver", "pocl-cuda")]);
}

fn integer(table: &mut Table, t: Type) {
    let (width, edges) = (t.bits(), t.edges());
    let (signed_code, unsigned_code) = (code(t, true), code(t, false));
    let rows = [product(&[&edges]), product(&[&edges, &edges]), triples(&edges, &edges)];
    for (code, signed) in [(signed_code, true), (unsigned_code, false)] {
        let mut add = |name, count: usize, reference: &dyn Fn(&[BigInt]) -> Option<BigInt>| {
            let on_values = |v: &[BigInt]| reference(&v.iter().map(|bits| t.value(bits, signed)).collect::<Vec<_>>());
            table.call((&[t; 3][..count], t), &mangle(name, &code.repeat(count)), &rows[count - 1], on_values);
        };
        add("abs", 1, &|v| Some(v[0].abs()));
        add("clz", 1, &|v| Some((width - t.wrap(&v[0]).bits() as u32).into()));
        add("ctz", 1, &|v| Some(v[0].trailing_zeros().unwrap_or(width.into()).into()));
        add("popcount", 1, &|v| Some(t.wrap(&v[0]).magnitude().count_ones().into()));
        add("bit_reverse", 1, &|v| Some(reverse(&v[0], width, 1)));
        add("abs_diff", 2, &|v| Some((&v[0] - &v[1]).abs()));
        add("add_sat", 2, &|v| Some(t.saturate(&v[0] + &v[1], signed)));
        add("sub_sat", 2, &|v| Some(t.saturate(&v[0] - &v[1], signed)));
        add("hadd", 2, &|v| Some((&v[0] + &v[1]) >> 1));
        add("rhadd", 2, &|v| Some((&v[0] + &v[1] + 1) >> 1));
        add("max", 2, &|v| v.iter().max().cloned());
        add("min", 2, &|v| v.iter().min().cloned());
        add("mul_hi", 2, &|v| Some((&v[0] * &v[1]) >> width));
        add("rotate", 2, &|v| {
            let shifted = t.wrap(&v[0]) << (t.wrap(&v[1]) % width).to_u32()?;
            Some(&shifted >> width | shifted)
        });
        add("clamp", 3, &|v| (v[1] <= v[2]).then(|| v[0].clone().clamp(v[1].clone(), v[2].clone())));
        add("mad_hi", 3, &|v| Some(((&v[0] * &v[1]) >> width) + &v[2]));
        add("mad_sat", 3, &|v| Some(t.saturate(&v[0] * &v[1] + &v[2], signed)));
        let short = |v: &[BigInt]| v[..2].iter().all(|factor| Type::Int(24).fits(factor, signed));
        add("mul24", 2, &|v| short(v).then(|| &v[0] * &v[1]));
        add("mad24", 3, &|v| short(v).then(|| &v[0] * &v[1] + &v[2]));
        if width < 64 {
            let upsample = mangle("upsample", &format!("{code}{unsigned_code}"));
            table.call((&[t, t], Type::Int(2 * width)), &upsample, &rows[1], |v| Some(&v[0] << width | &v[1]));
        }
    }
}
