//! Refuses what no pass can remove: recursion, and what needs a feature that the device lacks.

use super::atomics::has_float_instruction;
use crate::ir::*;
use crate::report::{Refusal, Report};
use crate::target::{Features, Target};

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    if !target.has(Features::FP64) {
        // Only what is really computed in Float64 counts.
        for f in &mut module.functions {
            super::printf::pass_floats_unwidened(f);
            f.remove_dead_code();
        }
    }
    let mut finished = vec![false; module.functions.len()];
    let is_suspect = |op: Op| {
        matches!(op, Op::Call(_) | Op::Atomic(..) | Op::Group(..))
            || op.is_for_sub_group()
            || !target.has(Features::FP64)
    };
    for id in module.callees_first(module.kernels()) {
        let f = &module[id];
        for (_, inst) in f.find(is_suspect) {
            if let Op::Call(callee) = inst.op
                && !finished[callee.index()]
            {
                let what = format!("recursion: `{}` calls itself", module[callee].name);
                report.refuse(Refusal::new(what, "OpenCL has no call stack. Write it as a loop."), inst.loc);
            } else if let Some(refusal) = missing_feature(f, inst, target) {
                report.refuse(refusal, inst.loc);
            }
        }
        finished[id.index()] = true;
    }
    if !(target.has(Features::SUBGROUPS) && target.version.0 >= 1) {
        drop_sub_group_sizes(module, report);
    }
    if !target.has(Features::FP64) && report.errors.is_empty() {
        // What is left only passes constants along.
        module.functions.iter_mut().for_each(|f| f.retype(Type::Double, Type::I64));
    }
    for global in &module.globals {
        if global.space == Space::Global && !global.read_only && !target.has(Features::PROGRAM_SCOPE_GLOBALS) {
            let what = format!("the global variable `{}`: it needs the feature `program-scope-globals`", global.name);
            report.refuse(Refusal::new(what, "Keep the state in a device array, and pass that."), global.loc);
        }
    }
}

/// OpenCL.jl asks for a size in every kernel, and few can tell.
fn drop_sub_group_sizes(module: &mut Module, report: &mut Report) {
    let can_tell = module.reaches(|f| f.has(Op::is_for_sub_group));
    for id in module.function_ids() {
        let f = &mut module[id];
        if f.kernel.as_mut().and_then(|kernel| kernel.sub_group_size.take()).is_some() && can_tell.contains(id) {
            let what = format!("the sub-group size of `{}`: it needs the feature `subgroups` and SPIR-V 1.1", f.name);
            report.refuse(Refusal::new(what, "Let the driver choose the size."), Loc::default());
        }
    }
}

fn missing_feature(f: &Function, inst: &Inst, target: &Target) -> Option<Refusal> {
    let needs = |what: &str, feature: &str, hint| Some(Refusal::new(format!("{what}: it needs {feature}"), hint));
    let has_type = |test: fn(Type) -> bool| test(inst.ty) || inst.args.iter().any(|&arg| test(f[arg].ty));
    if !target.has(Features::FP64) && has_type(|ty| ty == Type::Double) {
        return needs(
            "Float64",
            "the feature `fp64`",
            "This device lacks it. Use Float32, and literals such as `1f0`.",
        );
    }
    if let Op::Atomic(kind, ..) = inst.op
        && !target.has(Features::INT64_ATOMICS)
        && inst.args.get(1).map_or(inst.ty, |&value| f[value].ty).bits() == 64
        && !(matches!(kind, Atomic::FAdd | Atomic::FSub)
            && has_float_instruction(target, kind, inst.ty, f[inst.args[0]].ty))
    {
        return needs("a 64-bit atomic", "the feature `int64-atomics`", "Use a 32-bit type.");
    }
    let (what, lacking) = missing_group_feature(inst, target)?;
    needs(what, lacking, "Exchange the values through local memory.")
}

/// The operation, and what it needs.
fn missing_group_feature(inst: &Inst, target: &Target) -> Option<(&'static str, &'static str)> {
    if inst.op.is_for_sub_group() && !target.has(Features::SUBGROUPS) {
        return Some(("a sub-group operation", "the feature `subgroups`"));
    }
    let Op::Group(group, scope) = inst.op else { return None };
    let has_ballots = target.has(Features::SUBGROUP_BALLOT);
    let (is_there, what, needs) = match group {
        _ if scope == Scope::Workgroup => (
            target.has(Features::WORK_GROUP_COLLECTIVES),
            "a work-group collective",
            "the feature `work-group-collectives`, which pocl-cuda never has",
        ),
        _ if target.needs_ptx_library() => (has_ballots, "a sub-group operation", "SPIR-V 1.3"),
        Group::Shuffle | Group::ShuffleXor | Group::ShuffleUp | Group::ShuffleDown => (
            target.has_shuffles(),
            "a sub-group shuffle",
            "SPIR-V 1.3 with the feature `subgroup-shuffle`, or the extension SPV_INTEL_subgroups",
        ),
        Group::Ballot(_) => (has_ballots, "a sub-group ballot", "SPIR-V 1.3 with the feature `subgroup-ballot`"),
        Group::ReduceActive(..) if inst.ty == Type::BOOL => (
            has_ballots || target.has(Features::SUBGROUP_NON_UNIFORM_VOTE),
            "a non-uniform vote",
            "SPIR-V 1.3 with the feature `subgroup-non-uniform-vote` or `subgroup-ballot`",
        ),
        Group::ReduceActive(..) => (
            (has_ballots && target.has_shuffles()) || target.has(Features::SUBGROUP_NON_UNIFORM_ARITHMETIC),
            "a non-uniform reduction",
            "SPIR-V 1.3 with the feature `subgroup-non-uniform-arithmetic`, or with ballots and shuffles",
        ),
        Group::Broadcast | Group::All | Group::Any | Group::Reduce(..) => return None,
    };
    (!is_there).then_some((what, needs))
}
