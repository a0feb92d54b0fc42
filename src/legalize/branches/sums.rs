//! Intel's CPU runtime vectorizes a loop that sums or multiplies floats, and so changes their order, though no flag
//! allows it. It must not see that a value is carried from one iteration to the next.
//!
//! ```text
//! loop { sum = sum + x }      =>      loop { sum = (sum + x) | (group size >> 32) }
//! ```

use super::disguised;
use crate::analysis::cfg::Cfg;
use crate::ir::*;

/// Returns how many values it hid.
pub fn hide(f: &mut Function) -> usize {
    if !f.has_cycle() || !f.may_hold(|inst| inst.ty.is_float()) {
        return 0;
    }
    let cfg = Cfg::new(f);
    let (loops, mut carried) = (cfg.loops(), Vec::new());
    for id in loops.all() {
        for same in loops[id].latches.chunk_by(|left, right| left == right) {
            let edges = f[same[0]].exit.edges.iter().enumerate().filter(|(_, edge)| edge.to == loops[id].header);
            for (index, edge) in edges {
                let positions = (0..edge.args.len()).filter(|&it| may_be_sum(f, edge.args[it]));
                carried.extend(positions.map(|position| (same[0], index, position)));
            }
        }
    }
    // The driver may keep in a register what a loop loads and stores again.
    let stores = f
        .find(|op| matches!(op, Op::Store(_)))
        .filter(|(store, inst)| loops.innermost(cfg.home(*store)).is_some() && may_be_sum(f, inst.args[1]));
    let stores = walk::set_of(stores.map(|it| it.0));

    for &(latch, index, position) in &carried {
        let value = f[latch].exit.edges[index].args[position];
        f[latch].exit.edges[index].args[position] = disguised(&mut f.at(latch), value);
    }
    f.rewrite(
        |_, inst| matches!(inst.op, Op::Store(_)),
        |b, store| {
            if stores.contains(store) {
                b.f[store].args[1] = disguised(b, b.f[store].args[1]);
            }
            Rewrite::Keep
        },
    );
    carried.len() + stores.iter().count()
}

fn may_be_sum(f: &Function, value: Value) -> bool {
    let Inst { op, ty, flags, .. } = f[value];
    let may_follow =
        matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::Select | Op::Param | Op::Call(_) | Op::Extract(_));
    ty.is_float() && may_follow && !flags.contains(Flags::FAST)
}
