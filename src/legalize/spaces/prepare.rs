//! Rewrites that let more pointers be followed to their origin.

use crate::ir::*;
use rustc_hash::FxHashMap;

/// Inlines the small functions that return an address. Above all this finds the null that Julia's error paths
/// get from `gpu_malloc` and then store through.
pub fn inline_pointer_results(module: &mut Module) {
    const MAX_SIZE: usize = 64;
    let returns_address = |f: &Function| {
        let is_null = |block: Block| f.bits(f[block].exit.args[0]) == Some(0);
        f.returns.iter().any(|ty| ty.is_ptr())
            || (f.returns.first() == Some(&Type::I64) && f.return_blocks().all(is_null))
    };
    if !module.functions.iter().any(returns_address) {
        return;
    }
    let (mut wanted, mut sizes) = (EntitySet::new(), SecondaryMap::<FunctionId, usize>::new());
    for id in module.callees_first(module.kernels()) {
        let f = &module[id];
        let inlined = f.calls().filter(|it| wanted.contains(it.1)).map(|(_, callee)| sizes[callee]);
        sizes[id] = f.blocks.len() + f.insts().count() + inlined.sum::<usize>();
        wanted.extend((returns_address(f) && sizes[id] <= MAX_SIZE).then_some(id));
    }
    module.inline_calls(&wanted);
}

/// Turns `inttoptr(ptrtoint(p) + offset)` into an offset from `p`: Julia's `Ptr` was an integer until 1.12.
///
/// An offset could be the distance to another object, so no address in the function may be used in another way.
pub fn skip_integers(f: &mut Function) -> usize {
    let is_address = |inst: &Inst| matches!((inst.op, inst.ty), (Op::PtrToInt, Type::I64));
    if !f.may_hold(is_address) {
        return 0;
    }
    // For each integer that is an address plus offsets, which of its operands is the address.
    let mut addresses: FxHashMap<Value, usize> = FxHashMap::default();
    for block in f.reverse_postorder() {
        for &value in &f[block].insts {
            let mut used = (0..f[value].args.len()).filter(|&index| addresses.contains_key(&f[value].args[index]));
            match (f[value].op, used.next(), used.next()) {
                _ if is_address(&f[value]) => _ = addresses.insert(value, 0),
                (Op::Add, Some(side), None) | (Op::Sub, Some(side @ 0), None) => _ = addresses.insert(value, side),
                (Op::IntToPtr, ..) | (_, None, _) => {}
                _ => return 0,
            }
        }
        if f[block].exit.operands().any(|operand| addresses.contains_key(&operand)) {
            return 0;
        }
    }
    let mut pointers: FxHashMap<Value, Value> = FxHashMap::default();
    f.rewrite(
        |_, inst| matches!(inst.op, Op::PtrToInt | Op::Add | Op::Sub | Op::IntToPtr),
        |b, value| {
            let Inst { op, ty, args, .. } = b.f[value].clone();
            let pointer = match (op, addresses.get(&value)) {
                (Op::IntToPtr, _) => {
                    return pointers.get(&args[0]).map_or(Rewrite::Keep, |&it| b.reinterpret(it, ty).into());
                }
                (_, None) => return Rewrite::Keep,
                (Op::PtrToInt, _) => args[0],
                (_, Some(&side)) => {
                    let offset = if op == Op::Sub { b.neg(args[1]) } else { args[1 - side] };
                    b.offset(pointers[&args[side]], offset)
                }
            };
            pointers.insert(value, pointer);
            Rewrite::Keep
        },
    )
}
