//! What `inspect` answers: the kernels, what they need from a device, and what the passes changed.

use crate::ir::{Function, FunctionId, Loc, Module, Space};
use crate::pipeline::{PASSES, Pass};
use crate::report::{Frame, Remark, Report};
use crate::spirv::Binary;
use crate::target::Target;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use std::fmt::Write;

fn argument(f: &Function, index: usize) -> Value {
    let argument = &f.kernel.as_ref().expect("only kernels are described").arguments[index];
    let space = f[f.params()[index]].ty.space().unwrap_or(Space::Private);
    json!({
        "name": argument.name,
        "type": argument.source_type,
        "size": argument.size,
        "alignment": argument.align,
        "address_space": format!("{space:?}").to_lowercase(),
        "by_value": space == Space::Private,
    })
}

fn remark(remark: &Remark, trace: impl Fn(Loc) -> Vec<Frame>) -> Value {
    let frame = |it: Frame| json!({ "function": it.function, "file": it.file, "line": it.line });
    let frames = trace(remark.loc).into_iter().filter(|it| !it.file.is_empty());
    json!({ "what": remark.what, "calls": frames.map(frame).collect::<Value>() })
}

fn kernel(module: &Module, id: FunctionId, remarks: Vec<Value>) -> Value {
    let locals = module.globals_of(id).into_iter().map(|global| &module[global]).filter(|it| it.space == Space::Local);
    json!({
        "name": module[id].name,
        "local_memory": locals.fold(0u64, |end, global| end.next_multiple_of(global.align.into()) + global.size),
        "arguments": (0..module[id].params().len()).map(|index| argument(&module[id], index)).collect::<Value>(),
        "remarks": remarks,
    })
}

pub fn json(
    module: &Module,
    binary: &Binary,
    target: &Target,
    report: &Report,
    trace: impl Fn(Loc) -> Vec<Frame>,
) -> Value {
    let mut remarks = FxHashMap::<&str, Vec<Value>>::default();
    for it in &report.remarks {
        remarks.entry(&it.kernel).or_default().push(remark(it, &trace));
    }
    let pass = |&Pass { name, .. }: &Pass| {
        let changes = report.changes.iter().filter(|change| change.pass == name);
        json!({ "name": name, "changes": changes.map(|it| json!({ "what": it.what, "count": it.count })).collect::<Value>() })
    };
    json!({
        "spirv_version": format!("1.{}", target.version.0),
        "capabilities": binary.capabilities.iter().map(|it| format!("{it:?}")).collect::<Value>(),
        "extensions": binary.extensions,
        "kernels": module.kernels().map(|id| kernel(module, id, remarks.remove(&*module[id].name).unwrap_or_default())).collect::<Value>(),
        "passes": PASSES.iter().map(pass).collect::<Value>(),
    })
}

/// The same facts for a reader.
pub fn text(facts: &Value) -> String {
    fn items(list: &Value) -> impl Iterator<Item = &Value> {
        list.as_array().into_iter().flatten()
    }
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let names = |list: &Value| items(list).map(plain).reduce(|all, next| all + ", " + &next).unwrap_or("none".into());
    let mut text = format!("SPIR-V {}\n", plain(&facts["spirv_version"]));
    _ = writeln!(text, "capabilities: {}\nextensions: {}", names(&facts["capabilities"]), names(&facts["extensions"]));
    for kernel in items(&facts["kernels"]) {
        _ = writeln!(text, "\nkernel {}\n  local memory: {} bytes", plain(&kernel["name"]), kernel["local_memory"]);
        for (index, argument) in items(&kernel["arguments"]).enumerate() {
            let [name, ty, size, alignment, space] =
                ["name", "type", "size", "alignment", "address_space"].map(|key| plain(&argument[key]));
            let passing = if argument["by_value"] == true { "by value".into() } else { space };
            let label = format!("argument {index} {name}");
            _ = writeln!(text, "  {}: {ty}, {size} bytes, alignment {alignment}, {passing}", label.trim_end());
        }
        for remark in items(&kernel["remarks"]) {
            _ = writeln!(text, "  {}", plain(&remark["what"]));
            for call in items(&remark["calls"]) {
                _ = writeln!(text, "    in {} at {}:{}", plain(&call["function"]), plain(&call["file"]), call["line"]);
            }
        }
    }
    text += "\nchanges\n";
    for pass in items(&facts["passes"]) {
        for change in items(&pass["changes"]) {
            _ = writeln!(text, "  {}: {} ({})", plain(&pass["name"]), plain(&change["what"]), change["count"]);
        }
    }
    text
}
