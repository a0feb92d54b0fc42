//! Which values are live where, by walking back from each use to the definition (Brandner and others, "Computing
//! Liveness Sets for SSA-Form Programs", 2011). Only the values and blocks that a pass asks about are recorded.

use super::cfg::Cfg;
use crate::ir::*;

/// For each block that `is_asked`, the values that `matter` and that are needed after its start, in the order of
/// their numbers. Its own parameters count. `None` if the walks take more than `budget` steps.
pub fn live_at(
    cfg: &Cfg,
    is_asked: impl Fn(Block) -> bool,
    matters: impl Fn(Value) -> bool,
    mut budget: usize,
) -> Option<SecondaryMap<Block, Vec<Value>>> {
    let (f, mut uses) = (cfg.f, Vec::new());
    for &block in cfg.order() {
        let operands = f.operands(block);
        uses.extend(operands.filter(|&used| !f[used].op.is_constant() && matters(used)).map(|used| (used, block)));
    }
    uses.sort_unstable();
    let (mut live, mut visitor) =
        (SecondaryMap::<Block, Vec<Value>>::new(), SecondaryMap::<Block, Option<Value>>::new());
    for (value, used_in) in uses {
        let (home, mut work) = (cfg.home(value), vec![used_in]);
        while let Some(block) = work.pop() {
            if visitor[block].replace(value) == Some(value) {
                continue;
            }
            budget = budget.checked_sub(1)?;
            if is_asked(block) && (block != home || f[value].op == Op::Param) {
                live[block].push(value);
            }
            if block != home {
                work.extend(&cfg.predecessors[block]);
            }
        }
    }
    Some(live)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::samples::*;

    #[test]
    fn a_value_from_before_a_loop_lives_through_all_of_it() {
        let mut f = shaped(&[&[1], &[2, 3], &[1], &[]]);
        let id = local_id(&mut f.at(block(0)));
        let next = f.at(block(1)).add(id, 1);
        f.at(block(3)).add(next, 2);
        let cfg = Cfg::new(&f);
        let live = live_at(&cfg, |_| true, |value| f[value].ty == Type::I64, 100).expect("a small function");
        assert_eq!([0, 1, 2, 3].map(|it| live[block(it)].clone()), [vec![], vec![id], vec![id], vec![next]]);
        assert!(live_at(&cfg, |_| true, |_| true, 2).is_none());
    }
}
