//! Past a limit a module is refused before it costs much. Below the limits, size needs no deep stack.

use std::fmt::Write;

use harness::{Finished, Trial, must};

use crate::cli::Shell;
use crate::support::{assert_says, kernel, llvm, refusal};

pub fn tests() -> Vec<Trial> {
    harness::tests![
        input_of_64_mb,
        integers_of_4096_bits,
        nested_types,
        nested_named_types,
        nested_constant_expressions,
        huge_values,
        huge_variables,
        a_huge_variable_with_one_byte_set,
        values_that_live_through_many_exits,
        code_growth,
        a_call_tree_that_doubles_at_each_level,
        a_chain_of_100_000_blocks,
        branches_nested_50_000_deep,
        a_chain_of_100_000_pointers,
        a_chain_of_20_000_calls,
    ]
}

/// Compiles with a stack of 1 MB, 1 GB of memory and a minute of processor time.
fn capped(module: impl AsRef<[u8]>) -> Finished {
    let shell = Shell::new();
    shell.write("in", module);
    shell.run("ulimit -s 1024; ulimit -v 1048576; ulimit -t 60; spirvgen compile in -o -")
}

#[track_caller]
fn assert_compiles(module: impl AsRef<[u8]>) {
    assert!(must(capped(module).success()).starts_with(&rspirv::spirv::MAGIC_NUMBER.to_le_bytes()));
}

#[track_caller]
fn assert_refused(module: impl AsRef<[u8]>, parts: &[&str]) {
    let finished = capped(module);
    assert!(finished.code() == Some(1) && !finished.stderr.contains("bug in spirvgen"), "{}", finished.stderr);
    assert_says(&finished.stderr, parts);
}

/// One piece of text for each number below `count`, which it is given with its successor.
fn repeat(count: usize, piece: impl Fn(usize, usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, at| {
        writeln!(text, "{}", piece(at, at + 1)).unwrap();
        text
    })
}

fn copy(ty: &str) -> String {
    format!("%x = load {ty}, ptr addrspace(1) %p\n store volatile {ty} %x, ptr addrspace(1) %p")
}

fn input_of_64_mb() {
    let mut module = kernel("", "").into_bytes();
    module.resize(64 << 20, b'\n');
    assert_compiles(&module);
    module.push(b'\n');
    assert_refused(&module, &["64 MB"]);
    assert_says(&refusal(&module, &[]), &["64 MB"]);
}

fn integers_of_4096_bits() {
    let arithmetic = |bits| {
        let body = "%a = load T, ptr addrspace(1) %p\n %b = mul T %a, %a\n %c = sdiv T %b, %a\n %d = shl T %c, %a
            store T %d, ptr addrspace(1) %p";
        kernel(&body.replace('T', &format!("i{bits}")), "")
    };
    assert_compiles(arithmetic(4096));
    assert_refused(arithmetic(4097), &["4097", "4096"]);
    assert_refused(arithmetic(1 << 23), &["4096"]);
}

fn nested_types() {
    let nested =
        |depth: usize| kernel(&copy(&format!("{}i8{}", "[1 x {".repeat(depth / 2), "}]".repeat(depth / 2))), "");
    assert_compiles(nested(60));
    assert_refused(nested(100_000), &["nest"]);
}

fn nested_named_types() {
    let nested = |depth| {
        let types = repeat(depth, |this, next| format!("%t{next} = type {{ %t{this} }}"));
        let body = copy(&format!("%t{depth}"));
        harness::module(&format!(
            "%t0 = type {{ i8 }}\n{types}define spir_kernel void @k(ptr addrspace(1) %p) {{ {body}  ret void }}"
        ))
    };
    assert_compiles(nested(60));
    assert_refused(nested(1000), &["nest"]);
    assert_refused(llvm("llvm-as", &[], nested(1000)), &["nest"]);
    let deep = nested(100_000);
    assert_refused(&deep, &["nest"]);
    let (types, rest): (Vec<_>, Vec<_>) = deep.lines().partition(|line| line.starts_with('%'));
    let outermost_first: Vec<_> = types.into_iter().rev().collect();
    assert_refused([&rest[..2], &outermost_first, &rest[2..]].concat().join("\n"), &["nest"]);
}

fn nested_constant_expressions() {
    let nested = |depth| {
        let sum =
            format!("{}ptrtoint (ptr addrspace(1) @g to i64){}", "add (i64 ".repeat(depth), ", i64 1)".repeat(depth));
        kernel(&format!("store i64 {sum}, ptr addrspace(1) %p"), "@g = addrspace(1) global i64 0")
    };
    assert_compiles(nested(50));
    assert_refused(nested(100_000), &["nest"]);
}

fn huge_values() {
    for ty in ["[1000000000 x i64]", "<100000000 x i8>"] {
        assert_refused(kernel(&copy(ty), ""), &["limit"]);
    }
    assert_refused(kernel(&copy("[4294967296 x [4294967296 x i8]]"), ""), &["larger than"]);
    assert_compiles(kernel(&copy("[4000000000 x {}]"), ""));
}

fn huge_variables() {
    let body = "%q = getelementptr i8, ptr addrspace(1) @g, i64 %n\n store i8 1, ptr addrspace(1) %q";
    assert_refused(kernel(body, "@g = addrspace(1) global [1000000000000 x i64] zeroinitializer"), &["limit"]);
    let stores = repeat(100, |this, _| format!("store volatile i8 1, ptr addrspace(1) @g{this}"));
    let variables = repeat(100, |this, _| format!("@g{this} = addrspace(1) global [250000000 x i8] zeroinitializer"));
    assert_refused(kernel(&stores, &variables), &["limit"]);
}

fn a_huge_variable_with_one_byte_set() {
    let body = "%q = getelementptr i8, ptr addrspace(1) @g, i64 %n\n store i8 1, ptr addrspace(1) %q";
    let variable = "@g = addrspace(1) global { [250000000 x i8], i8 } { [250000000 x i8] zeroinitializer, i8 1 }";
    assert!(must(capped(kernel(body, variable)).success()).len() < 2000);
}

/// A phi for each value with an operand for each exit would make the output grow a hundredfold.
fn values_that_live_through_many_exits() {
    let size = |count: usize| {
        let checks = repeat(count, |this, _| {
            format!(
                "%v{this} = load volatile i64, ptr addrspace(1) %p\n %c{this} = icmp ult i64 %v{this}, %n
                br i1 %c{this}, label %b{this}, label %fail\nb{this}:"
            )
        });
        let uses = repeat(count, |this, _| format!("store volatile i64 %v{this}, ptr addrspace(1) %p"));
        let body = format!("{checks}call void @_Z7barrierj(i32 1)\n{uses}br label %fail\nfail:");
        must(capped(kernel(&body, "declare void @_Z7barrierj(i32)")).success()).len()
    };
    assert!(size(1000) < 11 * size(100));
}

fn code_growth() {
    let ty = "<64 x i4096>";
    let steps = repeat(20_000, |this, next| format!("%x{next} = add {ty} %x{this}, %x0"));
    let body = format!("%x0 = load {ty}, ptr addrspace(1) %p\n {steps} store {ty} %x20000, ptr addrspace(1) %p");
    assert_refused(kernel(&body, ""), &["limit"]);
}

/// An exit before a barrier makes every caller on the way be inlined.
fn a_call_tree_that_doubles_at_each_level() {
    let levels = repeat(40, |this, next| {
        format!("define void @f{this}(i64 %n) {{ call void @f{next}(i64 %n)  call void @f{next}(i64 %n)  ret void }}")
    });
    let leaf = "define void @f40(i64 %n) {
          %id = call i64 @_Z12get_local_idj(i32 0)
          %bad = icmp eq i64 %id, %n
          br i1 %bad, label %fail, label %go
        fail:
          unreachable
        go:
          call void @_Z7barrierj(i32 1)
          ret void
        }
        declare i64 @_Z12get_local_idj(i32)
        declare void @_Z7barrierj(i32)";
    assert_refused(kernel("call void @f0(i64 %n), !dbg !20", &(levels + leaf)), &["limit"]);
}

fn a_chain_of_100_000_blocks() {
    let blocks = repeat(100_000, |this, next| {
        format!(
            "b{this}: %x{next} = mul i64 %x{this}, %n\n %c{this} = icmp eq i64 %x{next}, 7
            br i1 %c{this}, label %out, label %b{next}"
        )
    });
    let end = "b100000: store i64 %x100000, ptr addrspace(1) %p\n br label %out\nout:";
    assert_compiles(kernel(&format!("%x0 = add i64 %n, 1\n br label %b0\n{blocks}{end}"), ""));
}

/// With an exit at the bottom and a barrier behind it all, so that every analysis of control flow runs.
fn branches_nested_50_000_deep() {
    let levels = repeat(50_000, |this, next| {
        format!(
            "in{this}: %c{this} = icmp ugt i64 %id, {this}\n br i1 %c{this}, label %in{next}, label %out{this}
            out{next}: store i64 {this}, ptr addrspace(1) %p\n br label %out{this}"
        )
    });
    let body = format!(
        "%id = call i64 @_Z13get_global_idj(i32 0)\n br label %in0\n{levels}
        in50000: %bad = icmp eq i64 %id, %n\n br i1 %bad, label %fail, label %out50000
        fail: ret void
        out0: call void @_Z7barrierj(i32 1)"
    );
    assert_compiles(kernel(&body, "declare i64 @_Z13get_global_idj(i32)\ndeclare void @_Z7barrierj(i32)"));
}

fn a_chain_of_100_000_pointers() {
    let steps = repeat(100_000, |this, next| format!("%q{next} = getelementptr i8, ptr %q{this}, i64 %n"));
    let body = format!("%q0 = addrspacecast ptr addrspace(1) %p to ptr\n{steps}store i8 1, ptr %q100000");
    assert_compiles(kernel(&body, ""));
}

fn a_chain_of_20_000_calls() {
    let chain =
        repeat(20_000, |this, next| format!("define void @f{this}(ptr %q) {{ call void @f{next}(ptr %q)  ret void }}"));
    let body = "%q = addrspacecast ptr addrspace(1) %p to ptr\n call void @f0(ptr %q), !dbg !20";
    assert_compiles(kernel(body, &(chain + "define void @f20000(ptr %q) { store i8 1, ptr %q  ret void }")));
}
