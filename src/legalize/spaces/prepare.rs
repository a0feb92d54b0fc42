//! Rewrites that let more pointers be followed to their origin.

use crate::ir::*;
use crate::report::Report;
use rustc_hash::{FxHashMap, FxHashSet};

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
/// An offset could be the distance to an object in another space, or its whole address. To compute one, the module
/// must somewhere get hold of an address outside global memory. If it can, only constant offsets are followed.
pub fn skip_integers(module: &mut Module, report: &mut Report) {
    if !module.functions.iter().any(|f| f.may_hold(is_address)) {
        return;
    }
    let sums: Vec<Sums> = module.functions.iter().map(Sums::new).collect();
    let any_leak = sums.iter().any(|sums| sums.leaks);
    for (f, Sums { sides, .. }) in module.functions.iter_mut().zip(sums).filter(|(_, sums)| !sums.sides.is_empty()) {
        let count = follow(f, &sides, any_leak);
        report.changed("pointers followed through integers", count);
        if count > 0 {
            f.remove_dead_code();
        }
    }
}

fn is_address(inst: &Inst) -> bool {
    matches!((inst.op, inst.ty), (Op::PtrToInt, Type::I64))
}

/// The integers of a function that are an address plus offsets.
struct Sums {
    /// For each, which of its operands is the address.
    sides: FxHashMap<Value, usize>,
    /// Whether an address that may not be global is stored, or used as a number in any other way.
    leaks: bool,
}

impl Sums {
    fn new(f: &Function) -> Self {
        let may_be_near = |pointer: Value| {
            let base = &f[f.base(pointer)];
            base.ty.is_ptr() && base.ty != Type::Ptr(Space::Global) && !matches!(base.op, Op::Const(_))
        };
        let (mut sides, mut near, mut leaks) = (FxHashMap::default(), FxHashSet::default(), false);
        for block in f.reverse_postorder() {
            for &value in &f[block].insts {
                let Inst { op, ref args, .. } = f[value];
                let mut used = (0..args.len()).filter(|&index| sides.contains_key(&args[index]));
                let (side, is_near) = match (op, used.next(), used.next()) {
                    _ if is_address(&f[value]) => (0, may_be_near(args[0])),
                    (Op::Add, Some(side), None) | (Op::Sub, Some(side @ 0), None) => (side, near.contains(&args[side])),
                    (Op::IntToPtr, ..) => continue,
                    _ => {
                        leaks |= args.iter().any(|arg| near.contains(arg));
                        leaks |= matches!(op, Op::Store(_)) && may_be_near(args[1]);
                        continue;
                    }
                };
                sides.insert(value, side);
                near.extend(is_near.then_some(value));
            }
            leaks |= f[block].exit.operands().any(|operand| near.contains(&operand));
        }
        Self { sides, leaks }
    }
}

fn follow(f: &mut Function, sides: &FxHashMap<Value, usize>, constants_only: bool) -> usize {
    let mut pointers: FxHashMap<Value, Value> = FxHashMap::default();
    f.rewrite(
        |_, inst| matches!(inst.op, Op::PtrToInt | Op::Add | Op::Sub | Op::IntToPtr),
        |b, value| {
            let Inst { op, ty, args, .. } = b.f[value].clone();
            let pointer = match (op, sides.get(&value)) {
                (Op::IntToPtr, _) => {
                    return pointers.get(&args[0]).map_or(Rewrite::Keep, |&it| b.reinterpret(it, ty).into());
                }
                (_, None) => return Rewrite::Keep,
                (Op::PtrToInt, _) => args[0],
                (_, Some(&side)) => {
                    let is_safe = !constants_only || b.f.bits(args[1 - side]).is_some();
                    let Some(&base) = pointers.get(&args[side]).filter(|_| is_safe) else { return Rewrite::Keep };
                    let offset = if op == Op::Sub { b.neg(args[1]) } else { args[1 - side] };
                    b.offset(base, offset)
                }
            };
            pointers.insert(value, pointer);
            Rewrite::Keep
        },
    )
}
