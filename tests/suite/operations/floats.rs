//! The float instructions and the intrinsics whose result LLVM fixes, bit for bit. Any NaN stands for any other.

use std::cmp::Ordering;

use harness::{Platform, Trial};
use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};
use rustc_apfloat::{Float, Round};

use super::table::{Table, product, triples};
use crate::number::{FLOATS, Type, power, to_odd};

pub fn tests() -> Vec<Trial> {
    let test = |name: String, t: Type, settings| {
        harness::test(format!("operations::floats::{name}"), move || {
            let mut table = Table::default();
            [arithmetic, fused, comparisons, extremes, rounding, parts].iter().for_each(|add| add(&mut table, t));
            table.check(settings);
        })
    };
    // conda-forge's PoCL has no Float16 on the CPU.
    let native = test("native_half".into(), Type::Half, &[("feature", "fp16")][..]);
    let emulated = FLOATS.map(|t| test(t.to_string(), t, &[]));
    emulated.into_iter().chain((Platform::current() != Platform::Pocl).then_some(native)).collect()
}

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

fn pairs(t: Type) -> Vec<Vec<BigInt>> {
    product(&[&t.edges(), &t.edges()])
}

/// Float64 has more than twice the precision of the other types, so rounding through it does no harm here.
fn arithmetic(table: &mut Table, t: Type) {
    let instructions: [(_, Binary); 5] = [
        ("fadd", |a, b| a + b),
        ("fsub", |a, b| a - b),
        ("fmul", |a, b| a * b),
        ("frem", |a, b| a % b),
        ("fdiv", |a, b| a / b),
    ];
    for (name, apply) in instructions {
        // OpenCL leaves the last bits of a Float32 quotient or root to the device.
        table.tolerance = if name == "fdiv" && t == Type::Float { 4e-7 } else { 0.0 };
        let reference = |v: &[BigInt]| Some(t.encode(apply(t.decode(&v[0]), t.decode(&v[1]))));
        table.add((&[t, t], t), format!("%r = {name} {t} %a, %b"), &pairs(t), reference);
    }
    table.call((&[t], t), "llvm.sqrt", &product(&[&t.edges()]), |v| Some(t.encode(t.decode(&v[0]).sqrt())));
    table.tolerance = 0.0;
}

pub fn fused(table: &mut Table, t: Type) {
    let mut rows = triples(&t.edges(), &t.edges());
    // Products that are ties, with a tiny addend; and addends that cancel all but the product's rounding error.
    let half = t.precision() / 2;
    for step in 1..40 {
        let a = t.round_integer(&(power(half) + 2 * step + 1));
        let b = t.round_integer(&(power(t.precision() - half) + 1));
        let product = t.encode(-t.decode(&a) * t.decode(&b));
        rows.extend([1.into(), power(t.bits() - 1) + 1, product].map(|c| vec![a.clone(), b.clone(), c]));
    }
    table.call((&[t, t, t], t), "llvm.fma", &rows, |v| {
        Some(t.round(to_odd(t.widen(&v[0]).mul_add_r(t.widen(&v[1]), t.widen(&v[2]), Round::TowardZero))))
    });
    table.add((&[t, t, t], t), format!("%p = fmul {t} %a, %b\n%r = fadd {t} %p, %c"), &rows, |v| {
        let product = t.encode(t.decode(&v[0]) * t.decode(&v[1]));
        Some(t.encode(t.decode(&product) + t.decode(&v[2])))
    });
}

fn comparisons(table: &mut Table, t: Type) {
    // A predicate's place in this list has one bit each for equal, greater, less and unordered.
    let predicates = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
    for (mask, name) in predicates.split(' ').enumerate() {
        table.add((&[t, t], Type::Int(1)), format!("%r = fcmp {name} {t} %a, %b"), &pairs(t), |v| {
            let outcomes = [Some(Ordering::Equal), Some(Ordering::Greater), Some(Ordering::Less), None];
            Some(mask >> outcomes.iter().position(|&it| it == t.decode(&v[0]).partial_cmp(&t.decode(&v[1])))?)
        });
    }
    let signaling: BigInt = t.encode(f64::INFINITY) + 1;
    let values = product(&[&[t.edges(), vec![signaling]].concat()]);
    for mask in (0..10).map(|bit| 1 << bit).chain([0b11, 0b10_0000_0100, 0b1_1111_1000, 0b1001_0110]) {
        let body = format!("%r = call i1 @llvm.is.fpclass({t} %a, i32 {mask})");
        table.add((&[t], Type::Int(1)), body, &values, |v| Some(mask >> class(t, &v[0])));
    }
}

/// The bit of `llvm.is.fpclass` that a value answers to.
fn class(t: Type, bits: &BigInt) -> usize {
    let (magnitude, infinity) = (Type::Int(t.bits() - 1).wrap(bits), t.encode(f64::INFINITY));
    if magnitude > infinity {
        return bits.bit(u64::from(t.precision()) - 2).into();
    }
    let rank = [1.into(), power(t.precision() - 1), infinity].iter().filter(|&start| magnitude >= *start).count();
    if magnitude == *bits { 6 + rank } else { 5 - rank }
}

fn extremes(table: &mut Table, t: Type) {
    for (name, first) in [("min", Ordering::Less), ("max", Ordering::Greater)] {
        for suffix in ["imum", "imumnum", "num"] {
            table.call((&[t, t], t), &format!("llvm.{name}{suffix}"), &pairs(t), |v| {
                let (a, b) = (t.decode(&v[0]), t.decode(&v[1]));
                let unordered = a.is_nan() || b.is_nan();
                let takes_a = if unordered { a.is_nan() == (suffix == "imum") } else { a.total_cmp(&b) == first };
                Some(v[usize::from(!takes_a)].clone())
            });
        }
    }
}

fn rounding(table: &mut Table, t: Type) {
    let singles = product(&[&t.edges()]);
    let intrinsics: [(_, Unary); 8] = [
        ("floor", f64::floor),
        ("ceil", f64::ceil),
        ("trunc", f64::trunc),
        ("round", f64::round),
        ("roundeven", f64::round_ties_even),
        ("rint", f64::round_ties_even),
        ("nearbyint", f64::round_ties_even),
        ("canonicalize", |a| a),
    ];
    for (name, apply) in intrinsics {
        table.call((&[t], t), &format!("llvm.{name}"), &singles, |v| Some(t.encode(apply(t.decode(&v[0])))));
        if let "round" | "rint" = name {
            for (prefix, int) in [("l", Type::Int(32)), ("ll", Type::Int(64))] {
                let exact = |v: &[BigInt]| BigInt::from_f64(apply(t.decode(&v[0]))).filter(|it| int.fits(it, true));
                table.call((&[t], int), &format!("llvm.{prefix}{name}"), &singles, exact);
            }
        }
    }
    for to in FLOATS.into_iter().filter(|to| to.bits() != t.bits()) {
        let body = format!("%r = {} {t} %a to {to}", if to.bits() > t.bits() { "fpext" } else { "fptrunc" });
        table.add((&[t], to), body, &singles, |v| Some(to.round(t.widen(&v[0]))));
    }
}

fn parts(table: &mut Table, t: Type) {
    let (singles, int) = (product(&[&t.edges()]), Type::Int(32));
    // These touch the sign bit alone, even in a NaN.
    let (bits, sign) = (Type::Int(t.bits()), power(t.bits() - 1));
    let as_bits = |value: String| format!("%x = {value}\n%r = bitcast {t} %x to {bits}");
    table.add((&[t], bits), as_bits(format!("fneg {t} %a")), &singles, |v| Some(&v[0] ^ &sign));
    table.add((&[t], bits), as_bits(format!("call {t} @llvm.fabs({t} %a)")), &singles, |v| Some(&v[0] % &sign));
    let copysign = as_bits(format!("call {t} @llvm.copysign({t} %a, {t} %b)"));
    table.add((&[t, t], bits), copysign, &pairs(t), |v| Some((&v[0] % &sign) | (&v[1] & &sign)));

    let exponents = [0, 1, -1, 12, -24, -25, 130, -140, -1074, 2000, 100_000, -100_000].map(BigInt::from);
    let scaled = |v: &[BigInt]| Some(t.round(t.widen(&v[0]).scalbn(v[1].to_i32()?)));
    table.call((&[t, int], t), "llvm.ldexp", &product(&[&t.edges(), &exponents]), scaled);
    let frexp = |n| format!("%both = call {{{t}, i32}} @llvm.frexp({t} %a)\n%r = extractvalue {{{t}, i32}} %both, {n}");
    table.add((&[t], t), frexp(0), &singles, |v| Some(t.encode(libm::frexp(t.decode(&v[0])).0)));
    let exponent = |v: &[BigInt]| Some(t.decode(&v[0])).filter(|it| it.is_finite()).map(|it| libm::frexp(it).1);
    table.add((&[t], int), frexp(1), &singles, exponent);
}
