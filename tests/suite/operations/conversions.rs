//! Integers of each width to and from each float type.

use harness::Trial;
use num_bigint::BigInt;
use num_traits::FromPrimitive;

use super::integers::WIDTHS;
use super::table::{Table, product};
use crate::number::{FLOATS, Type, power};

pub fn tests() -> Vec<Trial> {
    let test = |float: Type| {
        harness::test(format!("operations::conversions::{float}"), move || {
            let mut table = Table::default();
            // 1100 bits hold more than a Float64 does.
            let widest = (float == Type::Double).then_some(1100);
            for width in WIDTHS.into_iter().chain([16, 32, 64]).chain(widest) {
                to_float(&mut table, Type::Int(width), float);
                from_float(&mut table, Type::Int(width), float);
            }
            table.check(&[]);
        })
    };
    FLOATS.map(test).into()
}

/// The edges, and the ties between two floats with their neighbours, which rounding twice gets wrong.
fn integers(int: Type, float: Type) -> Vec<BigInt> {
    let (mut values, precision) = (int.edges(), float.precision());
    let lengths = [precision + 1, 16, 26, 32, 55, 64, 65, 100, 128, 129, 1024, int.bits() - 1, int.bits()];
    for length in lengths.into_iter().filter(|&length| precision < length && length <= int.bits()) {
        for odd in [power(precision) + 1, power(precision) + 3, power(precision + 1) - 1] {
            let tie: BigInt = odd << (length - precision - 1);
            values.extend([&tie - 1, &tie + 1, tie].iter().flat_map(|value| [int.wrap(value), int.wrap(&-value)]));
        }
    }
    values
}

fn to_float(table: &mut Table, int: Type, float: Type) {
    let rows = product(&[&integers(int, float)]);
    for (name, signed) in [("sitofp", true), ("uitofp", false)] {
        let body = format!("%r = {name} {int} %a to {float}");
        table.add((&[int], float), body, &rows, |v| Some(float.round_integer(&int.value(&v[0], signed))));
    }
}

fn from_float(table: &mut Table, int: Type, float: Type) {
    let mut values = float.edges();
    for value in int.edges().iter().flat_map(|edge| [edge.clone(), -edge]).filter(|value| value.bits() > 0) {
        let near = float.round_integer(&value);
        values.extend([&near - 1, &near + 1, near]);
    }
    let rows = product(&[&values]);
    for (name, signed) in [("fptosi", true), ("fptoui", false)] {
        let exact = |v: &[BigInt]| BigInt::from_f64(float.decode(&v[0]).trunc());
        let body = format!("%r = {name} {float} %a to {int}");
        table.add((&[float], int), body, &rows, |v| exact(v).filter(|value| int.fits(value, signed)));
        table.call((&[float], int), &format!("llvm.{name}.sat"), &rows, |v| {
            // The cast gives 0 for NaN and the sign of an infinity.
            let beyond = || power(int.bits()) * float.decode(&v[0]) as i8;
            Some(int.saturate(exact(v).unwrap_or_else(beyond), signed))
        });
    }
}
