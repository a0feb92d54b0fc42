//! Of a load from one address, drivers keep one result for a group or a warp. Under a lock each work-item has its own.
//!
//! ```text
//! lock; x = load p; unlock      =>      lock; x = load (p + a zero that seems to vary); unlock
//! ```

use crate::analysis::cfg::Cfg;
use crate::analysis::control::Control;
use crate::analysis::uniformity::{Uniformity, differs};
use crate::ir::*;

/// Changes those of `kernels` that may take a lock, and all that they call.
pub fn vary_loads(module: &mut Module, kernels: impl Iterator<Item = FunctionId>, zero: fn(&mut Builder) -> Value) {
    let locking = module.reaches(|f| f.has(Op::may_take_lock));
    for id in module.callees_first(kernels.filter(|&id| locking.contains(id))) {
        let reads = uniform_reads(module, &module[id]);
        module[id].rewrite(
            |_, inst| source(inst.op).is_some(),
            |b, read| {
                if let Some(index) = source(b.f[read].op).filter(|_| reads.contains(read)) {
                    let zero = zero(b);
                    b.f[read].args[index] = b.offset(b.f[read].args[index], zero);
                }
                Rewrite::Keep
            },
        );
    }
}

/// Which argument is the address that an operation only reads.
fn source(op: Op) -> Option<usize> {
    match op {
        Op::Load(_) | Op::Atomic(Atomic::Load, ..) => Some(0),
        Op::MemCopy(..) | Op::MemMove(..) => Some(1),
        _ => None,
    }
}

fn uniform_reads(module: &Module, f: &Function) -> EntitySet<Value> {
    let cfg = Cfg::new(f);
    let control = Control::of_all_edges(&cfg);
    // A driver may look into a callee, and find that its result is uniform.
    let may_be_uniform = |op: Op| matches!(op, Op::Param | Op::Call(_)) || source(op).is_some();
    let is_source = |it: Value| !may_be_uniform(f[it].op) && differs(module, &f[it], Scope::Workgroup, || false);
    let uniformity = Uniformity::new(&control, Scope::Workgroup, is_source);
    let is_shared = |pointer: Value| !matches!(f[pointer].ty, Type::Ptr(Space::Private | Space::Constant));
    let addresses = f.insts().filter_map(|(read, inst)| Some((read, inst.args[source(inst.op)?])));
    walk::set_of(addresses.filter(|&(_, it)| is_shared(it) && !uniformity.varies(it)).map(|it| it.0))
}
