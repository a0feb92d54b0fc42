//! What each atomic returns and leaves in memory: LLVM's instructions, and every spelling of SPIRVIntrinsics.jl.
//! `tests/passes/atomics` has the cases in which work-items compete.

use harness::{Settings, Trial};
use num_bigint::BigInt;
use num_traits::Zero;

use super::table::{Table, product};
use super::{code, mangle};
use crate::number::{FLOATS, Type};

const NATIVE: Settings =
    &[("extension", "SPV_EXT_shader_atomic_float_add"), ("extension", "SPV_EXT_shader_atomic_float_min_max")];

pub fn tests() -> Vec<Trial> {
    let test = |name: String, fill: fn(&mut Cell), t, settings| {
        harness::test(format!("operations::atomics::{name}"), move || {
            let mut table = Table::default();
            table.declare("@shared = internal addrspace(3) global i64 undef".into());
            [1, 3].into_iter().for_each(|space| fill(&mut Cell { table: &mut table, t, space }));
            table.check(settings);
        })
    };
    let integers = [8, 16, 32, 64].map(|width| test(format!("i{width}"), integers, Type::Int(width), &[]));
    let native = [Type::Float, Type::Double].map(|t| test(format!("native_{t}"), floats, t, NATIVE));
    integers.into_iter().chain(FLOATS.map(|t| test(t.to_string(), floats, t, &[]))).chain(native).collect()
}

/// A place in global or local memory. A narrow one is at the top of its word.
struct Cell<'a> {
    table: &'a mut Table,
    t: Type,
    space: u8,
}

/// The new contents, from the old ones and the operand.
type Update<'a> = &'a dyn Fn(&BigInt, &BigInt) -> Option<BigInt>;

impl Cell<'_> {
    fn pointer(&self) -> String {
        format!("ptr addrspace({}) %cell", self.space)
    }

    /// `operation` finds `%a` in the cell and must return it as `%old`. If it does not, the result is 99.
    fn add(&mut self, operation: &str, update: Update) {
        let (t, space, cell) = (self.t, self.space, self.pointer());
        let (base, bits) = (if space == 1 { "%scratch" } else { "@shared" }, t.bits());
        let body = format!(
            "%cell = getelementptr i8, ptr addrspace({space}) {base}, i64 {}
             store {t} %a, {cell}
             {operation}
             %new = load {t}, {cell}
             %old.bits = bitcast {t} %old to i{bits}
             %a.bits = bitcast {t} %a to i{bits}
             %returned_a = icmp eq i{bits} %old.bits, %a.bits
             %r = select i1 %returned_a, {t} %new, {t} {}",
            8 - bits / 8,
            if let Type::Int(_) = t { "99" } else { "99.0" },
        );
        self.table.add((&[t, t], t), body, &product(&[&t.edges(), &t.edges()]), |v| update(&v[0], &v[1]));
    }

    fn instruction(&mut self, name: &str, update: Update) {
        self.add(&format!("%old = atomicrmw {name} {}, {} %b monotonic", self.pointer(), self.t), update);
    }

    /// `arguments` follow the pointer: `j` is a scope or semantics, `b` the operand and `1` the number.
    fn call(&mut self, name: &str, signed: bool, arguments: &str, update: Update) {
        let (t, element) = (self.t, code(self.t, signed));
        let (mut codes, mut types, mut values) =
            (format!("PU3AS{}V{element}", self.space), String::new(), String::new());
        for (index, argument) in arguments.chars().enumerate() {
            let (code, of, value) = match argument {
                'j' if index == 0 => ("j", Type::Int(32), "2"),
                'j' => ("j", Type::Int(32), if self.space == 1 { "512" } else { "256" }),
                'b' => (element, t, "%b"),
                _ => (element, t, "1"),
            };
            (codes, types, values) = (codes + code, format!("{types}, {of}"), format!("{values}, {of} {value}"));
        }
        let function = mangle(name, &codes);
        self.table.declare(format!("declare {t} @{function}(ptr addrspace({}){types})", self.space));
        self.add(&format!("%old = call {t} @{function}({}{values})", self.pointer()), update);
    }
}

fn integers(cell: &mut Cell) {
    let t = cell.t;
    let least = |a: &BigInt, b: &BigInt, signed| Some(t.value(a, signed).min(t.value(b, signed)));
    let most = |a: &BigInt, b: &BigInt, signed| Some(t.value(a, signed).max(t.value(b, signed)));
    // The names in LLVM, SPIR-V and OpenCL C, and whether OpenCL's type is signed.
    let shared: [(_, _, _, _, Update); 10] = [
        ("xchg", "Exchange", "xchg", true, &|_, b| Some(b.clone())),
        ("add", "IAdd", "add", true, &|a, b| Some(a + b)),
        ("sub", "ISub", "sub", false, &|a, b| Some(a - b)),
        ("and", "And", "and", true, &|a, b| Some(a & b)),
        ("or", "Or", "or", false, &|a, b| Some(a | b)),
        ("xor", "Xor", "xor", true, &|a, b| Some(a ^ b)),
        ("min", "SMin", "min", true, &|a, b| least(a, b, true)),
        ("umin", "UMin", "min", false, &|a, b| least(a, b, false)),
        ("max", "SMax", "max", true, &|a, b| most(a, b, true)),
        ("umax", "UMax", "max", false, &|a, b| most(a, b, false)),
    ];
    shared.iter().for_each(|(name, .., update)| cell.instruction(name, update));
    cell.instruction("nand", &|a, b| Some(!(a & b)));
    cell.instruction("uinc_wrap", &|a, b| Some(if a >= b { 0.into() } else { a + 1 }));
    cell.instruction("udec_wrap", &|a, b| Some(if a.is_zero() || a > b { b.clone() } else { a - 1 }));
    cell.instruction("usub_cond", &|a, b| Some(if a >= b { a - b } else { a.clone() }));
    cell.instruction("usub_sat", &|a, b| Some(t.saturate(a - b, false)));
    let replace_one: Update = &|a, b| Some(if *a == 1.into() { b } else { a }.clone());
    let exchange = format!("%both = cmpxchg {}, {t} 1, {t} %b seq_cst seq_cst", cell.pointer());
    cell.add(&format!("{exchange}\n%old = extractvalue {{{t}, i1}} %both, 0"), replace_one);
    if t.bits() < 32 {
        return;
    }
    cell.call("__spirv_AtomicCompareExchange", true, "jjjb1", replace_one);
    for (_, spirv, _, signed, update) in shared {
        cell.call(&format!("__spirv_Atomic{spirv}"), signed, "jjb", update);
    }
    for prefix in if t.bits() == 64 { &["atomic", "atom"][..] } else { &["atomic"] } {
        for (_, _, opencl, signed, update) in shared {
            cell.call(&format!("{prefix}_{opencl}"), signed, "b", update);
        }
        cell.call(&format!("{prefix}_inc"), true, "", &|a, _| Some(a + 1));
        cell.call(&format!("{prefix}_dec"), false, "", &|a, _| Some(a - 1));
        cell.call(&format!("{prefix}_cmpxchg"), false, "1b", replace_one);
    }
}

fn floats(cell: &mut Cell) {
    let t = cell.t;
    let lift = |apply: fn(f64, f64) -> Option<f64>| {
        move |a: &BigInt, b: &BigInt| Some(t.encode(apply(t.decode(a), t.decode(b))?))
    };
    let least = lift(|a, b| Some(libm::fminimum_num(a, b)));
    let most = lift(|a, b| Some(libm::fmaximum_num(a, b)));
    let (sum, second) = (lift(|a, b| Some(a + b)), lift(|_, b| Some(b)));
    cell.instruction("xchg", &second);
    cell.instruction("fadd", &sum);
    cell.instruction("fsub", &lift(|a, b| Some(a - b)));
    cell.instruction("fmin", &least);
    cell.instruction("fmax", &most);
    cell.instruction("fminimum", &lift(|a, b| Some(libm::fminimum(a, b))));
    cell.instruction("fmaximum", &lift(|a, b| Some(libm::fmaximum(a, b))));
    if t != Type::BFloat {
        cell.call("__spirv_AtomicFAddEXT", true, "jjb", &sum);
    }
    if t.bits() >= 32 {
        cell.call("__spirv_AtomicFMinEXT", true, "jjb", &least);
        cell.call("__spirv_AtomicFMaxEXT", true, "jjb", &most);
        cell.call("atomic_add", true, "b", &sum);
        cell.call("atomic_xchg", true, "b", &second);
    }
}
