//! PoCL tells LLVM that its loop over the work-items is parallel. LLVM then finds no dependences at all, not even those
//! within a work-item, and joins accesses to neighbouring fields across a store that lies between them.
//! A kernel with a volatile access gets no such mark, and LLVM checks for itself.
//!
//! ```text
//! store p; load q      =>      if groups < 0 { volatile store }; store p; load q
//! ```

use super::detour;
use crate::ir::*;

/// The functions in which an access may follow a store, and their callers. Loads only move up and stores only down, so
/// all others are safe.
pub fn at_risk(module: &Module) -> EntitySet<FunctionId> {
    let (writers, users) = (module.reaches(|f| f.has(writes)), module.reaches(|f| f.has(accesses)));
    let calls = |op: Op, any_of: &EntitySet<FunctionId>| matches!(op, Op::Call(id) if any_of.contains(id));
    module.reaches(|f| {
        let may_write = |&it: &Value| writes(f[it].op) || calls(f[it].op, &writers);
        let may_access = |&it: &Value| accesses(f[it].op) || calls(f[it].op, &users);
        let successors = |block: Block| f.successors(block);
        let writing = f.block_ids().filter(|&block| f[block].insts.iter().any(may_write));
        let after_a_write = walk::reachable(writing.flat_map(successors), successors);
        f.block_ids().any(|block| {
            // The second search goes on where the first has stopped.
            let mut insts = f[block].insts.iter();
            (after_a_write.contains(block) || insts.any(may_write)) && insts.any(may_access)
        })
    })
}

fn accesses(op: Op) -> bool {
    op.addresses() > 0 || matches!(op, Op::Math(math) if writes_last_argument(math))
}

fn writes(op: Op) -> bool {
    accesses(op) && op.has_effect()
}

pub fn keep(f: &mut Function) {
    let (body, aside) = detour::open(f);
    let mut b = f.at(aside);
    let variable = b.alloca(Type::I8, 1, Align::of(Type::I8));
    detour::touch(&mut b, variable);
    b.jump(body, &[]);
    f.hoist_allocas();
}
