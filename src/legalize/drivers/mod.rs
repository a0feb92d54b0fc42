//! Removes what is valid in the IR but past a limit of SPIR-V, or broken in the chosen driver.
//!
//! ```text
//! call f, which names local memory      =>      the body of f
//! f: return a, b  ...  return c, d      =>      f: ... return phi(a, c), phi(b, d)
//! fence device, for pocl-cuda           =>      call llvm.nvvm.membar.gl
//! ```

mod ptx;
mod ptx_denormals;
mod ptx_ids;
mod ptx_math;
mod reducible;
mod rounding;

use crate::ir::*;
use crate::report::Report;
use crate::target::Target;

/// From the specification's table of universal limits.
const MAX_PARAMS: usize = 255;
const MAX_CASES: usize = 16_000;

pub fn run(module: &mut Module, target: &Target, report: &mut Report) {
    let width = |id: FunctionId| module[id].params().len().max(module[id].returns.len());
    let too_wide = walk::set_of(module.function_ids().filter(|&id| width(id) > MAX_PARAMS));
    if !too_wide.is_empty() {
        module.inline_calls(&too_wide);
    }
    if !target.has_locals_in_callees() && module.globals.iter().any(|global| global.space == Space::Local) {
        let names_local = |f: &Function| f.kernel.is_none() && f.globals().any(|id| module[id].space == Space::Local);
        let count = module.functions.iter().filter(|f| names_local(f)).count();
        report.changed("functions that name local memory inlined", count);
        if count > 0 {
            module.inline_calls(&module.reaches(names_local));
        }
    }
    if target.needs_ptx_library() {
        ptx::refuse_other_sizes(module, report);
        ptx::mend_ids_and_locks(module, report);
    }
    let uses_groups = module.reaches(|f| f.has(|op| op.is_for_sub_group() || op.is_collective()));
    let with_groups = walk::set_of(module.callees_first(module.kernels().filter(|&id| uses_groups.contains(id))));
    let waiting = module.reaches(|f| f.has(Op::is_collective));
    let waits = |op: Op| op.is_collective() || matches!(op, Op::Call(callee) if waiting.contains(callee));
    for (id, f) in module.function_ids().zip(&mut module.functions) {
        if !target.has_irreducible_cycles(with_groups.contains(id)) {
            let copied = if target.may_vectorize_wrongly() { reducible::run_by_copying(f, waits) } else { 0 };
            report.changed("cycles given one way in", copied + reducible::run(f));
        }
        split_large_switches(f);
        if !target.rounds_ties_to_even() {
            report.changed("roundings spelled out", rounding::spell_out_ties(f));
        }
        // A struct returned in several places can crash the vectorizer of Intel's CPU runtime.
        if f.returns.len() > 1 && f.return_blocks().count() > 1 {
            f.merge_returns();
        }
        if target.needs_ptx_library() {
            ptx_math::refuse_missing(f, report);
            report.changed("calls into the PTX library", ptx::run(f, &mut module.imports));
            report.changed("built-ins that the PTX library gets wrong", ptx_denormals::run(f) + ptx_math::run(f));
        }
    }
}

fn split_large_switches(f: &mut Function) {
    for block in f.block_ids() {
        while f[block].exit.edges.len() > MAX_CASES {
            let rest = f.add_block(&[]);
            let exit = &mut f[block].exit;
            let start = exit.edges.len() - (MAX_CASES - 1);
            let args = std::iter::once(exit.args[0]).chain(exit.args.drain(start..)).collect();
            let default = std::mem::replace(&mut exit.edges[0], rest.into());
            let edges = std::iter::once(default).chain(exit.edges.drain(start..)).collect();
            f[rest].exit = Exit { kind: ExitKind::Switch, loc: exit.loc, args, edges };
        }
    }
}
