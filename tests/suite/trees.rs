//! Trees that `--driver pocl-cuda` unrolls, against `optimize=false`. A missing barrier need not show in the values,
//! so the barriers of a warp are also counted.

use harness::{Arg, Launch, Platform, Trial, must};

use crate::loops::describe;

const CUDA: harness::Settings = &[("driver", "pocl-cuda")];
const SLOTS: usize = 128;
const BARRIER: &str = "call void @_Z7barrierj(i32 1)";

/// A name, how `%width` starts, how a round finds `%works`, `%near`, `%far`, `%onward` and `%deeper`, and how many
/// barriers have only the first warp at work before and after them.
const SHAPES: [(&str, &str, &str, usize); 5] = [
    (
        "halves",
        "lshr i64 %size, 1",
        "%works = icmp ult i64 %local, %width\n%near = add i64 %local, 0\n%far = add i64 %local, %width
         %onward = lshr i64 %width, 1\n%deeper = icmp ne i64 %onward, 0",
        5,
    ),
    (
        "neighbours",
        "add i64 1, 0",
        "%onward = shl i64 %width, 1\n%near = mul i64 %onward, %local\n%far = add i64 %near, %width
         %works = icmp slt i64 %far, %size\n%deeper = icmp slt i64 %onward, %size",
        5,
    ),
    (
        "one_more_than_half",
        "lshr i64 %size, 2",
        "%works = icmp ule i64 %local, %width\n%near = add i64 %local, 0\n%beyond = add i64 %width, 1
         %far = add i64 %local, %beyond\n%onward = lshr i64 %width, 1\n%deeper = icmp ne i64 %onward, 0",
        4,
    ),
    (
        "last_items",
        "lshr i64 %size, 1",
        "%from = sub i64 %size, %width\n%works = icmp uge i64 %local, %from\n%near = add i64 %local, 0
         %far = sub i64 %local, %width\n%onward = lshr i64 %width, 1\n%deeper = icmp ne i64 %onward, 0",
        0,
    ),
    (
        "doubles",
        "add i64 1, 0",
        "%works = icmp ult i64 %local, %width\n%near = add i64 %local, %width\n%far = add i64 %local, 0
         %onward = shl i64 %width, 1\n%deeper = icmp slt i64 %onward, %size",
        0,
    ),
];

/// What follows the last round, who then reads a result, and whether the others rest meanwhile. With no barrier they
/// read slot 1, which an earlier round wrote.
const ENDINGS: [(&str, &str, &str, bool); 3] = [
    ("all_read", BARRIER, "true", true),
    ("first_reads", "", "%is_first", true),
    ("all_read_at_once", "", "true", false),
];

pub fn tests() -> Vec<Trial> {
    let mut tests = harness::tests![in_a_callee, only_for_one_row, with_sub_groups_of_another_size];
    for (shape, start, round, of_one_warp) in SHAPES {
        // With no barrier after it, the last round must not write slot 1.
        for (ending, after, reads, rests) in ENDINGS.into_iter().take(if shape == "one_more_than_half" { 1 } else { 3 })
        {
            tests.push(harness::test(format!("trees::{shape}/{ending}"), move || {
                let module = module(start, round, after, reads);
                assert!(describe(&module, "pocl-cuda").contains("trees unrolled"));
                assert_eq!(warp_barriers(&module), if rests { of_one_warp } else { 0 });
                compare(&module);
            }));
        }
    }
    tests
}

fn optimized(module: &str) -> String {
    let options = harness::options(&[CUDA, &[("print-after", "optimize")]].concat());
    must(spirvgen::compile(module.as_bytes(), &options)).message
}

fn warp_barriers(module: &str) -> usize {
    optimized(module).matches("ControlBarrier(i32 3,").count()
}

/// The output for PoCL's CUDA device. A CPU has no warps, and faults of its own around barriers. So there the passes
/// after `optimize` are those for any driver, with sub-groups of 32.
pub fn as_for_cuda(module: &str) -> Vec<u8> {
    if Platform::current() == Platform::PoclCuda || !describe(module, "pocl-cuda").contains("trees unrolled") {
        return must(harness::compile(module, CUDA));
    }
    let with_warps = |line: &str| match line.strip_suffix('{').filter(|_| line.contains("spir_kernel")) {
        Some(head) => format!("{head}!intel_reqd_sub_group_size !{{i32 32}} {{\n"),
        None => format!("{line}\n"),
    };
    must(harness::compile(optimized(module).lines().map(with_warps).collect::<String>(), &[]))
}

/// The rows of a group take turns, so they need each other. Whoever reads the slot `%failing` throws.
fn module(start: &str, round: &str, after: &str, reads: &str) -> String {
    let result = if after.is_empty() { "getelementptr (i32, ptr addrspace(3) @slots, i64 1)" } else { "%slot" };
    harness::module(&format!(
        "@slots = internal addrspace(3) global [{SLOTS} x i32] undef
         declare i64 @_Z12get_local_idj(i32)
         declare i64 @_Z14get_local_sizej(i32)
         declare void @_Z7barrierj(i32) convergent
         define spir_kernel void @k(ptr addrspace(1) %data, i64 %failing) {{
         entry:
           %local = call i64 @_Z12get_local_idj(i32 0)
           %row = call i64 @_Z12get_local_idj(i32 1)
           %rows = call i64 @_Z14get_local_sizej(i32 1)
           %size = call i64 @_Z14get_local_sizej(i32 0)
           %mine = getelementptr [{SLOTS} x i32], ptr addrspace(1) %data, i64 %row, i64 %local
           %slot = getelementptr i32, ptr addrspace(3) @slots, i64 %local
           %own = load i32, ptr addrspace(1) %mine
           store i32 %own, ptr addrspace(3) %slot
           %first = {start}
           br label %level
         level:
           %width = phi i64 [ %first, %entry ], [ %onward, %joined ]
           %turn = phi i64 [ 0, %entry ], [ %next_turn, %joined ]
           {BARRIER}
           {round}
           br i1 %works, label %whose, label %joined
         whose:
           %is_mine = icmp eq i64 %turn, %row
           br i1 %is_mine, label %check, label %joined
         check:
           %fails = icmp eq i64 %far, %failing
           br i1 %fails, label %fail, label %combine
         fail:
           unreachable
         combine:
           %at.near = getelementptr i32, ptr addrspace(3) @slots, i64 %near
           %at.far = getelementptr i32, ptr addrspace(3) @slots, i64 %far
           %left = load i32, ptr addrspace(3) %at.near
           %right = load i32, ptr addrspace(3) %at.far
           %scaled = mul i32 %left, 31
           %both = add i32 %scaled, %right
           store i32 %both, ptr addrspace(3) %at.near
           br label %joined
         joined:
           %other = xor i64 %turn, 1
           %next_turn = urem i64 %other, %rows
           br i1 %deeper, label %level, label %top
         top:
           {after}
           %is_first = icmp eq i64 %local, 0
           br i1 {reads}, label %read, label %end
         read:
           %result = load i32, ptr addrspace(3) {result}
           store i32 %result, ptr addrspace(1) %mine
           br label %end
         end:
           ret void
         }}"
    ))
}

fn compare(module: &str) {
    let data: Vec<u32> = (0..2 * SLOTS).map(|index| (index % SLOTS + 1).pow(3) as u32).collect();
    let mut launches = Vec::new();
    for group in [[SLOTS, 1], [SLOTS / 2, 1], [SLOTS, 2]] {
        for failing in [u64::MAX, 100, 37, 5] {
            launches.push(Launch::new("k", group, group, [Arg::buffer(&data), Arg::value(failing)]));
        }
    }
    let want = harness::run(module, &[("optimize", "false")], &launches);
    let got = must(harness::launch(&as_for_cuda(module), &launches));
    for ((got, want), launch) in got.iter().zip(want).zip(&launches) {
        assert_eq!(got.buffer::<u32>(0), want.buffer::<u32>(0), "{:?} with {:?}", launch.group, launch.args[1]);
    }
}

fn halves(after: &str, reads: &str) -> String {
    module(SHAPES[0].1, SHAPES[0].2, after, reads)
}

/// The others rest as far as the callee goes, but its caller reads what the tree wrote.
fn in_a_callee() {
    let callee =
        halves("", "false").replace("spir_kernel void @k(", "void @tree(").replace("unreachable", "br label %joined");
    let module = format!(
        "{callee}
         define spir_kernel void @k(ptr addrspace(1) %data, i64 %failing) {{
           call void @tree(ptr addrspace(1) %data, i64 %failing)
           %local = call i64 @_Z12get_local_idj(i32 0)
           %mine = getelementptr i32, ptr addrspace(1) %data, i64 %local
           %result = load i32, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @slots, i64 1)
           store i32 %result, ptr addrspace(1) %mine
           ret void
         }}"
    );
    assert!(describe(&module, "pocl-cuda").contains("trees unrolled"));
    assert_eq!(warp_barriers(&module), 0);
    compare(&module);
}

/// The kernel itself never asks for the depth of its group.
fn only_for_one_row() {
    let text = optimized(&halves(BARRIER, "true"));
    assert!(text.contains("call i64 @__spirv_BuiltInWorkgroupSize(i32 2)") && text.contains(" = and i1 "), "{text}");
}

fn with_sub_groups_of_another_size() {
    let module = halves(BARRIER, "true").replace("%failing) {", "%failing) !intel_reqd_sub_group_size !{i32 16} {");
    assert!(describe(&module, "pocl-cuda").contains("trees unrolled"));
    must(harness::compile(module, CUDA));
}
