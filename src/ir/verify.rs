//! Defines legal IR. What passes, the emitter writes without a failure path.

use super::*;

pub fn verify(module: &Module) -> Result<(), String> {
    module.functions.iter().try_for_each(|f| function(module, f).map_err(|what| format!("in `{}`, {what}", f.name)))
}

fn is_legal(ty: Type) -> bool {
    !ty.is_odd_int() && ty != Type::BFloat
}

fn function(module: &Module, f: &Function) -> Result<(), String> {
    let same_types =
        |values: &[Value], types: &mut dyn Iterator<Item = Type>| values.iter().map(|&it| f[it].ty).eq(types);
    for (index, block) in f.blocks.iter().enumerate() {
        if let Some(&value) = block.insts.iter().find(|&&value| !instruction(module, f, &f[value])) {
            return Err(format!(
                "{:?} of {:?} to {:?} is not legal",
                f[value].op,
                f.types(&f[value].args),
                f[value].ty
            ));
        }
        let Exit { kind, args, edges, .. } = &block.exit;
        let exit_fits = match kind {
            ExitKind::Jump => edges.len() == 1,
            ExitKind::Branch => edges.len() == 2 && f[args[0]].ty == Type::BOOL,
            ExitKind::Switch => edges.len() == args.len() && f[args[0]].ty.is_native_int(),
            ExitKind::Return => same_types(args, &mut f.returns.iter().copied()),
            ExitKind::Fail => false,
        };
        let fits = |edge: &Edge| same_types(&edge.args, &mut f[edge.to].params.iter().map(|&param| f[param].ty));
        if !(exit_fits && edges.iter().all(fits) && block.params.iter().all(|&param| is_legal(f[param].ty))) {
            return Err(format!("the {kind:?} or the parameters of block {index} are not legal"));
        }
    }
    Ok(())
}

fn instruction(module: &Module, f: &Function, inst: &Inst) -> bool {
    let (ty, args) = (inst.ty, f.types(&inst.args));
    if ty.is_vector() || args.iter().any(|arg| arg.is_vector()) {
        return vector_instruction(module, inst, &args);
    }
    signature_fits(module, inst, ty, &args)
}

fn vector_instruction(module: &Module, inst: &Inst, args: &[Type]) -> bool {
    let (ty, lanes): (Type, Vec<Type>) = (inst.ty, args.iter().map(|arg| arg.lane()).collect());
    match (inst.op, args) {
        (Op::Splat, &[x]) => x == ty.lane(),
        (Op::Lane, &[x, Type::I64]) => x.lane() == ty,
        (Op::WithLane, &[x, y, Type::I64]) => x == ty && y == ty.lane(),
        (Op::Bitcast, &[x]) if x.lanes() != ty.lanes() => x.bits() == ty.bits(),
        (Op::Load(_) | Op::Store(_), _) => signature_fits(module, inst, ty.lane(), &lanes),
        _ => args.iter().all(|arg| arg.lanes() == ty.lanes()) && signature_fits(module, inst, ty.lane(), &lanes),
    }
}

fn signature_fits(module: &Module, inst: &Inst, ty: Type, args: &[Type]) -> bool {
    use Op::*;
    use Type::{Ptr, Void};
    let storable = |ty: Type| ty.is_native_int() || ty.is_float() || ty.is_ptr();
    let fits = match (inst.op, args) {
        (And | Or | Xor, &[x, y]) => ty.is_int() && x == ty && y == ty,
        (Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr, &[x, y]) => {
            ty.is_native_int() && x == ty && y == ty
        }
        (ICmp(cmp), &[x, y]) => x == y && (x.is_native_int() || (x == Type::BOOL && matches!(cmp, Cmp::Eq | Cmp::Ne))),
        (FAdd | FSub | FMul | FDiv, &[x, y]) => ty.is_float() && x == ty && y == ty,
        (FNeg, &[x]) => ty.is_float() && x == ty,
        (FCmp(_), &[x, y]) => x.is_float() && x == y,
        (Select, &[Type::BOOL, x, y]) => x == ty && y == ty,
        (Trunc | ZExt | SExt, &[x]) => {
            x.is_native_int() && ty.is_native_int() && x != ty && (inst.op == Trunc) == (ty.bits() < x.bits())
        }
        (Bitcast, &[x]) => x != ty && x.bits() == ty.bits() && !x.is_ptr() && !ty.is_ptr(),
        (FloatCast, &[x]) => x.is_float() && ty.is_float() && x != ty,
        (FloatToUInt | FloatToSInt, &[x]) => x.is_float() && ty.is_native_int(),
        (UIntToFloat | SIntToFloat, &[x]) => x.is_native_int() && ty.is_float(),
        (PtrToInt, [Ptr(_)]) => ty.is_native_int(),
        (IntToPtr, [Type::I64]) => ty.is_ptr(),
        (SpaceCast, &[x]) => {
            [x, ty].contains(&Ptr(Space::Generic)) && ![x, ty].contains(&Ptr(Space::Constant)) && x != ty
        }
        (PtrAdd | Element(_), &[x, Type::I64]) => x == ty,
        (Alloca { element, count, .. }, []) => storable(element.lane()) && count > 0,
        (Load(_), [Ptr(_)]) => storable(ty),
        (Store(_), &[Ptr(space), x]) => storable(x) && space != Space::Constant,
        (MemCopy(..), &[Ptr(space), Ptr(_), Type::I64]) => space != Space::Constant,
        (Atomic(..), [Ptr(Space::Global | Space::Local | Space::Generic), ..]) => {
            args.get(1).unwrap_or(&ty).bits() >= 32 || ty == Type::Half
        }
        (Fence(..) | Barrier(..), []) => ty == Void,
        (Group(group, _), _) => {
            !matches!(group, self::Group::ShuffleUp | self::Group::ShuffleDown | self::Group::ReduceActive(..))
        }
        (Math(_) | BuiltIn(..) | Import(_) | Extract(_), _) => true,
        (Call(callee), _) => {
            let callee = &module[callee];
            let result =
                if callee.returns.len() > 1 { Type::Tuple } else { callee.returns.first().copied().unwrap_or(Void) };
            ty == result && callee.kernel.is_none() && callee.types(callee.params())[..] == *args
        }
        _ => false,
    };
    fits && is_legal(ty) && args.iter().all(|&arg| is_legal(arg))
}
