//! The loops over work-items that `--driver pocl` and `--driver intel-cpu` write.

mod runs;

use harness::{Arg, Launch, Platform, Trial, corpus, must};
use rspirv::spirv::Op;

use crate::support::{Spirv, assert_says, cases, kernel};

pub fn tests() -> Vec<Trial> {
    let mut tests = harness::tests![
        the_driver_sees_no_barrier_and_no_sub_group,
        inspect_names_what_stands_in_the_way,
        large_private_arrays_still_launch,
        wide_vectors_need_no_more_stack,
        library_functions_keep_their_bits,
        each_lane_keeps_what_it_had_when_it_left_a_loop,
        lanes_divide_by_one_number,
        rows_of_unequal_length_get_no_vectors,
    ];
    tests.extend(runs::tests());
    tests
}

const DECLARATIONS: &str = "declare i64 @_Z13get_global_idj(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
declare float @_Z4tanhf(float)
declare float @_Z3expf(float)";

/// A kernel with `%out`, `%data`, two numbers and `%id`.
fn text(name: &str, body: &str) -> String {
    format!(
        "define spir_kernel void @{name}(ptr addrspace(1) %out, ptr addrspace(1) %data, i64 %a, i64 %b) {{
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  {body}
  ret void
}}\n"
    )
}

fn module(kernels: &str) -> String {
    harness::module(&format!("{kernels}{DECLARATIONS}"))
}

fn named() -> [(&'static str, &'static str); 1] {
    [("driver", Platform::current().driver())]
}

fn describe(module: &str) -> String {
    let options = harness::options(&[("driver", "pocl")]);
    must(String::from_utf8(must(spirvgen::inspect(module.as_bytes(), &options)).data))
}

/// Runs `body`, which must be vectorized, and gives `%out`.
fn run(body: &str, [items, group]: [usize; 2], data: &[u64], numbers: &[[u64; 2]]) -> Vec<Vec<u64>> {
    let module = module(&text("k", body));
    assert_says(&describe(&module), &["vectorized"]);
    let launch = |&[a, b]: &[u64; 2]| {
        let arguments = [Arg::buffer(&vec![0u64; items]), Arg::buffer(data), Arg::value(a), Arg::value(b)];
        Launch::new("k", [items], [group], arguments)
    };
    let launches: Vec<_> = numbers.iter().map(launch).collect();
    harness::run(module, &named(), &launches).iter().map(|outcome| outcome.buffer(0)).collect()
}

const LOAD: &str = "%from = getelementptr i64, ptr addrspace(1) %data, i64 %id\n%x = load i64, ptr addrspace(1) %from";
const STORE: &str = "%to = getelementptr i64, ptr addrspace(1) %out, i64 %id\nstore i64 %result, ptr addrspace(1) %to";

fn the_driver_sees_no_barrier_and_no_sub_group() {
    let waits =
        |spirv: &Spirv| spirv.has(Op::ControlBarrier) || spirv.capabilities().iter().any(|it| it.starts_with("Group"));
    let mut count = 0;
    for name in cases(&["julia-1.12/"]) {
        if waits(&Spirv::of(corpus::bitcode(&name), &[("driver", "intel-gpu")])) {
            count += 1;
            for (driver, optimize) in [("pocl", "true"), ("intel-cpu", "true"), ("pocl", "false")] {
                let spirv = Spirv::of(corpus::bitcode(&name), &[("driver", driver), ("optimize", optimize)]);
                assert!(!waits(&spirv), "{name} for {driver}");
            }
        }
    }
    assert!(count > 10);
}

fn inspect_names_what_stands_in_the_way() {
    let atomic = kernel("%old = atomicrmw add ptr addrspace(1) %p, i64 %n monotonic, !dbg !10", "");
    let lines = ["because of an atomic operation\n    in limit at limiters.jl:7\n", "step! at model.jl:31", "left to"];
    assert_says(&describe(&atomic), &lines);

    let barrier = "call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 272)";
    let apart = format!(
        "%id = call i64 @_Z13get_global_idj(i32 0)\n%low = icmp ult i64 %id, %n
         br i1 %low, label %one, label %other, !dbg !20
         one:\n{barrier}\nstore i64 1, ptr addrspace(1) %p\nbr label %end
         other:\n{barrier}\nbr label %end\nend:"
    );
    assert_says(&describe(&kernel(&apart, DECLARATIONS)), &["different barriers\n    in step! at model.jl:40"]);
}

/// Each fills its array, waits, and reads one element. The larger launches need over half of the usual stack.
fn large_private_arrays_still_launch() {
    for (length, groups) in [(128, [1, 70, 4096]), (1024, [3, 256, 600])] {
        let body = format!(
            "%array = alloca [{length} x i64]
             br label %fill
             fill:
             %i = phi i64 [ 0, %entry ], [ %next, %fill ]
             %at = getelementptr i64, ptr %array, i64 %i
             %value = mul i64 %i, %id
             store i64 %value, ptr %at
             %next = add i64 %i, 1
             %more = icmp ult i64 %next, %b
             br i1 %more, label %fill, label %read
             read:
             call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 272)
             %chosen = getelementptr i64, ptr %array, i64 %a
             %result = load i64, ptr %chosen
             {STORE}"
        );
        let launches = groups.map(|group| {
            let out = Arg::buffer(&vec![0u64; 2 * group]);
            Launch::new("k", [2 * group], [group], [out.clone(), out, Arg::value(length - 1u64), Arg::value(length)])
        });
        for outcome in harness::run(module(&text("k", &body)), &named(), &launches) {
            assert!(outcome.buffer::<u64>(0).iter().zip(0..).all(|(&got, id)| got == (length - 1) * id));
        }
    }
}

/// PoCL calls its library to convert 16 numbers of 64 bits, and so inlines the group's function into the kernel.
fn wide_vectors_need_no_more_stack() {
    const ITEMS: usize = 4096;
    let body = format!(
        "%array = alloca [16 x i64]\n{LOAD}
         %number = uitofp i64 %x to double\n%third = fdiv double %number, 3.0\n%whole = fptoui double %third to i64
         %at = getelementptr i64, ptr %array, i64 %a\nstore i64 %whole, ptr %at
         %again = getelementptr i64, ptr %array, i64 %b\n%result = load i64, ptr %again
         call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 272)\n{STORE}"
    );
    let data: Vec<u64> = (0..ITEMS as u64).collect();
    assert_eq!(run(&body, [ITEMS; 2], &data, &[[5, 5]]), [data.iter().map(|x| x / 3).collect::<Vec<_>>()]);
}

/// PoCL's `tanh` and `exp` of a vector round some lanes otherwise.
fn library_functions_keep_their_bits() {
    const ITEMS: usize = 20_000;
    let body = format!(
        "%number = uitofp i64 %id to float\n%x = fmul float %number, 0x3F30000000000000
         %y = call float @_Z4tanhf(float %x)\n%z = call float @_Z3expf(float %x)
         %first = insertelement <2 x float> poison, float %y, i32 0\n%both = insertelement <2 x float> %first, float %z, i32 1
         %result = bitcast <2 x float> %both to i64\n{STORE}"
    );
    // In groups of one there are no vectors.
    assert!(run(&body, [ITEMS, 100], &[0], &[[0, 0]]) == run(&body, [ITEMS, 1], &[0], &[[0, 0]]));
}

fn each_lane_keeps_what_it_had_when_it_left_a_loop() {
    let body = format!(
        "{LOAD}
         br label %loop
         loop:
         %y = phi i64 [ %x, %entry ], [ %half, %on ]
         %steps = phi i64 [ 0, %entry ], [ %next, %on ]
         %half = lshr i64 %y, 1
         %is.small = icmp ult i64 %half, %a
         br i1 %is.small, label %done, label %on
         on:
         %next = add i64 %steps, 1
         %more = icmp ult i64 %next, %b
         br i1 %more, label %loop, label %done
         done:
         %high = shl i64 %half, 8
         %result = or i64 %high, %steps
         {STORE}"
    );
    let data: Vec<u64> = (0..90).map(|id| (id * 7919 % 101) << (id % 13)).collect();
    let want = |x: u64| {
        let steps = (0..8).find(|steps| x >> (steps + 1) < 5).unwrap_or(8);
        x >> (steps + 1) << 8 | steps
    };
    assert_eq!(run(&body, [90, 45], &data, &[[5, 9]]), [data.iter().map(|&x| want(x)).collect::<Vec<_>>()]);
}

fn lanes_divide_by_one_number() {
    let starts = [0, 95, -4, -100, i64::MAX - 7, i64::MIN + 1, 1 << 62];
    let data: Vec<u64> = starts.iter().flat_map(|start| (0..8).map(move |lane| (start + lane) as u64)).collect();
    let divisors = [1, 2, 10, 100, -1, -100, i64::MAX, i64::MIN].map(|divisor| [divisor as u64, 0]);
    let body = format!(
        "{LOAD}\n%quotient = sdiv i64 %x, %a\n%rest = urem i64 %x, %a\n%scaled = mul i64 %rest, 1000
         %result = add i64 %quotient, %scaled\n{STORE}"
    );
    for (got, [divisor, _]) in run(&body, [data.len(); 2], &data, &divisors).iter().zip(divisors) {
        let want = |&x: &u64| ((x as i64 / divisor as i64) as u64).wrapping_add((x % divisor).wrapping_mul(1000));
        assert_eq!(*got, data.iter().map(want).collect::<Vec<_>>(), "by {divisor}");
    }
}

/// Each work-item sums a row that starts where `%data` says.
fn rows_of_unequal_length_get_no_vectors() {
    let sum_until = |is_last: &str| {
        let body = format!(
            "{LOAD}
             br label %row
             row:
             %count = phi i64 [ 0, %entry ], [ %more, %row ]
             %sum = phi i64 [ 0, %entry ], [ %result, %row ]
             %index = add i64 %x, %count
             %at = getelementptr i64, ptr addrspace(1) %data, i64 %index
             %element = load i64, ptr addrspace(1) %at
             %result = add i64 %sum, %element
             %more = add i64 %count, 1
             %ends = icmp eq i64 {is_last}, %a
             br i1 %ends, label %done, label %row
             done:
             {STORE}"
        );
        describe(&module(&text("k", &body)))
    };
    assert_says(&sum_until("%index"), &["left to the driver"]);
    assert_says(&sum_until("%count"), &["vectorized"]);
}
