//! The harness itself, on hand-written SPIR-V: every other test trusts it to notice a failure.

use std::fs;
use std::time::Duration;

use harness::corpus::Case;
use harness::{Arg, Launch, Outcome, Trial, must};

pub fn tests() -> Vec<Trial> {
    harness::tests![
        passes_every_kind_of_argument,
        reports_a_write_past_a_buffer,
        kills_a_kernel_that_hangs,
        outlives_a_kernel_that_crashes,
        rejects_invalid_spirv,
        notices_a_wrong_corpus_result,
    ]
}

fn assemble(text: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let mut assembler = harness::tool("peers", "spirv-as");
    must(harness::finish(assembler.args(["--target-env", "spv1.2", "-o", "-"]).arg(file.path())).success())
}

const KERNELS: &str = include_str!("launcher.spvasm");

fn sum(items: [usize; 3], add: u64) -> Launch {
    let args = [Arg::buffer(&[0u64; 2]), Arg::value(add), Arg::array(&[10u64, 20, 30]), Arg::Local(8)];
    Launch::new("sum", items, [1, 1, 1], args)
}

fn passes_every_kind_of_argument() {
    let spirv = assemble(KERNELS);
    must(harness::validate(&spirv));
    let outcomes = must(harness::launch(&spirv, &[sum([1, 1, 2], 1), sum([1, 1, 1], 2)]));
    assert_eq!(outcomes[0].buffer::<u64>(0), [11, 21]);
    assert_eq!(outcomes[0].buffer::<u64>(1), [10, 20, 30]);
    assert_eq!(outcomes[1].buffer::<u64>(0), [12, 0]);
    assert_eq!([&*outcomes[0].stdout, &*outcomes[1].stdout], ["!\n!\n", "!\n"]);
}

fn reports_a_write_past_a_buffer() {
    let error = harness::launch(&assemble(KERNELS), &[sum([1, 1, 2], 1), sum([1, 1, 3], 1)]).unwrap_err();
    assert!(error.contains("launch 1") && error.contains("past the end"), "{error}");
}

fn kills_a_kernel_that_hangs() {
    let spin = Launch::new("spin", [1], [1], [Arg::buffer(&[0u64])]);
    let error = harness::launch_within(&assemble(KERNELS), &[spin], Duration::from_secs(2)).unwrap_err();
    assert!(error.contains("time limit"), "{error}");
    passes_every_kind_of_argument();
}

fn outlives_a_kernel_that_crashes() {
    let mut through_null = sum([1, 1, 1], 1);
    through_null.args[2] = Arg::value([0u64, 3]);
    let error = harness::launch(&assemble(KERNELS), &[sum([1, 1, 1], 1), through_null]).unwrap_err();
    assert!(error.contains("launch 1") && error.contains("SIGSEGV"), "{error}");
    passes_every_kind_of_argument();
}

fn rejects_invalid_spirv() {
    let error = harness::validate(&assemble(&KERNELS.replace("OpCapability Int64\n", ""))).unwrap_err();
    assert!(error.contains("Int64"), "{error}");
}

fn notices_a_wrong_corpus_result() {
    for name in ["julia-1.12/mapreduce_sum_i128", "julia-1.12/mapreduce_sum_f32"] {
        let case = Case::load(name);
        let buffers = case.args.iter().filter_map(|argument| argument.expect.as_ref().or(argument.buffer.as_ref()));
        let buffers = buffers.map(|bytes| bytes.0.clone().into()).collect();
        let mut outcome = Outcome { buffers, ..Outcome::default() };
        must(case.check(&outcome));
        outcome.stdout.push('!');
        assert!(case.check(&outcome).unwrap_err().contains("printed"));
        outcome.buffers.iter_mut().for_each(|buffer| buffer[3] ^= 1);
        assert!(case.check(&outcome).unwrap_err().contains("element 0"));
    }
}
