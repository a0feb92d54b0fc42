//! What must hold between any two passes: edges fit their targets, and definitions dominate their uses.

use super::cfg::Cfg;
use crate::ir::*;

pub fn check(module: &Module) -> Result<(), String> {
    module.functions.iter().try_for_each(|f| function(f).map_err(|what| format!("in `{}`, {what}", f.name)))
}

pub fn function(f: &Function) -> Result<(), String> {
    let cfg = Cfg::new(f);
    let mut defined = walk::set_of(f.value_ids().filter(|&value| f[value].op.is_constant()));
    for &block in cfg.order() {
        let check = |defined: &EntitySet<Value>, used: Value| match defined.contains(used) {
            true if cfg.dominates(cfg.home(used), block) => Ok(()),
            _ => Err(format!("{:?} is used in {block:?}, where it is not defined", f[used].op)),
        };
        defined.extend(f[block].params.iter().copied());
        for &value in &f[block].insts {
            f[value].args.iter().try_for_each(|&arg| check(&defined, arg))?;
            defined.insert(value);
        }
        f[block].exit.operands().try_for_each(|operand| check(&defined, operand))?;
        if let Some(edge) = f[block].exit.edges.iter().find(|it| f.types(&it.args) != f.types(&f[it.to].params)) {
            return Err(format!("the edge from {block:?} does not fit the parameters of {:?}", edge.to));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::analysis::samples::*;

    #[test]
    fn a_use_after_a_join_needs_a_parameter() {
        let mut f = shaped(&[&[1, 2], &[2], &[]]);
        let id = local_id(&mut f.at(block(1)));
        f.at(block(2)).add(id, 1);
        assert!(super::function(&f).is_err());
        f.repair_ssa(&[]);
        assert_eq!((super::function(&f), f[block(2)].params.len()), (Ok(()), 1));
    }
}
