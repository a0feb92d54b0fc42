//! Writes every id of a work-item in terms of its local ids, which become the counters of the loops.
//! A sub-group is a range of the linear local id.

use crate::ir::{BuiltIn::*, *};
use crate::target::Target;
use crate::transform::global_ids;

pub fn lower(f: &mut Function, target: &Target) {
    global_ids::compute(f);
    f.rewrite(
        |_, inst| matches!(inst.op, Op::BuiltIn(..)) && inst.op.is_for_sub_group(),
        |b, value| {
            let Op::BuiltIn(variable, _) = b.f[value].op else { return Rewrite::Keep };
            let wide = of_sub_group(b, variable, target);
            b.unsigned(wide, Type::I32).into()
        },
    );
}

/// The product of a size's three components.
pub fn volume(b: &mut Builder, size: BuiltIn) -> Value {
    let [x, y, z] = [0, 1, 2].map(|axis| b.built_in(size, axis));
    let plane = b.mul(x, y);
    b.mul(plane, z)
}

/// The number 1, in a form that no driver sees through.
pub fn hidden_one(b: &mut Builder) -> Value {
    let [group, groups] = [WorkgroupId, NumWorkgroups].map(|variable| b.built_in(variable, 0));
    let (always, one) = (b.cmp(Cmp::Ult, group, groups), b.constant(Type::I64, 1));
    b.select(always, one, 0)
}

/// The size of a whole sub-group, as the driver tells it to the host.
pub fn sub_group_size(b: &mut Builder, target: &Target) -> Value {
    match b.f.kernel.as_ref().and_then(|kernel| kernel.sub_group_size).or(target.usual_sub_group_size()) {
        Some(size) => b.constant(Type::I64, size.into()),
        None => b.built_in(WorkgroupSize, 0),
    }
}

fn of_sub_group(b: &mut Builder, variable: BuiltIn, target: &Target) -> Value {
    let (size, item) = (sub_group_size(b, target), b.built_in(LocalInvocationIndex, 0));
    match variable {
        SubgroupMaxSize => size,
        SubgroupId => b.binary(Op::UDiv, item, size),
        SubgroupLocalInvocationId => b.binary(Op::URem, item, size),
        SubgroupSize => {
            let (items, lane) = (volume(b, WorkgroupSize), b.binary(Op::URem, item, size));
            let start = b.sub(item, lane);
            let rest = b.sub(items, start);
            b.minimum(rest, size)
        }
        _ => {
            let items = volume(b, if variable == NumSubgroups { WorkgroupSize } else { EnqueuedWorkgroupSize });
            let last = b.sub(items, 1);
            let before_last = b.binary(Op::UDiv, last, size);
            b.add(before_last, 1)
        }
    }
}
