//! What is written out for a device without a fused multiply-add.

use harness::Trial;
use num_bigint::BigInt;

use super::table::{Table, product};
use crate::number::Type;

const SETTINGS: harness::Settings = &[("feature", "no-fma")];

pub fn tests() -> Vec<Trial> {
    harness::tests![fused_multiply_add, trigonometry]
}

/// The random addends are near the product, or near its negation, so that every alignment and cancellation occurs.
fn fused_multiply_add() {
    let (mut table, mut random) = (Table::default(), fastrand::Rng::with_seed(1));
    for t in [Type::Float, Type::Double] {
        let fma = |x: f64, y: f64, z: f64| match t {
            Type::Float => f64::from((x as f32).mul_add(y as f32, z as f32)),
            _ => x.mul_add(y, z),
        };
        let row = |_| {
            let [x, y] = [(); 2].map(|()| BigInt::from(random.u64(..) >> (64 - t.bits())));
            let scale = libm::ldexp(if random.bool() { 1.0 } else { -1.0 }, random.i32(-120..120) >> random.u8(..8));
            let z = t.encode(t.decode(&x) * t.decode(&y) * scale);
            vec![x, y, z]
        };
        let rows: Vec<_> = (0..4000).map(row).collect();
        table.call((&[t, t, t], t), "llvm.fma", &rows, |v| {
            Some(t.encode(fma(t.decode(&v[0]), t.decode(&v[1]), t.decode(&v[2]))))
        });
        super::floats::fused(&mut table, t);
    }
    table.check(SETTINGS);
}

/// OpenCL allows 4 units in the last place, and 5 for the tangent.
fn trigonometry() {
    let (t, mut table, mut random) = (Type::Float, Table::default(), fastrand::Rng::with_seed(1));
    let quarter_turns = (1..200).map(|count| t.encode(f64::from(count) * std::f64::consts::FRAC_PI_2));
    let any = (0..4000).map(|_| BigInt::from(random.u32(..)));
    let rows = product(&[&t.edges().into_iter().chain(quarter_turns).chain(any).collect::<Vec<_>>()]);
    for (name, apply) in [("sin", libm::sin as fn(f64) -> f64), ("cos", libm::cos), ("tan", libm::tan)] {
        table.tolerance = libm::ldexp(if name == "tan" { 2.5 } else { 2.0 }, -23);
        table.call((&[t], t), &format!("llvm.{name}"), &rows, |v| Some(t.encode(apply(t.decode(&v[0])))));
    }
    table.check(SETTINGS);
}
