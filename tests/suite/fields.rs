//! Random loads and stores of the fields of a work-item's own struct. A driver that joins them must keep their order.

use std::fmt::Write;

use fastrand::Rng;
use harness::{Arg, Launch, Trial, must};

const ITEMS: usize = 32;

/// A step works on the field at `%at#`, under the condition `%if#`. A load gives `%read#`.
const LOAD: &str = "%read# = load i32, ptr addrspace(1) %at#";
const STORE: &str = "store i32 $state, ptr addrspace(1) %at#";
const STORE_IF: &str = "br i1 %if#, label %then#, label %join#
    then#: store i32 $state, ptr addrspace(1) %at#
    br label %join#
    join#:";
const STORE_IF_BY_CALLEE: &str = "call void @store_if(ptr addrspace(1) %at#, i32 $state, i1 %if#)";

pub fn tests() -> Vec<Trial> {
    let test = |seed| harness::test(format!("fields::{seed}"), move || compare(seed));
    crate::seeds(0..16).map(test).collect()
}

fn compare(seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let fields = random.usize(2..=4);
    let before: Vec<u32> = (0..ITEMS * fields).map(|_| random.u32(..)).collect();
    let (mut structs, mut states) = (before.clone(), Vec::from_iter(0..ITEMS as u32));
    let (mut text, steps) = (String::new(), random.usize(6..14));
    for step in 0..steps {
        let spelling = [LOAD, LOAD, LOAD, STORE, STORE, STORE_IF, STORE_IF_BY_CALLEE][random.usize(..7)];
        let (field, bit) = (random.usize(..fields), 1 << random.u8(..4));
        let read = if spelling == LOAD { "%read#" } else { "1" };
        let lines = format!(
            "%at# = getelementptr inbounds [{fields} x i32], ptr addrspace(1) %structs, i64 %id, i64 {field}
            %bit# = and i32 $state, {bit}
            %if# = icmp ne i32 %bit#, 0
            {spelling}
            %scaled# = mul i32 $state, 3
            %state{} = add i32 %scaled#, {read}",
            step + 1
        );
        _ = writeln!(text, "{}", lines.replace("$state", "%state#").replace('#', &step.to_string()));
        for (state, own) in states.iter_mut().zip(structs.chunks_mut(fields)) {
            if spelling == STORE || spelling != LOAD && *state & bit != 0 {
                own[field] = *state;
            }
            *state = state.wrapping_mul(3).wrapping_add(if spelling == LOAD { own[field] } else { 1 });
        }
    }
    let module = harness::module(&format!(
        "declare i64 @_Z13get_global_idj(i32)
define internal void @store_if(ptr addrspace(1) %at0, i32 %state, i1 %if0) {{
{}
ret void
}}
define spir_kernel void @k(ptr addrspace(1) %structs, ptr addrspace(1) %out) {{
%id = call i64 @_Z13get_global_idj(i32 0)
%state0 = trunc i64 %id to i32
{text}
%result = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %id
store i32 %state{steps}, ptr addrspace(1) %result
ret void
}}",
        STORE_IF.replace('$', "%").replace('#', "0")
    ));
    let launch = [Launch::new("k", [ITEMS], [ITEMS], vec![Arg::buffer(&before), Arg::buffer(&[0u32; ITEMS])])];
    for (_, settings) in harness::usual_settings() {
        let outcomes = must(harness::launch(&must(harness::compile(&module, &settings)), &launch));
        let got = [0, 1].map(|index| outcomes[0].buffer::<u32>(index));
        assert_eq!(got, [&structs[..], &states], "with {settings:?}\n{module}");
    }
}
