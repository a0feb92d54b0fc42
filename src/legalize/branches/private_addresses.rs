//! Intel's vectorizer follows the address of a private array through integers, and recurses without end where two such
//! integers meet in one operation. It does not follow one through memory.
//!
//! ```text
//! int(p) - int(q)      =>      store volatile int(p), slot;  a = load volatile slot;  ...  a - b
//! ```

use crate::ir::*;

/// Returns how many integers it hid.
pub fn hide(f: &mut Function) -> usize {
    let is_address = |f: &Function, inst: &Inst| {
        inst.op == Op::PtrToInt && matches!(f[inst.args[0]].ty, Type::Ptr(Space::Private | Space::Generic))
    };
    let count = f.rewrite(is_address, |b, value| {
        let Inst { op, ty, args, .. } = b.f[value].clone();
        let (address, slot) = (b.op(op, ty, &args), b.alloca(ty, 1, Align::of(ty)));
        b.store(slot, address, Align::of(ty), Flags::VOLATILE);
        b.load(ty, slot, Align::of(ty), Flags::VOLATILE).into()
    });
    if count > 0 {
        f.hoist_allocas();
    }
    count
}
