//! Removes `unreachable` and traps, which drivers mishandle: the work-item returns from the kernel instead.
//!
//! A function that can fail returns one more value, which tells its caller to do the same.
//!
//! ```text
//! f:  if bad { unreachable }      =>      f:  if bad { return 0, true }
//!     return x                                return x, false
//! k:  y = f()                             k:  y, failed = f()
//!                                             if failed { return }
//! ```

use crate::ir::*;
use crate::report::Report;

pub fn run(module: &mut Module, report: &mut Report) {
    let fails = |f: &Function| f.blocks.iter().any(|block| block.exit.kind == ExitKind::Fail);
    if !module.functions.iter().any(fails) {
        return;
    }
    let can_fail = module.reaches(fails);
    let returns: Vec<Vec<Type>> = module.functions.iter().map(|f| [&f.returns[..], &[Type::BOOL]].concat()).collect();
    for id in can_fail.iter() {
        let f = &mut module[id];
        let failure = f.add_block(&[]);
        f.replace_calls(|b, callee, args| {
            can_fail.contains(callee).then(|| {
                let mut results = b.call(callee, &returns[callee.index()], args);
                let (failed, next) = (results.pop().expect("the flag is last"), b.f.add_block(&[]));
                b.branch(failed, failure, next);
                b.enter(next);
                results
            })
        });
        f.sort_blocks();
        let is_kernel = f.kernel.is_some();
        for block in f.block_ids() {
            let failed = match f[block].exit.kind {
                ExitKind::Fail => true,
                ExitKind::Return => false,
                _ => continue,
            };
            report.changed("traps turned into returns", failed.into());
            if failed {
                f[block].exit.args = f.returns.clone().into_iter().map(|ty| f.constant(ty, 0)).collect();
            }
            let flag = (!is_kernel).then(|| f.constant(Type::BOOL, failed.into()));
            f[block].exit.args.extend(flag);
            f[block].exit.kind = ExitKind::Return;
        }
        f.returns.extend((!is_kernel).then_some(Type::BOOL));
    }
}
