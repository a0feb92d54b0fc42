//! Every query about a work-item, in each way that a module can ask it.

use std::fmt::Write;

use harness::{Arg, Launch, Trial};

use super::mangle;

#[derive(Clone, Copy, Debug)]
enum Spelling {
    Variable(u8),
    SpirvCall,
    OpenclCall,
}

pub fn tests() -> Vec<Trial> {
    let spellings = [0, 1, 7].map(Spelling::Variable).into_iter().chain([Spelling::SpirvCall, Spelling::OpenclCall]);
    spellings.map(|it| harness::test(format!("operations::work_items::{it:?}"), move || check(it))).collect()
}

const ITEMS: [usize; 3] = [16, 6, 4];
const GROUP: [usize; 3] = [8, 2, 1];
const SUB_GROUP: usize = 8;

fn linear(id: [usize; 3], sizes: [usize; 3]) -> usize {
    id[0] + sizes[0] * (id[1] + sizes[1] * id[2])
}

fn local(id: [usize; 3]) -> [usize; 3] {
    [0, 1, 2].map(|axis| id[axis] % GROUP[axis])
}

/// The names in SPIR-V and OpenCL C, the type, and the answer from the global id and the axis.
type Query = (&'static str, &'static str, &'static str, fn([usize; 3], usize) -> usize);

const AXES: &str = "<3 x i64>";
const QUERIES: [Query; 17] = [
    ("GlobalInvocationId", "global_id", AXES, |id, axis| id[axis]),
    ("LocalInvocationId", "local_id", AXES, |id, axis| local(id)[axis]),
    ("WorkgroupId", "group_id", AXES, |id, axis| id[axis] / GROUP[axis]),
    ("GlobalOffset", "global_offset", AXES, |_, _| 0),
    ("GlobalSize", "global_size", AXES, |_, axis| ITEMS[axis]),
    ("WorkgroupSize", "local_size", AXES, |_, axis| GROUP[axis]),
    ("EnqueuedWorkgroupSize", "enqueued_local_size", AXES, |_, axis| GROUP[axis]),
    ("NumWorkgroups", "num_groups", AXES, |_, axis| ITEMS[axis] / GROUP[axis]),
    ("GlobalLinearId", "global_linear_id", "i64", |id, _| linear(id, ITEMS)),
    ("LocalInvocationIndex", "local_linear_id", "i64", |id, _| linear(local(id), GROUP)),
    ("WorkDim", "work_dim", "i32", |_, _| 3),
    ("SubgroupId", "sub_group_id", "i32", |id, _| linear(local(id), GROUP) / SUB_GROUP),
    ("SubgroupLocalInvocationId", "sub_group_local_id", "i32", |id, _| linear(local(id), GROUP) % SUB_GROUP),
    ("SubgroupSize", "sub_group_size", "i32", |_, _| SUB_GROUP),
    ("SubgroupMaxSize", "max_sub_group_size", "i32", |_, _| SUB_GROUP),
    ("NumSubgroups", "num_sub_groups", "i32", |_, _| 2),
    ("NumEnqueuedSubgroups", "enqueued_num_sub_groups", "i32", |_, _| 2),
];

/// The declaration, and the body of a function of `%axis`.
fn ask(spelling: Spelling, (spirv, opencl, of, _): Query) -> (String, String) {
    let (has_axes, scalar) = (of == AXES, if of == AXES { "i64" } else { of });
    let (declaration, body) = if let Spelling::Variable(space) = spelling {
        let load = format!("load {of}, ptr addrspace({space}) @__spirv_BuiltIn{spirv}");
        let body = if has_axes {
            format!("%all = {load}\n%r = extractelement {of} %all, i32 %axis")
        } else {
            format!("%r = {load}")
        };
        (format!("@__spirv_BuiltIn{spirv} = external addrspace({space}) global {of}"), body)
    } else {
        let function = match spelling {
            Spelling::SpirvCall => mangle(&format!("__spirv_BuiltIn{spirv}"), if has_axes { "i" } else { "v" }),
            _ => mangle(&format!("get_{opencl}"), if has_axes { "j" } else { "" }),
        };
        let call = format!("{scalar} @{function}({})", if has_axes { "i32 %axis" } else { "" });
        (format!("declare {call}"), format!("%r = call {call}"))
    };
    let narrowing = if scalar == "i64" { "trunc" } else { "bitcast" };
    (declaration, format!("{body}\n%answer = {narrowing} {scalar} %r to i32\nret i32 %answer"))
}

fn check(spelling: Spelling) {
    let (mut module, mut calls) = (harness::module(""), String::new());
    for (index, query) in QUERIES.into_iter().enumerate() {
        let ((declaration, body), name) = (ask(spelling, query), query.1);
        _ = writeln!(module, "{declaration}\ndefine internal i32 @{name}(i32 %axis) {{\n{body}\n}}");
        _ = writeln!(
            calls,
            "%{name} = call i32 @{name}(i32 %axis)
             %{name}.at = getelementptr [{} x i32], ptr addrspace(1) %out, i32 %row, i32 {index}
             store i32 %{name}, ptr addrspace(1) %{name}.at",
            QUERIES.len()
        );
    }
    _ = write!(
        module,
        "define spir_kernel void @k(ptr addrspace(1) %out, i32 %axis) !intel_reqd_sub_group_size !{{i32 {SUB_GROUP}}} {{
           %row = call i32 @global_linear_id(i32 0)
           {calls}
           ret void
         }}"
    );
    let out = vec![u32::MAX; ITEMS.iter().product::<usize>() * QUERIES.len()];
    let launches = [0, 1, 2].map(|axis: u32| Launch::new("k", ITEMS, GROUP, [Arg::buffer(&out), Arg::value(axis)]));
    for (axis, outcome) in harness::run(module, &[], &launches).iter().enumerate() {
        for (row, answers) in outcome.buffer::<u32>(0).chunks(QUERIES.len()).enumerate() {
            let id = [row % ITEMS[0], row / ITEMS[0] % ITEMS[1], row / ITEMS[0] / ITEMS[1]];
            for (&got, (name, .., answer)) in answers.iter().zip(QUERIES) {
                assert_eq!(got as usize, answer(id, axis), "{name} of work-item {id:?} along axis {axis}");
            }
        }
    }
}
