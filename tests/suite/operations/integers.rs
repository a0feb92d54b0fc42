//! Every integer instruction and intrinsic, at widths that are promoted, native and split.

use std::cmp::Ordering;

use harness::Trial;
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

use super::table::{Table, product, triples};
use crate::number::{Type, power};

pub const WIDTHS: [u32; 11] = [1, 2, 7, 24, 33, 63, 65, 96, 128, 129, 256];
/// `bswap` wants a multiple of 16, and the widths of SPIR-V take paths of their own.
const MORE_WIDTHS: [u32; 6] = [8, 16, 32, 48, 64, 80];

pub fn tests() -> Vec<Trial> {
    let test = |width| {
        harness::test(format!("operations::integers::i{width}"), move || {
            let mut table = Table::default();
            [arithmetic, division, shifts, comparisons, bits, casts].iter().for_each(|add| add(&mut table, width));
            table.check(&[]);
        })
    };
    WIDTHS.into_iter().chain(MORE_WIDTHS).map(test).chain(harness::tests![widest]).collect()
}

/// With the spare bit of its slot, this is the limit of 4096 bits.
fn widest() {
    let (mut table, t) = (Table::default(), Type::Int(4095));
    let values = [t.random(&mut fastrand::Rng::with_seed(1)), power(4095) - 1, power(2049) + 12345, 1000.into()];
    let pairs = product(&[&values, &values]);
    table.add((&[t, t], t), format!("%r = add {t} %a, %b"), &pairs, |v| Some(&v[0] + &v[1]));
    table.add((&[t, t], t), format!("%r = mul {t} %a, %b"), &pairs, |v| Some(&v[0] * &v[1]));
    table.add((&[t, t], t), format!("%r = udiv {t} %a, %b"), &pairs, |v| Some(&v[0] / &v[1]));
    table.add((&[t, t], t), format!("%r = lshr {t} %a, %b"), &pairs, |v| Some(&v[0] >> v[1].to_u16()?));
    table.check(&[]);
}

const SIGNS: [(char, bool); 2] = [('s', true), ('u', false)];

type Binary = fn(BigInt, BigInt) -> BigInt;

fn arithmetic(table: &mut Table, width: u32) {
    let (t, edges) = (Type::Int(width), Type::Int(width).edges());
    let pairs = product(&[&edges, &edges]);
    let bitwise: [(_, Binary); 3] = [("and", |a, b| a & b), ("or", |a, b| a | b), ("xor", |a, b| a ^ b)];
    let ring: [(_, Binary); 3] = [("add", |a, b| a + b), ("sub", |a, b| a - b), ("mul", |a, b| a * b)];
    for (name, apply) in bitwise.into_iter().chain(ring) {
        table.add((&[t, t], t), format!("%r = {name} {t} %a, %b"), &pairs, |v| Some(apply(v[0].clone(), v[1].clone())));
    }
    for ((name, apply), (sign, signed)) in ring.into_iter().flat_map(|it| SIGNS.map(|sign| (it, sign))) {
        let exact = |v: &[BigInt]| apply(t.value(&v[0], signed), t.value(&v[1], signed));
        let unwrapped = |v: &[BigInt]| Some(exact(v)).filter(|it| t.fits(it, signed));
        table.add((&[t, t], t), format!("%r = {name} n{sign}w {t} %a, %b"), &pairs, unwrapped);
        let field = |index| {
            format!(
                "%both = call {{{t}, i1}} @llvm.{sign}{name}.with.overflow({t} %a, {t} %b)
                 %r = extractvalue {{{t}, i1}} %both, {index}"
            )
        };
        table.add((&[t, t], t), field(0), &pairs, |v| Some(exact(v)));
        table.add((&[t, t], Type::Int(1)), field(1), &pairs, |v| Some(!t.fits(&exact(v), signed)));
        if name == "mul" {
            let (wide, extend) = (Type::Int(2 * width), if signed { "sext" } else { "zext" });
            let body =
                format!("%x = {extend} {t} %a to {wide}\n%y = {extend} {t} %b to {wide}\n%r = mul {wide} %x, %y");
            table.add((&[t, t], wide), body, &pairs, |v| Some(exact(v)));
        } else {
            table.call((&[t, t], t), &format!("llvm.{sign}{name}.sat"), &pairs, |v| Some(t.saturate(exact(v), signed)));
        }
    }
    for minimum_is_poison in [false, true] {
        let body = format!("%r = call {t} @llvm.abs({t} %a, i1 {minimum_is_poison})");
        let absolute =
            |v: &[BigInt]| Some(t.value(&v[0], true).abs()).filter(|it| !minimum_is_poison || t.fits(it, true));
        table.add((&[t], t), body, &product(&[&edges]), absolute);
    }
}

fn division(table: &mut Table, width: u32) {
    let (t, edges) = (Type::Int(width), Type::Int(width).edges());
    let mut pairs = product(&[&edges, &edges]);
    // Long division corrects its guess of a digit only just around the multiples of a divisor.
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..100 {
        let divisor = (t.random(&mut random) >> random.u32(..width)) | BigInt::from(1);
        let multiple = t.random(&mut random) / &divisor * &divisor;
        pairs.extend([-1, 0].map(|step| vec![t.wrap(&(&multiple + step)), divisor.clone()]));
    }
    let operations: [(_, Binary); 2] = [("div", |a, b| a / b), ("rem", |a, b| a % b)];
    for ((name, apply), (sign, signed)) in operations.into_iter().flat_map(|it| SIGNS.map(|sign| (it, sign))) {
        let divide = |a: &BigInt, b: &BigInt| {
            let (a, b) = (t.value(a, signed), t.value(b, signed));
            (!b.is_zero() && t.fits(&(&a / &b), signed)).then(|| apply(a, b))
        };
        table.add((&[t, t], t), format!("%r = {sign}{name} {t} %a, %b"), &pairs, |v| divide(&v[0], &v[1]));
        for divisor in [power(width / 2), t.wrap(&BigInt::from(-7))] {
            let body = format!("%r = {sign}{name} {t} %a, {divisor}");
            table.add((&[t], t), body, &product(&[&edges]), |v| divide(&v[0], &divisor));
        }
    }
}

fn shifts(table: &mut Table, width: u32) {
    let (t, edges) = (Type::Int(width), Type::Int(width).edges());
    let mut amounts: Vec<_> = [0, 1, 31, 32, 63, 64, 65, 128, width / 2, width - 1].into();
    amounts.retain(|&amount| amount < width);
    amounts.sort_unstable();
    amounts.dedup();
    let amounts: Vec<BigInt> = amounts.into_iter().map(BigInt::from).collect();
    let (singles, pairs) = (product(&[&edges]), product(&[&edges, &amounts]));
    let left = |a: &BigInt, by: &BigInt, signed| t.value(a, signed) << by.to_u32().expect("a small amount");
    let right = |a: &BigInt, by: &BigInt, signed| t.value(a, signed) >> by.to_u32().expect("a small amount");
    for name in ["shl", "lshr", "ashr"] {
        let shift = |a: &_, by: &_| Some(if name == "shl" { left(a, by, false) } else { right(a, by, name == "ashr") });
        table.add((&[t, t], t), format!("%r = {name} {t} %a, %b"), &pairs, |v| shift(&v[0], &v[1]));
        for by in &amounts {
            table.add((&[t], t), format!("%r = {name} {t} %a, {by}"), &singles, |v| shift(&v[0], by));
        }
    }
    for (sign, signed) in SIGNS {
        let saturated = |v: &[BigInt]| Some(t.saturate(left(&v[0], &v[1], signed), signed));
        table.call((&[t, t], t), &format!("llvm.{sign}shl.sat"), &pairs, saturated);
    }
    // A funnel shift takes any amount, modulo the width.
    let any_amounts = [&amounts[..], &edges, &[t.wrap(&width.into())]].concat();
    for name in ["llvm.fshl", "llvm.fshr"] {
        let funnel = |high: &BigInt, low: &BigInt, by: &BigInt| {
            let by = (by % width).to_u32()?;
            Some(((high << width) | low) >> if name == "llvm.fshl" { width - by } else { by })
        };
        table.call((&[t, t, t], t), name, &triples(&edges, &any_amounts), |v| funnel(&v[0], &v[1], &v[2]));
        let rotation = format!("%r = call {t} @{name}({t} %a, {t} %a, {t} %b)");
        table.add((&[t, t], t), rotation, &product(&[&edges, &any_amounts]), |v| funnel(&v[0], &v[0], &v[1]));
        for by in [0, width / 2 + 1].map(|by| t.wrap(&by.into())) {
            let body = format!("%r = call {t} @{name}({t} %a, {t} %b, {t} {by})");
            table.add((&[t, t], t), body, &product(&[&edges, &edges]), |v| funnel(&v[0], &v[1], &by));
        }
    }
}

type Predicate = fn(Ordering) -> bool;

fn comparisons(table: &mut Table, width: u32) {
    let (t, edges, bit) = (Type::Int(width), Type::Int(width).edges(), Type::Int(1));
    let pairs = product(&[&edges, &edges]);
    table.add((&[t, t], bit), format!("%r = icmp eq {t} %a, %b"), &pairs, |v| Some(v[0] == v[1]));
    table.add((&[t, t], bit), format!("%r = icmp ne {t} %a, %b"), &pairs, |v| Some(v[0] != v[1]));
    let orders: [(_, Predicate); 4] =
        [("lt", Ordering::is_lt), ("le", Ordering::is_le), ("gt", Ordering::is_gt), ("ge", Ordering::is_ge)];
    for (sign, signed) in SIGNS {
        let order = |v: &[BigInt]| t.value(&v[0], signed).cmp(&t.value(&v[1], signed));
        for (name, holds) in orders {
            table.add((&[t, t], bit), format!("%r = icmp {sign}{name} {t} %a, %b"), &pairs, |v| Some(holds(order(v))));
        }
        for (name, second) in [("min", Ordering::Greater), ("max", Ordering::Less)] {
            let choose = |v: &[BigInt]| Some(v[usize::from(order(v) == second)].clone());
            table.call((&[t, t], t), &format!("llvm.{sign}{name}"), &pairs, choose);
        }
        for result in [2, 8, 65].map(Type::Int) {
            table.call((&[t, t], result), &format!("llvm.{sign}cmp"), &pairs, |v| Some(order(v) as i8));
        }
    }
    let choices = triples(&edges, &[0.into(), 1.into()]);
    let chosen = |v: &[BigInt]| Some(v[usize::from(v[2].is_zero())].clone());
    table.add((&[t, t, bit], t), format!("%r = select i1 %c, {t} %a, {t} %b"), &choices, chosen);
    let phi =
        format!("br i1 %c, label %then, label %end\nthen: br label %end\nend: %r = phi {t} [%a, %then], [%b, %0]");
    table.add((&[t, t, bit], t), phi, &choices, chosen);

    // Every other edge is a case, so that cases and others differ in one word only.
    let cases = || edges.iter().step_by(2).enumerate();
    let targets: String = cases().map(|(n, value)| format!("{t} {value}, label %case{n} ")).collect();
    let blocks: String = cases().map(|(n, _)| format!("case{n}: br label %end\n")).collect();
    let results: String = cases().map(|(n, _)| format!(", [{n}, %case{n}]")).collect();
    let switch = format!("switch {t} %a, label %end [{targets}]\n{blocks}end: %r = phi i8 [99, %0]{results}");
    let case = |v: &[BigInt]| Some(cases().position(|(_, value)| *value == v[0]).unwrap_or(99));
    table.add((&[t], Type::Int(8)), switch, &product(&[&edges]), case);
}

/// Reverses the order of the groups of `unit` bits.
pub fn reverse(value: &BigInt, width: u32, unit: u32) -> BigInt {
    (0..width / unit).fold(BigInt::ZERO, |result, n| (result << unit) | Type::Int(unit).wrap(&(value >> (n * unit))))
}

fn bits(table: &mut Table, width: u32) {
    let t = Type::Int(width);
    let singles = product(&[&t.edges().into_iter().chain((0..width).map(power)).collect::<Vec<_>>()]);
    table.call((&[t], t), "llvm.ctpop", &singles, |v| Some(v[0].magnitude().count_ones()));
    table.call((&[t], t), "llvm.bitreverse", &singles, |v| Some(reverse(&v[0], width, 1)));
    if width.is_multiple_of(16) {
        table.call((&[t], t), "llvm.bswap", &singles, |v| Some(reverse(&v[0], width, 8)));
    }
    for zero_is_poison in [false, true] {
        let body = |name| format!("%r = call {t} @llvm.{name}({t} %a, i1 {zero_is_poison})");
        let defined = |v: &[BigInt]| !(zero_is_poison && v[0].is_zero());
        table.add((&[t], t), body("ctlz"), &singles, |v| defined(v).then(|| width - v[0].bits() as u32));
        table.add((&[t], t), body("cttz"), &singles, |v| {
            defined(v).then(|| v[0].trailing_zeros().unwrap_or(width.into()))
        });
    }
    table.add((&[t], t), format!("%r = freeze {t} %a"), &singles, |v| Some(v[0].clone()));
    let memory = format!("%slot = alloca {t}\nstore volatile {t} %a, ptr %slot\n%r = load volatile {t}, ptr %slot");
    table.add((&[t], t), memory, &singles, |v| Some(v[0].clone()));
}

fn casts(table: &mut Table, width: u32) {
    let (t, singles) = (Type::Int(width), product(&[&Type::Int(width).edges()]));
    for to in [1, 7, 32, 33, 64, 65, 128, 200].into_iter().filter(|&to| to != width) {
        let names: &[_] = if to < width { &["trunc"] } else { &["zext", "sext"] };
        for &name in names {
            let body = format!("%r = {name} {t} %a to i{to}");
            table.add((&[t], Type::Int(to)), body, &singles, |v| Some(t.value(&v[0], name == "sext")));
        }
    }
}
