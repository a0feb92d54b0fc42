//! Gives an index into an array back its element size.
//!
//!     p + i * 4    →    &((int *) p)[i]
//!
//! Intel's vectorizer sees that neighbouring work-items use neighbouring elements only in this form. After a byte
//! offset it gathers and scatters.

use crate::ir::*;

pub fn run(module: &mut Module) {
    module.functions.iter_mut().for_each(restore_sizes);
}

fn restore_sizes(f: &mut Function) {
    for value in f.value_ids() {
        let Inst { op: Op::PtrAdd, flags, ref args, .. } = f[value] else { continue };
        let Inst { op: Op::Mul, flags: product, args: ref factors, .. } = f[args[1]] else { continue };
        let Some(size @ 2..) = f.bits(factors[1]).and_then(|size| u16::try_from(size).ok()) else { continue };
        let (index, inst) = (factors[0], &mut f[value]);
        (inst.op, inst.args[1]) = (Op::Element(size), index);
        // In bounds, the product would not be allowed to wrap.
        inst.flags = if product.contains(Flags::NO_SIGNED_WRAP) { flags } else { Flags::NONE };
    }
}
