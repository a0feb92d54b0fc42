//! Each operation that ends a run of work-items, on ids that pass every place where it jumps or wraps.

use harness::{Arg, Launch, Trial};

use super::{describe, module, named, text};
use crate::support::assert_says;

const ITEMS: usize = 96;

/// Numbers of one width, in the low bits.
#[derive(Clone, Copy)]
struct Width(u32);

impl Width {
    fn cut(self, x: u64) -> u64 {
        x << (64 - self.0) >> (64 - self.0)
    }

    fn signed(self, x: u64) -> i64 {
        (x << (64 - self.0)) as i64 >> (64 - self.0)
    }
}

/// An instruction on `%x` and `%y`, in which `T` is their type. Its result is a boolean or has that type.
type Operation = (&'static str, fn(Width, u64, u64) -> u64);

const OPERATIONS: [Operation; 14] = [
    ("icmp eq T %x, %y", |_, x, y| (x == y).into()),
    ("icmp ult T %x, %y", |_, x, y| (x < y).into()),
    ("icmp ugt T %x, %y", |_, x, y| (x > y).into()),
    ("icmp sle T %x, %y", |w, x, y| (w.signed(x) <= w.signed(y)).into()),
    ("icmp sge T %x, %y", |w, x, y| (w.signed(x) >= w.signed(y)).into()),
    ("udiv T %x, %y", |_, x, y| x / y),
    ("urem T %x, %y", |_, x, y| x % y),
    ("sdiv T %x, %y", |w, x, y| (w.signed(x) / w.signed(y)) as u64),
    ("srem T %x, 50", |w, x, _| (w.signed(x) % 50) as u64),
    ("lshr T %x, 5", |_, x, _| x >> 5),
    ("ashr T %x, 1", |w, x, _| (w.signed(x) >> 1) as u64),
    ("and T %x, 94", |_, x, _| x & 94),
    ("and T %x, -64", |_, x, _| x & !63),
    ("add T %x, %y", |_, x, y| x.wrapping_add(y)),
];

/// How `%x` grows with the id. The last is known only at run time.
const STEPS: [&str; 4] = ["1", "-1", "2", "%step"];

pub fn tests() -> Vec<Trial> {
    [32, 64].map(|bits| harness::test(format!("cpu::runs/i{bits}"), move || check(Width(bits)))).into()
}

/// Stores a row for each step. The rows extend their results with zeros and with the sign in turn.
fn body(instruction: &str, Width(bits): Width) -> String {
    let ty = format!("i{bits}");
    let cast = |name: &str, how: &str, from: &str, value: &str, to: &str| {
        format!("%{name} = {} {from} %{value} to {to}\n", if from == to { "bitcast" } else { how })
    };
    let result = if instruction.starts_with("icmp") { "i1" } else { &ty };
    let mut body = cast("i", "trunc", "i64", "id", &ty) + &cast("start", "trunc", "i64", "a", &ty);
    body += &(cast("y", "trunc", "i64", "b", &ty) + "%address = ptrtoint ptr addrspace(1) %data to i64\n");
    body += "%is.null = icmp eq i64 %address, 0\n%wide.step = select i1 %is.null, i64 7, i64 -3\n";
    body += &cast("step", "trunc", "i64", "wide.step", &ty);
    for (n, step) in STEPS.iter().enumerate() {
        let own = instruction.replace('T', &ty).replace("%x", &format!("%x{n}"));
        body += &format!("%m{n} = mul {ty} %i, {step}\n%x{n} = add {ty} %m{n}, %start\n%r{n} = {own}\n");
        body += &cast(&format!("e{n}"), ["zext", "sext"][n % 2], result, &format!("r{n}"), "i64");
        body += &format!("%row{n} = getelementptr [{ITEMS} x i64], ptr addrspace(1) %out, i64 {n}, i64 %id\n");
        body += &format!("store i64 %e{n}, ptr addrspace(1) %row{n}\n");
    }
    body
}

fn check(width: Width) {
    let kernel = |(index, operation): (usize, &Operation)| text(&format!("k{index}"), &body(operation.0, width));
    let module = module(&OPERATIONS.iter().enumerate().map(kernel).collect::<String>());
    assert_says(&describe(&module), &[&format!("vectorized ({})", OPERATIONS.len())]);
    let sign = 1 << (width.0 - 1);
    let around = |place: u64| [place.wrapping_sub(37), place.wrapping_add(29)];
    let mut cases = Vec::new();
    for y in [1, 20, 1000, sign - 1, sign, sign + 11, -20i64 as u64].map(|y| width.cut(y)) {
        let starts = [0, sign, y].into_iter().flat_map(around);
        cases.extend(starts.flat_map(|start| (0..OPERATIONS.len()).map(move |index| (index, start, y))));
    }
    let launch = |&(index, start, y): &(usize, u64, u64)| {
        let buffers = [Arg::buffer(&[0u64; STEPS.len() * ITEMS]), Arg::buffer(&[0u64])];
        Launch::new(&format!("k{index}"), [ITEMS], [ITEMS], [buffers, [start, y].map(Arg::value)].concat())
    };
    let outcomes = harness::run(module, &named(), &cases.iter().map(launch).collect::<Vec<_>>());
    for (outcome, (index, start, y)) in outcomes.iter().zip(cases) {
        let (instruction, meaning) = OPERATIONS[index];
        let result = if instruction.starts_with("icmp") { Width(1) } else { width };
        for (n, (row, step)) in outcome.buffer::<u64>(0).chunks(ITEMS).zip([1i64, -1, 2, -3]).enumerate() {
            let want = (0..ITEMS as i64).map(|id| {
                let bits = meaning(width, width.cut(start.wrapping_add_signed(id * step)), y);
                [result.cut(bits), result.signed(bits) as u64][n % 2]
            });
            assert_eq!(row, want.collect::<Vec<_>>(), "{instruction} from {start:#x} in steps of {step}, with {y:#x}");
        }
    }
}
