//! Removes the weight that drivers would keep: variables that only look as if they needed memory, the copies of a
//! loop for cases that cannot be, and repeated error paths.
//!
//! ```text
//! t = (a, b);  x = t[i]                       x = select(i == 1, b, a)
//! if d == 1 { if d == 2 { A } }      =>
//! if c { report } else if e { report }        if c || e { report }
//! ```

use crate::analysis::memory::{Memory, Uses};
use crate::ir::*;
use crate::report::Report;

pub fn run(module: &mut Module, report: &mut Report) {
    let waiting = module.reaches(|f| f.has(Op::is_collective));
    let waits = |op: Op| op.is_collective() || matches!(op, Op::Call(callee) if waiting.contains(callee));
    for f in &mut module.functions {
        if hides_variables(f) {
            f.merge_blocks();
            f.remove_trivial_params();
            f.number_values();
            f.remove_dead_code();
            report.changed("indices into small tuples turned into choices", f.choose_from_tuples());
            f.promote_variables();
            f.skip_empty_blocks();
            f.choose_params();
            report.changed("branches decided", f.number_values());
        }
        report.changed("equal error paths merged", f.merge_tails(waits));
    }
}

/// Drivers promote all other variables themselves.
fn hides_variables(f: &Function) -> bool {
    let is_suspect = |inst: &Inst| match inst.op {
        Op::PtrAdd => f.bits(inst.args[1]).is_none() && matches!(f[inst.args[0]].op, Op::Alloca { .. } | Op::PtrAdd),
        Op::Select => true,
        _ => false,
    };
    f.may_hold(|inst| inst.ty == Type::Ptr(Space::Private) && is_suspect(inst)) && {
        let memory = Memory::new(f);
        let mut variables = f.find(|op| matches!(op, Op::Alloca { .. }));
        variables.any(|(variable, _)| memory.uses(variable).intersects(Uses::LOADED_BY_INDEX | Uses::ESCAPES))
    }
}
