//! The kernel that the driver sees: its last work-item makes room for the arena and does the group's work.
//!
//! That work is in a function of its own, which the driver's passes over kernels leave alone.

use super::group::WholeGroup;
use super::ids;
use super::storage::{Arena, variable_stride};
use crate::ir::{BuiltIn::*, *};
use crate::target::Target;

const KB: u64 = 1024;
/// SPIR-V has no variable of a size that is known only at run time, so the launch picks one of these, in KB. They are
/// closest below the usual limit of a stack, 8 MB.
const ARENA_SIZES: [u64; 13] =
    [256, 1024, 2048, 3072, 4096, 5120, 6144, 7168, 7680, 16 * KB, 64 * KB, 256 * KB, KB * KB];
/// The largest group that Intel's runtime allows.
const MAX_ITEMS: u64 = 8192;

/// Takes the bytes for each work-item, the alignment and further bytes, and gives room on the group's stack.
const GROUP_ALLOCA: &str = "__pocl_work_group_alloca";

pub fn wrap(module: &mut Module, id: FunctionId, group: WholeGroup, has_sub_groups: bool, target: &Target) {
    let WholeGroup { f: mut body, arena, .. } = group;
    let types = module[id].types(module[id].params());
    let mut f = Function::new(body.name.clone(), &types, Vec::new());
    (f.kernel, f.param_names) = (body.kernel.take(), body.param_names.clone());
    let kernel = f.kernel.as_mut().expect("only kernels are wrapped");
    kernel.has_own_vectors = true;
    // The host may ask for the size.
    let usual = target.usual_sub_group_size().filter(|_| target.can_require_sub_group_size());
    kernel.sub_group_size = kernel.sub_group_size.or(usual).filter(|_| has_sub_groups);
    (body.name, body.no_inline) = (format!("{}.group", f.name), true);
    let variables = if target.allocates_for_groups() { take_variables(&mut body) } else { Vec::new() };
    let body = module.add_function(body);
    let end = f.add_block(&[]);
    only_last_item(&mut f.at(Function::ENTRY), target, end, |b| {
        let mut args = b.f.params().to_vec();
        if arena.per_item > 0 && !target.allocates_for_groups() {
            return call_with_arena(module, b, body, arena, &args);
        }
        for Arena { per_item, fixed, align } in [arena].into_iter().chain(variables) {
            let (ty, sizes) = (Type::Ptr(Space::Private), [per_item, align.bytes(), fixed]);
            let sizes = sizes.map(|size| b.constant(Type::I64, size));
            args.push(if fixed == 0 {
                b.constant(ty, 0)
            } else {
                b.op(import(&mut module.imports, GROUP_ALLOCA), ty, &sizes)
            });
        }
        b.call(body, &[], &args);
    });
    f.at(end).ret(&[]);
    module[id] = f;
}

/// Makes parameters of a function's private variables, and tells what room each needs. PoCL inlines a function that
/// uses wide vectors into the kernel, and then gives each work-item a copy of every variable.
fn take_variables(f: &mut Function) -> Vec<Arena> {
    let mut needs = Vec::new();
    for variable in f[Function::ENTRY].insts.clone() {
        if let op @ Op::Alloca { align, .. } = f[variable].op {
            let param = f.add_param(Function::ENTRY, f[variable].ty);
            f.replace(variable, param);
            needs.push(Arena { per_item: 0, fixed: variable_stride(op), align });
        }
    }
    f.apply_replacements();
    needs
}

fn only_last_item(b: &mut Builder, target: &Target, end: Block, work: impl FnOnce(&mut Builder)) {
    let [(x, last_x), others @ ..] = [0, 1, 2].map(|axis| {
        let size = b.built_in(WorkgroupSize, axis);
        (b.built_in(LocalInvocationId, axis), b.sub(size, 1))
    });
    let continue_if = |b: &mut Builder, condition: Value| {
        let next = b.f.add_block(&[]);
        b.branch(condition, next, end);
        b.enter(next);
    };
    if !target.visits_idle_items() {
        for (id, last) in [(x, last_x)].into_iter().chain(others) {
            let is_last = b.cmp(Cmp::Eq, id, last);
            continue_if(b, is_last);
        }
        work(b);
        return b.jump(end, &[]);
    }
    // LLVM deletes the driver's loop over x if it sees, after the work, that the loop is over. So the fact is stated
    // there, by a store to null if it were false. It must not follow from the test before, or it is dropped too early.
    let (size, one) = (b.built_in(WorkgroupSize, 0), ids::hidden_one(b));
    let mut chosen = b.sub(size, one);
    for (id, last) in others {
        let is_last = b.cmp(Cmp::Eq, id, last);
        chosen = b.select(is_last, chosen, u64::MAX);
    }
    let is_chosen = b.cmp(Cmp::Eq, x, chosen);
    continue_if(b, is_chosen);
    work(b);
    let never = b.cmp(Cmp::Ne, x, last_x);
    continue_if(b, never);
    let null = b.constant(Type::Ptr(Space::Private), 0);
    b.save(null, one);
    b.jump(end, &[]);
}

fn call_with_arena(module: &mut Module, b: &mut Builder, body: FunctionId, arena: Arena, args: &[Value]) {
    let (items, done) = (ids::volume(b, WorkgroupSize), b.f.add_block(&[]));
    let mut served = 0;
    for bytes in ARENA_SIZES.map(|size| size * KB) {
        let most = bytes.saturating_sub(arena.fixed) / arena.per_item;
        if most > served && served < MAX_ITEMS {
            served = most;
            let frame = module.add_function(with_arena(module, body, &b.f.types(args), bytes, arena.align));
            let (fits, here, larger) = (b.cmp(Cmp::Ule, items, most), b.f.add_block(&[]), b.f.add_block(&[]));
            b.branch(fits, here, larger);
            b.enter(here);
            b.call(frame, &[], args);
            b.jump(done, &[]);
            b.enter(larger);
        }
    }
    let message = format!("spirvgen: this kernel needs too much private memory for a group of over {served}\n\0");
    let text = Global::zeroed(&format!("{}.too_large", b.f.name), Space::Constant, message.len() as u64, Type::I8);
    let text = module.add_global(Global { read_only: true, contents: message.into_bytes().into(), ..text });
    let text = b.f.global(text, Space::Constant);
    b.op(Op::PRINTF, Type::I32, &[text]);
    b.jump(done, &[]);
    b.enter(done);
}

fn with_arena(module: &Module, body: FunctionId, types: &[Type], bytes: u64, align: Align) -> Function {
    let mut f = Function::new(format!("{}.{bytes}", module[body].name), types, Vec::new());
    f.no_inline = true;
    let mut b = f.at(Function::ENTRY);
    let mut args = b.enter(Function::ENTRY);
    args.push(b.alloca(Type::I64, (bytes / 8) as u32, align));
    b.call(body, &[], &args);
    b.ret(&[]);
    f
}
