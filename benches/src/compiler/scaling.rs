//! How time and memory grow with a module ten times as large, beside how the reader's grow.

use crate::back_end::{BackEnd, BackEnds};
use crate::measure::{best_of, cpu_seconds, race};
use crate::settings::Settings;
use crate::{Result, child, table};

const SMALL: usize = 2_000;

/// Step `i` turns `%x{i}` into `%x{i + 1}`. It gives its top-level definitions and its lines in the kernel.
type Step = fn(usize, usize) -> (String, String);

const SHAPES: [(&str, Step); 4] = [
    ("instructions", |i, next| {
        let lines = format!("%a{i} = mul i64 %x{i}, %x0\n%b{i} = lshr i64 %a{i}, 7\n%x{next} = xor i64 %b{i}, %x{i}\n");
        (String::new(), lines)
    }),
    ("blocks", |i, next| {
        let lines = format!(
            "br label %test{i}\ntest{i}:\n%c{i} = icmp ult i64 %x{i}, %x0\nbr i1 %c{i}, label %then{i}, label %join{i}\n\
             then{i}:\n%a{i} = mul i64 %x{i}, %x0\nstore i64 %a{i}, ptr addrspace(1) %p\nbr label %join{i}\n\
             join{i}:\n%x{next} = phi i64 [%a{i}, %then{i}], [%x{i}, %test{i}]\n"
        );
        (String::new(), lines)
    }),
    ("functions", |i, next| {
        let function = format!("define internal i64 @f{i}(i64 %x) {{\n%y = mul i64 %x, %x\nret i64 %y\n}}\n");
        (function, format!("%x{next} = call i64 @f{i}(i64 %x{i})\n"))
    }),
    ("constants", |i, next| {
        let global = format!("@k{i} = private addrspace(1) constant [2 x i64] [i64 {i}, i64 -{next}]\n");
        let lines = format!(
            "%i{i} = and i64 %x{i}, 1\n%p{i} = getelementptr i64, ptr addrspace(1) @k{i}, i64 %i{i}\n\
             %k{i} = load i64, ptr addrspace(1) %p{i}\n%x{next} = add i64 %k{i}, %x{i}\n"
        );
        (global, lines)
    }),
];

fn module(step: Step, steps: usize) -> String {
    let (definitions, lines): (String, String) = (0..steps).map(|i| step(i, i + 1)).unzip();
    harness::module(&format!(
        "{definitions}define spir_kernel void @kernel(ptr addrspace(1) %p, i64 %x0) {{\n\
         {lines}store i64 %x{steps}, ptr addrspace(1) %p\nret void\n}}\n"
    ))
}

pub fn run(settings: &Settings) -> Result<()> {
    let back_ends = BackEnds::load(settings);
    let columns = ["more", "time", "reader's time", "ratio", "memory", "reader's memory", "ratio"];
    table::start(format!("Growth from {SMALL} steps to {}", 10 * SMALL), &columns);
    for (name, step) in SHAPES {
        let [small, large] = [SMALL, 10 * SMALL].map(|steps| back_ends.peers.assemble(&module(step, steps)));
        let contenders = [BackEnd::Spirvgen, BackEnd::Reader].map(|it| [(it, &small), (it, &large)]).concat();
        let heap = contenders.iter().map(|&(it, module)| Ok(child::run(settings, it.job(), module)?.heap));
        let heap = heap.collect::<Result<Vec<_>>>()?;
        let time = race(settings.rounds, &contenders, |&(it, module)| {
            best_of(2, || cpu_seconds(|| back_ends.compile(it, module)))
        });
        let (ours, reader) = (time[1].over(&time[0]), time[3].over(&time[2]));
        let (our_heap, reader_heap) = (heap[1] / heap[0], heap[3] / heap[2]);
        table::row([
            name.into(),
            format!("{:.1}", ours.median()),
            format!("{:.1}", reader.median()),
            ours.over(&reader).to_string(),
            format!("{our_heap:.1}"),
            format!("{reader_heap:.1}"),
            format!("{:.2}", our_heap / reader_heap),
        ]);
    }
    Ok(())
}
