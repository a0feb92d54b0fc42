//! Refuses what no pass can remove: recursion, and what needs a feature that the device lacks.

use crate::ir::*;
use crate::report::{Refusal, Report};
use crate::target::{Feature, INTEL_SUBGROUPS, Target};

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    if !target.has(Feature::Fp64) {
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
            || !target.has(Feature::Fp64)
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
    if !(target.has(Feature::Subgroups) && target.version.0 >= 1) {
        drop_sub_group_sizes(module, report);
    }
    if !target.has(Feature::Fp64) && report.errors.is_empty() {
        // What is left only passes constants along.
        module.functions.iter_mut().for_each(|f| f.retype(Type::Double, Type::I64));
    }
    for global in &module.globals {
        if global.space == Space::Global && !global.read_only && !target.has(Feature::ProgramScopeGlobals) {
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
    if !target.has(Feature::Fp64) && has_type(|ty| ty == Type::Double) {
        return needs(
            "Float64",
            "the feature `fp64`",
            "This device lacks it. Use Float32, and literals such as `1f0`.",
        );
    }
    if matches!(inst.op, Op::Atomic(..))
        && !target.has(Feature::Int64Atomics)
        && inst.args.get(1).map_or(inst.ty, |&value| f[value].ty).bits() == 64
    {
        return needs("a 64-bit atomic", "the feature `int64-atomics`", "Use a 32-bit type.");
    }
    let hint = "Exchange the values through local memory.";
    match inst.op {
        op if op.is_for_sub_group() && !target.has(Feature::Subgroups) => {
            needs("a sub-group operation", "the feature `subgroups`", hint)
        }
        Op::Group(_, Scope::Workgroup) if target.needs_ptx_library() => {
            needs("a work-group collective", "a driver other than pocl-cuda", hint)
        }
        _ if target.has_non_uniform_groups() => None,
        Op::Group(Group::Shuffle | Group::ShuffleXor | Group::ShuffleUp | Group::ShuffleDown, _)
            if !target.allows(INTEL_SUBGROUPS) =>
        {
            needs("a sub-group shuffle", "SPIR-V 1.3 or the extension SPV_INTEL_subgroups", hint)
        }
        Op::Group(Group::Ballot(_), _) => needs("a sub-group ballot", "SPIR-V 1.3", hint),
        Op::Group(_, Scope::Subgroup) if target.needs_ptx_library() => {
            needs("a sub-group operation", "SPIR-V 1.3", hint)
        }
        _ => None,
    }
}
