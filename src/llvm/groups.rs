//! What a group or sub-group computes together, in each of its spellings.

use super::function::Body;
use crate::ir::*;
use smallvec::smallvec;

fn reduction(name: &str, ty: Type, unsigned: bool) -> Option<Reduction> {
    Some(match (name, ty.is_float(), unsigned) {
        ("add" | "FAdd", true, _) => Reduction::FAdd,
        ("min" | "FMin", true, _) => Reduction::FMin,
        ("max" | "FMax", true, _) => Reduction::FMax,
        ("add" | "IAdd", false, _) => Reduction::IAdd,
        ("min", false, true) | ("UMin", false, _) => Reduction::UMin,
        ("max", false, true) | ("UMax", false, _) => Reduction::UMax,
        ("min" | "SMin", false, _) => Reduction::SMin,
        ("max" | "SMax", false, _) => Reduction::SMax,
        _ => return None,
    })
}

/// A call without the prefix of its name, and without the operand that gives the scope.
struct Call<'a> {
    name: &'a str,
    args: &'a [Value],
    scope: Scope,
    /// Whether some lanes of the sub-group may be elsewhere.
    is_non_uniform: bool,
    is_intel: bool,
}

impl Body<'_, '_, '_> {
    /// A built-in call that this file knows, if the name and the operands fit.
    pub fn group_call(&mut self, name: &str, unsigned: bool, args: &[Value], result: Type) -> Option<Values> {
        let call = self.split_call(name, args)?;
        let group = match call.name {
            "Shuffle" | "shuffle" => Group::Shuffle,
            "ShuffleXor" | "shuffle_xor" => Group::ShuffleXor,
            "ShuffleUp" | "shuffle_up" => Group::ShuffleUp,
            "ShuffleDown" | "shuffle_down" => Group::ShuffleDown,
            "Broadcast" | "broadcast" if call.is_non_uniform => Group::Shuffle,
            "Broadcast" | "broadcast" => Group::Broadcast,
            "All" | "all" | "Any" | "any" | "Ballot" | "ballot" => return vote(&mut self.b, &call, result),
            _ => return reduce(&mut self.b, &call, unsigned),
        };
        exchange(&mut self.b, &call, group)
    }

    fn split_call<'a>(&self, name: &'a str, args: &'a [Value]) -> Option<Call<'a>> {
        let is_intel = name.starts_with("intel_") || name.ends_with("INTEL");
        let (name, scope, args) = if let Some(name) = name.strip_prefix("__spirv_Group") {
            (name, self.execution_scope(*args.first()?)?, &args[1..])
        } else if let Some(name) = name.strip_prefix("__spirv_Subgroup") {
            (name.strip_suffix("INTEL")?, Scope::Subgroup, args)
        } else if let Some(name) = name.strip_prefix("work_group_") {
            (name, Scope::Workgroup, args)
        } else {
            (name.trim_start_matches("intel_").strip_prefix("sub_group_")?, Scope::Subgroup, args)
        };
        let rest = name.strip_prefix("NonUniform").or(name.strip_prefix("non_uniform_"));
        let is_non_uniform = rest.is_some() && scope == Scope::Subgroup;
        Some(Call { name: rest.unwrap_or(name), args, scope, is_non_uniform, is_intel })
    }
}

/// A vector goes element by element.
fn exchange(b: &mut Builder, call: &Call, group: Group) -> Option<Values> {
    (call.scope == Scope::Subgroup || group == Group::Broadcast).then_some(())?;
    let (&lane, values) = call.args.split_last().filter(|(lane, _)| b.ty(**lane).is_int())?;
    let lane = b.unsigned(lane, Type::I32);
    if call.is_intel && matches!(group, Group::ShuffleUp | Group::ShuffleDown) {
        return shuffle_pair(b, group, values, lane);
    }
    Some(values.iter().map(|&value| b.op(Op::Group(group, call.scope), b.ty(value), &[value, lane])).collect())
}

/// Intel's relative shuffles read from two operands that stand side by side, each as long as the largest sub-group.
fn shuffle_pair(b: &mut Builder, group: Group, values: &[Value], distance: Value) -> Option<Values> {
    let (lower, upper) = values.split_at(values.len() / 2);
    (b.f.types(lower) == b.f.types(upper)).then_some(())?;
    let [own, size] = [BuiltIn::SubgroupLocalInvocationId, BuiltIn::SubgroupMaxSize]
        .map(|variable| b.op(Op::BuiltIn(variable, 0), Type::I32, &[]));
    let shift = if group == Group::ShuffleUp { b.sub(size, distance) } else { distance };
    let place = b.add(own, shift);
    let (is_lower, beyond) = (b.cmp(Cmp::Ult, place, size), b.sub(place, size));
    let lane = b.select(is_lower, place, beyond);
    let element = |(&lower, &upper): (&Value, &Value)| {
        let [lower, upper] =
            [lower, upper].map(|value| b.op(Op::Group(Group::Shuffle, Scope::Subgroup), b.ty(value), &[value, lane]));
        b.select(is_lower, lower, upper)
    };
    Some(lower.iter().zip(upper).map(element).collect())
}

fn vote(b: &mut Builder, call: &Call, result: Type) -> Option<Values> {
    let &[predicate] = call.args else { return None };
    (b.ty(predicate).is_int() && result.is_int()).then_some(())?;
    let holds = b.cmp(Cmp::Ne, predicate, 0);
    let group = match (call.name, call.is_non_uniform) {
        ("All" | "all", false) => Group::All,
        ("Any" | "any", false) => Group::Any,
        ("All" | "all", true) => Group::ReduceActive(Reduction::UMin, Scan::Total),
        ("Any" | "any", true) => Group::ReduceActive(Reduction::UMax, Scan::Total),
        _ => {
            let word = |word| b.op(Op::Group(Group::Ballot(word), call.scope), Type::I32, &[holds]);
            return (call.scope == Scope::Subgroup).then(|| (0..4).map(word).collect());
        }
    };
    let answer = b.op(Op::Group(group, call.scope), Type::BOOL, &[holds]);
    Some(smallvec![b.unsigned(answer, result)])
}

fn reduce(b: &mut Builder, call: &Call, unsigned: bool) -> Option<Values> {
    let (scan, operation, value) = match (call.name.rsplit_once('_'), call.args) {
        (Some(("reduce", operation)), &[value]) => (0, operation, value),
        (Some(("scan_inclusive", operation)), &[value]) => (1, operation, value),
        (Some(("scan_exclusive", operation)), &[value]) => (2, operation, value),
        (None, &[scan, value]) => (b.f.bits(scan)?, call.name, value),
        _ => return None,
    };
    let (ty, scan) = (b.ty(value), *[Scan::Total, Scan::Inclusive, Scan::Exclusive].get(scan as usize)?);
    let reduction = reduction(operation, ty, unsigned).filter(|_| ty.is_float() || ty.is_native_int())?;
    let group = if call.is_non_uniform { Group::ReduceActive(reduction, scan) } else { Group::Reduce(reduction, scan) };
    Some(smallvec![b.op(Op::Group(group, call.scope), ty, &[value])])
}
