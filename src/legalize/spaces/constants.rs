//! Where constants live. UniformConstant cannot be cast, so one that meets other pointers has to move.

use crate::analysis::memory::{Memory, Uses};
use crate::ir::*;
use crate::report::{Refusal, Report};
use crate::target::{Features, Target};

pub fn place(module: &mut Module, target: &Target) {
    if !target.has_constant_memory() {
        module.globals.iter_mut().filter(|it| it.space == Space::Constant).for_each(|it| it.space = Space::Global);
        make_arguments_global(module);
    } else if !target.has(Features::PROGRAM_SCOPE_GLOBALS) {
        module.globals.iter_mut().filter(|it| it.space == Space::Global).for_each(|it| it.space = Space::Constant);
    }
}

/// The host passes a buffer in the same way to either space.
fn make_arguments_global(module: &mut Module) {
    for f in module.functions.iter_mut().filter(|f| f.kernel.is_some()) {
        for param in f[Function::ENTRY].params.clone() {
            if f[param].ty == Type::Ptr(Space::Constant) {
                f[param].ty = Type::Ptr(Space::Global);
            }
        }
    }
}

/// The constants that are not simply read where they are named.
fn loose_constants(module: &Module) -> Vec<bool> {
    let mut loose: Vec<bool> = module.globals.iter().map(|global| !global.pointers.is_empty()).collect();
    module.globals.iter().flat_map(|global| &global.pointers).for_each(|pointer| loose[pointer.target.index()] = true);
    let simple = Uses::LOADED | Uses::LOADED_BY_INDEX | Uses::COPIED_FROM | Uses::PRINTED;
    for f in module.functions.iter().filter(|f| f.globals().any(|id| module[id].space == Space::Constant)) {
        let memory = Memory::new(f);
        for (value, id) in f.global_values() {
            loose[id.index()] |= !simple.contains(memory.uses(value));
        }
    }
    loose.iter().zip(&module.globals).map(|(&loose, global)| loose && global.space == Space::Constant).collect()
}

/// Moves the loose constants to global memory, or else to private memory. Returns whether it was the latter.
pub fn relocate(module: &mut Module, target: &Target, report: &mut Report) -> bool {
    let mut declared = vec![false; module.globals.len()];
    for id in module.used_globals() {
        for pointee in module[id].pointers.iter().map(|pointer| pointer.target) {
            let problem = match module[pointee].space {
                Space::Local => "an address in local memory",
                _ if !declared[pointee.index()] && target.has(Features::PROGRAM_SCOPE_GLOBALS) => {
                    "an address that leads back to it"
                }
                _ => continue,
            };
            let what = format!("the variable `{}`: it starts as {problem}", module[id].name);
            report.refuse(Refusal::new(what, "Take the address in the kernel."), module[id].loc);
        }
        declared[id.index()] = true;
    }
    let loose = loose_constants(module);
    report.changed("constants moved", loose.iter().filter(|&&it| it).count());
    make_arguments_global(module);
    if target.has(Features::PROGRAM_SCOPE_GLOBALS) {
        module.globals.iter_mut().zip(loose).filter(|(_, loose)| *loose).for_each(|(it, _)| it.space = Space::Global);
        return false;
    }
    // A copy must outlive every pointer to it, so it is the kernel's.
    module.inline_calls(&module.reaches(|f| f.globals().any(|id| loose[id.index()])));
    for kernel in module.kernels().collect::<Vec<_>>() {
        let mut used: Vec<GlobalId> = module.globals_of(kernel).into_iter().filter(|id| loose[id.index()]).collect();
        used.sort_unstable();
        copy_to_private(&mut module.functions[kernel.index()], &module.globals, &used);
    }
    module.globals.iter_mut().for_each(|global| global.pointers.clear());
    true
}

/// `constants` is sorted, and holds all that they point to.
fn copy_to_private(f: &mut Function, globals: &[Global], constants: &[GlobalId]) {
    let body = f.split_block(Function::ENTRY, 0);
    let mut b = f.at(Function::ENTRY);
    let variable = |id: &GlobalId| {
        let Global { element, size, align, .. } = globals[id.index()];
        b.alloca(element, (size / element.size()).max(1) as u32, Align::new(align.into()))
    };
    let copies: Vec<Value> = constants.iter().map(variable).collect();
    let copy_of = |id: GlobalId| constants.binary_search(&id).ok().map(|index| copies[index]);
    for value in (0..b.f.values.len()).map(Value::new) {
        if let Op::Global(id) = b.f[value].op
            && let Some(copy) = copy_of(id)
        {
            b.f.replace(value, copy);
        }
    }
    for (&id, &copy) in constants.iter().zip(&copies).filter(|(id, _)| globals[id.index()].size > 0) {
        let global = &globals[id.index()];
        let (align, length) = (Align::new(global.align.into()), b.constant(Type::I64, global.size));
        let original = b.f.global(id, Space::Constant);
        b.op(Op::MemCopy(align, align), Type::Void, &[copy, original, length]);
        for Relocation { offset, target, addend } in global.pointers.iter().copied() {
            let Some(start) = copy_of(target) else { continue };
            let pointer = b.offset(start, addend as u64);
            let address = b.bits_of(pointer);
            let unit = align.at(offset).at(8);
            for byte in (0..8).step_by(unit.bytes() as usize) {
                let (part, place) = (b.lshr(address, 8 * byte), b.offset(copy, offset + byte));
                let part = b.unsigned(part, Type::int(8 * unit.bytes() as u32));
                b.store(place, part, unit, Flags::NONE);
            }
        }
    }
    b.jump(body, &[]);
    f.apply_replacements();
    f.hoist_allocas();
}
