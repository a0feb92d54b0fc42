//! Forms that a driver is known to mishandle stay out of the output. `spirv-val` accepts most of them.

use std::collections::HashSet;

use harness::{Arg, Launch, Trial, corpus, must};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, FunctionParameterAttribute, MemorySemantics, Op, OpenclStd100Op, Scope};
use rspirv::spirv::{SourceLanguage, StorageClass};

use crate::support::{Spirv, cases, kernel, llvm};

pub fn tests() -> Vec<Trial> {
    harness::tests![
        the_corpus_keeps_every_rule,
        no_unreachable,
        no_extended_arithmetic,
        one_type_of_printf_format,
        no_empty_format_and_no_percent_s_on_intel_gpus,
        no_float_maximum_on_a_generic_pointer,
        only_kernels_name_local_variables,
        no_bfloat16_type,
        no_atomic_or_printf_instruction_on_cuda,
        one_index_in_each_insert,
        one_return_of_a_struct,
        by_value_arguments_are_structs,
        pointer_arguments_stay_pointers,
        atomics_are_on_words_and_beyond_the_invocation,
        barriers_name_their_memory,
        no_pow_for_powi_on_cuda,
        built_ins_are_inputs,
        julias_counters_do_not_reach_the_output,
    ]
}

/// Compiles for an unnamed driver, and checks the rules that hold for all output.
#[track_caller]
fn checked(module: impl AsRef<[u8]>) -> Spirv {
    let spirv = Spirv::of(module, &[]);
    must(keeps_rules(&spirv));
    spirv
}

fn keeps_rules(spirv: &Spirv) -> Result<(), String> {
    for instruction in spirv.0.all_inst_iter() {
        if !is_safe(spirv, instruction) {
            return Err(format!("a driver mishandles {instruction:?}"));
        }
    }
    let is_struct = |value: &Operand| spirv.type_of(value).class.opcode == Op::TypeStruct;
    let returns_struct = |it: &&Instruction| it.class.opcode == Op::ReturnValue && is_struct(&it.operands[0]);
    if spirv.0.functions.iter().any(|function| function.all_inst_iter().filter(returns_struct).count() > 1) {
        return Err("a function returns a struct in several places".into());
    }
    let types: HashSet<_> =
        calls(spirv, OpenclStd100Op::printf).map(|call| spirv.type_of(&call[0]).result_id).collect();
    if types.len() > 1 { Err("printf formats differ in type".into()) } else { Ok(()) }
}

fn is_safe(spirv: &Spirv, instruction: &Instruction) -> bool {
    let operands = &instruction.operands;
    let pointee = |pointer| spirv.definition(&spirv.type_of(pointer).operands[1]);
    match instruction.class.opcode {
        Op::Unreachable | Op::SMulExtended | Op::UMulExtended | Op::IAddCarry | Op::ISubBorrow => false,
        Op::TypeInt => [8, 16, 32, 64].contains(&operands[0].unwrap_literal_bit32()),
        // Under OpenCL C++, PoCL shares local memory between groups.
        Op::Source => operands[0] == SourceLanguage::OpenCL_C.into(),
        Op::CompositeInsert => operands.len() == 3,
        Op::Decorate => match (operands[1].unwrap_decoration(), operands.last()) {
            (Decoration::BuiltIn, _) => spirv.definition(&operands[0]).operands[0] == StorageClass::Input.into(),
            (Decoration::LinkageAttributes, _) => false,
            (_, Some(Operand::FunctionParameterAttribute(FunctionParameterAttribute::ByVal))) => {
                pointee(&operands[0]).class.opcode == Op::TypeStruct
            }
            _ => true,
        },
        _ if instruction.class.opname.starts_with("Atomic") => {
            matches!(pointee(&operands[0]).operands[0], Operand::LiteralBit32(32 | 64))
                && spirv.constant(&operands[1]) != Scope::Invocation as u32
        }
        _ => true,
    }
}

/// The arguments of each call of an OpenCL.std function.
fn calls(spirv: &Spirv, function: OpenclStd100Op) -> impl Iterator<Item = &[Operand]> {
    let number = Operand::LiteralExtInstInteger(function as u32);
    spirv.all(Op::ExtInst).filter(move |call| call.operands[1] == number).map(|call| &call.operands[2..])
}

fn launch(items: usize, buffer: &[u64], n: u64) -> [Launch; 1] {
    [Launch::new("k", [items], [items], [Arg::buffer(buffer), Arg::value(n)])]
}

fn the_corpus_keeps_every_rule() {
    for name in corpus::names() {
        let spirv = Spirv::parse(&must(spirvgen::compile(&corpus::bitcode(&name), &Default::default())).data);
        must(keeps_rules(&spirv).map_err(|why| format!("{name}: {why}")));
    }
}

fn no_unreachable() {
    let rest = "define void @check(i64 %n) noinline {
          switch i64 %n, label %fine [ i64 1, label %trap  i64 2, label %never ]
        trap:
          call void @llvm.trap()
          unreachable
        never:
          unreachable
        fine:
          ret void
        }";
    let module = kernel("call void @check(i64 %n), !dbg !20\n store i64 5, ptr addrspace(1) %p", rest);
    checked(&module);
    let outcomes = harness::run(&module, &[], &[0, 1, 2].map(|n| launch(1, &[0], n)).concat());
    assert_eq!(outcomes.iter().map(|it| it.buffer::<u64>(0)[0]).collect::<Vec<_>>(), [5, 0, 0]);
}

fn no_extended_arithmetic() {
    let body = ["umul", "smul", "uadd", "usub"].map(|op| {
        format!(
            "%{op}.x = load volatile i64, ptr addrspace(1) %p
             %{op} = call {{ i64, i1 }} @llvm.{op}.with.overflow.i64(i64 %{op}.x, i64 %n)
             store volatile {{ i64, i1 }} %{op}, ptr addrspace(1) %p\n"
        )
    });
    checked(kernel(&body.concat(), ""));
    assert!(calls(&checked(corpus::bitcode("julia-1.12/width_widemul")), OpenclStd100Op::u_mul_hi).count() > 0);
}

const PRINTF: &str = r#"
@short = private addrspace(2) constant [3 x i8] c"a\0A\00"
@flat = private constant [6 x i8] c"n=%d\0A\00"
@empty = private addrspace(2) constant [1 x i8] zeroinitializer
@string = private addrspace(2) constant [6 x i8] c"<%s>\0A\00"
@word = private addrspace(2) constant [5 x i8] c"100%\00"
declare i32 @printf(ptr addrspace(2), ...)"#;

fn printing(arguments: &[&str]) -> String {
    let call = |it| format!("call i32 (ptr addrspace(2), ...) @printf(ptr addrspace(2) {it})\n");
    kernel(&arguments.iter().map(call).collect::<String>(), PRINTF)
}

fn one_type_of_printf_format() {
    let module = printing(&["@short", "addrspacecast (ptr @flat to ptr addrspace(2)), i32 7"]);
    assert_eq!(calls(&checked(&module), OpenclStd100Op::printf).count(), 2);
    assert_eq!(harness::run(&module, &[], &launch(1, &[0], 0))[0].stdout, "a\nn=7\n");
}

fn no_empty_format_and_no_percent_s_on_intel_gpus() {
    let module = printing(&["@empty", "@string, ptr addrspace(2) @word"]);
    for driver in ["generic", "intel-gpu"] {
        let spirv = Spirv::of(&module, &[("driver", driver)]);
        assert_eq!(calls(&spirv, OpenclStd100Op::printf).map(<[_]>::len).collect::<Vec<_>>(), [1], "{driver}");
        assert_eq!(harness::run(&module, &[("driver", driver)], &launch(1, &[0], 0))[0].stdout, "<100%>\n");
    }
}

/// Intel's CPU runtime does not link it.
fn no_float_maximum_on_a_generic_pointer() {
    let body = "%far = addrspacecast ptr addrspace(1) %p to ptr addrspace(4)
        %near = addrspacecast ptr addrspace(3) @local to ptr addrspace(4)
        %which = icmp eq i64 %n, 0
        %either = select i1 %which, ptr addrspace(4) %far, ptr addrspace(4) %near
        atomicrmw fmax ptr addrspace(4) %either, float 2.5 monotonic";
    let module = kernel(body, "@local = internal addrspace(3) global float undef");
    let settings = [("extension", "SPV_EXT_shader_atomic_float_min_max")];
    let spirv = Spirv::of(&module, &settings);
    let classes: Vec<_> = spirv.all(Op::AtomicFMaxEXT).map(|it| &spirv.type_of(&it.operands[0]).operands[0]).collect();
    assert!(!classes.is_empty() && !classes.contains(&&StorageClass::Generic.into()), "{classes:?}");
    let outcomes = harness::run(&module, &settings, &[0, 1].map(|n| launch(4, &[0], n)).concat());
    assert_eq!([0, 1].map(|at| outcomes[at].buffer::<f32>(0)[0]), [2.5, 0.0]);
}

/// PoCL shares any other between all groups, which shows only when they run at the same moment.
fn only_kernels_name_local_variables() {
    let rest = "@local = internal addrspace(3) global i64 undef
        define void @keep(i64 %n) noinline { store volatile i64 %n, ptr addrspace(3) @local  ret void }";
    let spirv = checked(kernel("call void @keep(i64 %n), !dbg !20", rest));
    let local = spirv.all(Op::Variable).find(|it| it.operands[0] == StorageClass::Workgroup.into()).unwrap();
    let names_it = |it: &Instruction| it.operands.iter().any(|operand| operand.id_ref_any() == local.result_id);
    let users = spirv.0.functions.iter().filter(|function| function.all_inst_iter().any(names_it));
    let entry = spirv.all(Op::EntryPoint).next().unwrap().operands[1].id_ref_any();
    assert_eq!(users.map(|function| function.def_id()).collect::<Vec<_>>(), [entry]);
}

/// oneAPI.jl may allow the extension, and it crashes Intel's long-term driver.
fn no_bfloat16_type() {
    let body = "%x = load bfloat, ptr addrspace(1) %p\n %y = fmul bfloat %x, %x\n store bfloat %y, ptr addrspace(1) %p";
    assert!(!Spirv::of(kernel(body, ""), &[("extension", "SPV_KHR_bfloat16")]).has(Op::Extension));
}

fn no_atomic_or_printf_instruction_on_cuda() {
    for name in cases(&["julia-1.12/atomic", "julia-1.12/control_printf"]) {
        let spirv = Spirv::of(corpus::bitcode(&name), &[("driver", "pocl-cuda")]);
        assert!(!spirv.0.all_inst_iter().any(|it| it.class.opname.starts_with("Atomic")), "{name}");
        assert_eq!(calls(&spirv, OpenclStd100Op::printf).count(), 0, "{name}");
    }
}

fn one_index_in_each_insert() {
    let rest = "define { i64, { i64, [2 x i64] } } @nested(i64 %n) noinline {
          %x = insertvalue { i64, { i64, [2 x i64] } } zeroinitializer, i64 %n, 1, 1, 1
          ret { i64, { i64, [2 x i64] } } %x
        }";
    let body = "%x = call { i64, { i64, [2 x i64] } } @nested(i64 %n), !dbg !20
        store { i64, { i64, [2 x i64] } } %x, ptr addrspace(1) %p";
    checked(kernel(body, rest));
    assert_eq!(harness::run(kernel(body, rest), &[], &launch(1, &[1; 4], 9))[0].buffer::<u64>(0), [0, 0, 0, 9]);
}

/// Intel's vectorizer crashes when the work-items choose between constant structs.
fn one_return_of_a_struct() {
    let module = harness::module(
        "declare i64 @_Z13get_global_idj(i32)
         define internal { i64, i64 } @choose(ptr addrspace(1) %slot) {
           %x = load i64, ptr addrspace(1) %slot
           %small = icmp ult i64 %x, 2
           br i1 %small, label %early, label %late
         early:
           ret { i64, i64 } { i64 10, i64 20 }
         late:
           store i64 0, ptr addrspace(1) %slot
           ret { i64, i64 } { i64 30, i64 40 }
         }
         define spir_kernel void @k(ptr addrspace(1) %p, i64 %n) {
           %item = call i64 @_Z13get_global_idj(i32 0)
           %slot = getelementptr { i64, i64 }, ptr addrspace(1) %p, i64 %item
           %pair = call { i64, i64 } @choose(ptr addrspace(1) %slot)
           %result = getelementptr { i64, i64 }, ptr addrspace(1) %slot, i64 %n
           store { i64, i64 } %pair, ptr addrspace(1) %result
           ret void
         }",
    );
    let outcomes = harness::run(&module, &[], &launch(16, &[1, 1, 2, 2].repeat(16), 16));
    assert_eq!(outcomes[0].buffer::<u64>(0), [[1, 1, 0, 2].repeat(8), [10, 20, 30, 40].repeat(8)].concat());
    checked(&module);
}

fn by_value_arguments_are_structs() {
    let module = harness::module(
        "define spir_kernel void @k(ptr addrspace(1) %out, ptr byval([2 x i32]) %pair, ptr byval(i64) %one, i128 %wide) {
           %a = load i64, ptr %pair, align 4
           %b = load i64, ptr %one
           %sum = add i64 %a, %b
           %more = zext i64 %sum to i128
           %all = add i128 %wide, %more
           store i128 %all, ptr addrspace(1) %out
           ret void
         }",
    );
    checked(&module);
    let args = [Arg::buffer(&[0u128]), Arg::value([1u32, 0]), Arg::value(2u64), Arg::value(1u128 << 100)];
    assert_eq!(harness::run(&module, &[], &[Launch::new("k", [1], [1], args)])[0].buffer::<u128>(0), [(1 << 100) + 3]);
}

/// The driver finds a kernel's buffers by looking for pointers, inside by-value arguments too.
fn pointer_arguments_stay_pointers() {
    fn holds_a_buffer(spirv: &Spirv, ty: &Instruction) -> bool {
        ty.operands.first() == Some(&StorageClass::CrossWorkgroup.into())
            || ty
                .operands
                .iter()
                .filter(|it| it.id_ref_any().is_some())
                .any(|it| holds_a_buffer(spirv, spirv.definition(it)))
    }
    let spirv = checked(harness::module(
        "define spir_kernel void @k(ptr addrspace(1) %plain, ptr byval({ i32, { [1 x ptr addrspace(1)] } }) %array, i64 %n) {
           %address = ptrtoint ptr addrspace(1) %plain to i64
           %field = getelementptr i8, ptr %array, i64 8
           %data = load ptr addrspace(1), ptr %field
           store i64 %address, ptr addrspace(1) %data
           ret void
         }",
    ));
    let entry = spirv.all(Op::EntryPoint).next().unwrap();
    let signature = spirv.definition(&spirv.definition(&entry.operands[1]).operands[1]);
    let buffers: Vec<_> =
        signature.operands[1..].iter().map(|it| holds_a_buffer(&spirv, spirv.definition(it))).collect();
    assert_eq!(buffers, [true, true, false]);
}

fn atomics_are_on_words_and_beyond_the_invocation() {
    let body = r#"atomicrmw add ptr addrspace(1) %p, i8 1 monotonic
        atomicrmw or ptr addrspace(1) %p, i16 256 monotonic
        %second = getelementptr i64, ptr addrspace(1) %p, i64 1
        %pointer = inttoptr i64 %n to ptr addrspace(1)
        atomicrmw xchg ptr addrspace(1) %second, ptr addrspace(1) %pointer monotonic
        %third = getelementptr i64, ptr addrspace(1) %p, i64 2
        atomicrmw add ptr addrspace(1) %third, i32 1 syncscope("singlethread") monotonic
        call i32 @_Z18__spirv_AtomicIAddPU3AS1Vijji(ptr addrspace(1) %third, i32 4, i32 0, i32 2)"#;
    let module = kernel(body, "declare i32 @_Z18__spirv_AtomicIAddPU3AS1Vijji(ptr addrspace(1), i32, i32, i32)");
    assert!(checked(&module).has(Op::AtomicExchange));
    assert_eq!(harness::run(&module, &[], &launch(1, &[0; 3], 64))[0].buffer::<u64>(0), [257, 64, 3]);
}

fn barriers_name_their_memory() {
    let (local, global) = (MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY);
    let rest = "declare void @_Z7barrierj(i32)\ndeclare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32)";
    for (body, op, memory) in [
        ("call void @_Z7barrierj(i32 1)", Op::ControlBarrier, local),
        ("call void @_Z7barrierj(i32 2)", Op::ControlBarrier, global),
        // Older releases of SPIRVIntrinsics give an ordering and no storage class.
        ("call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 16)", Op::ControlBarrier, local | global),
        ("fence seq_cst", Op::MemoryBarrier, local | global),
    ] {
        let spirv = Spirv::of(kernel(body, rest), &[("driver", "intel-gpu")]);
        let semantics = spirv.constant(spirv.all(op).next().expect(body).operands.last().unwrap());
        assert!(MemorySemantics::from_bits_retain(semantics).contains(memory), "{body}: {semantics:#x}");
    }
}

fn no_pow_for_powi_on_cuda() {
    let body = "%x = load double, ptr addrspace(1) %p\n %e = trunc i64 %n to i32
        %y = call double @llvm.powi.f64.i32(double %x, i32 %e)\n store double %y, ptr addrspace(1) %p";
    let (module, settings) = (kernel(body, ""), [("driver", "pocl-cuda")]);
    let spirv = Spirv::of(&module, &settings);
    assert_eq!(calls(&spirv, OpenclStd100Op::pow).chain(calls(&spirv, OpenclStd100Op::pown)).count(), 0);
    let outcomes = harness::run(&module, &settings, &launch(1, &[(-2f64).to_bits()], -3i64 as u64));
    assert_eq!(outcomes[0].buffer::<f64>(0), [-0.125]);
}

/// The CPU drivers take them in any class; Mesa's does not.
fn built_ins_are_inputs() {
    let variable = |space| {
        let body = format!(
            "%ids = load <3 x i64>, ptr addrspace({space}) @__spirv_BuiltInLocalInvocationId
             %id = extractelement <3 x i64> %ids, i32 0"
        );
        (body, format!("@__spirv_BuiltInLocalInvocationId = external addrspace({space}) global <3 x i64>"))
    };
    let call = |name| (format!("%id = call i64 @{name}(i32 0)"), format!("declare i64 @{name}(i32)"));
    let calls = ["_Z32__spirv_BuiltInLocalInvocationIdi", "_Z12get_local_idj"].map(call);
    for (body, rest) in [0, 1, 7].map(variable).into_iter().chain(calls) {
        let store = "%at = getelementptr i64, ptr addrspace(1) %p, i64 %id\n store i64 %id, ptr addrspace(1) %at";
        let module = kernel(&format!("{body}\n{store}"), &rest);
        let spirv = checked(&module);
        let built_in = spirv.all(Op::Decorate).find(|it| it.operands.contains(&BuiltIn::LocalInvocationId.into()));
        let variable = &built_in.expect(&rest).operands[0];
        assert_eq!(spirv.definition(variable).operands, [StorageClass::Input.into()], "{rest}");
        assert!(spirv.all(Op::EntryPoint).all(|entry| entry.operands[3..].contains(variable)), "{rest}");
        assert_eq!(harness::run(&module, &[], &launch(3, &[9; 3], 0))[0].buffer::<u64>(0), [0, 1, 2]);
    }
}

/// Drivers cache by content, and Julia numbers its functions anew in each process.
fn julias_counters_do_not_reach_the_output() {
    let text = String::from_utf8(llvm("llvm-dis", &[], corpus::bitcode("julia-1.12/aggregate_return"))).unwrap();
    let name = text.split(['@', '(']).find(|word| word.starts_with("julia_")).expect("a function of Julia's");
    let renumbered = text.replace(name, &format!("{name}77"));
    assert!(must(harness::compile(renumbered, &[])) == must(harness::compile(&text, &[])));
}
