//! Calls share no state: none sees another, and none leaves anything behind.

use std::process::Command;
use std::thread;

use harness::{Library, Trial, corpus, finish, must};

use crate::c_api::{build_client, library};
use crate::support::{cases, file, kernel, llvm};

pub fn tests() -> Vec<Trial> {
    harness::tests![eight_threads_give_the_bytes_of_one, ten_thousand_calls_leak_nothing]
}

fn eight_threads_give_the_bytes_of_one() {
    let library = Library::open(&library());
    let modules: Vec<_> = cases(&["julia-1.12/"]).iter().map(|name| corpus::bitcode(name)).collect();
    // Without fp64 some are refused, so messages are compared too.
    let compile = |at: usize| library.compile(&modules[at], &[("feature", "no-fp64")]);
    let alone: Vec<_> = (0..modules.len()).map(compile).collect();
    assert!(alone.iter().any(Result::is_ok) && alone.iter().any(Result::is_err));
    thread::scope(|scope| {
        for start in 0..8 {
            let alone = &alone;
            let order = (0..alone.len()).map(move |step| (11 * start + step) % alone.len());
            scope.spawn(move || order.for_each(|at| assert!(compile(at) == alone[at], "module {at} differs")));
        }
    });
}

fn ten_thousand_calls_leak_nothing() {
    let real = corpus::bitcode("julia-1.10/width_switch_i7");
    let invalid = kernel("%a = add i64 %a, 1", "");
    let compiled = [
        file(&real),
        file(corpus::bitcode("julia-1.12/barrier_one_item_fails")),
        file(kernel("store i128 -1000000000000000000000000, ptr addrspace(1) %p, !dbg !10", "")),
    ];
    let refused = [
        file(&real[..real.len() / 8 * 4]),
        file("not LLVM"),
        file(llvm("llvm-as", &["--disable-verify"], &invalid)),
        file(&invalid),
        file(kernel("", "").replace("spirv64", "nvptx64")),
        file(kernel("call void @f(), !dbg !10", "declare void @f()")),
        file(kernel("store fp128 0xL1, ptr addrspace(1) %p, !dbg !10", "")),
    ];
    let client = build_client(&harness::path("tests/c/leaks.c"), "cc", &["-std=c99"]);
    // glibc counts the free blocks in a thread's cache as in use.
    let mut command = Command::new(&client);
    command.env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0").args(&compiled).args(&refused);
    let count: usize = String::from_utf8(must(finish(&mut command).success())).unwrap().parse().unwrap();
    assert!((6900..=7000).contains(&count), "{count} calls were refused");
}
