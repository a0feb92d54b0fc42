//! Decides whether one work-item can run a loop for the whole group.

use super::MAX_ITEMS;
use super::guard::Guard;
use crate::ir::cfg::Cfg;
use crate::ir::uniform::{Uniformity, differs};
use crate::ir::*;
use crate::optimize::expression::follows_from;
use crate::optimize::natural_loop::Loop;

/// Half of what the CPU drivers offer at least.
const LOCAL_MEMORY: u64 = 128 << 10;

pub struct Plan {
    pub uniformity: Uniformity,
    /// The one block that leaves the loop, and which of its edges stays.
    pub test: Block,
    pub staying: usize,
    pub barrier: Op,
    pub guard: Guard,
    /// Every read of a work-item's id along the first axis.
    pub ids: Vec<Value>,
    /// The values from before the loop that differ by work-item: those that follow from its id, and the others.
    pub recomputed: Vec<Value>,
    pub passed: Vec<Value>,
    /// The positions of the header's parameters that differ by work-item.
    pub carried: Vec<usize>,
}

fn is_id(op: Op) -> bool {
    matches!(op, Op::BuiltIn(BuiltIn::LocalInvocationId | BuiltIn::GlobalInvocationId, 0))
}

/// The other axes have one index, so the first work-item's answer is everyone's.
fn depends_on_item(module: &Module, inst: &Inst) -> bool {
    let is_other_axis = matches!(inst.op, Op::BuiltIn(BuiltIn::LocalInvocationId | BuiltIn::GlobalInvocationId, 1..));
    matches!(inst.op, Op::BuiltIn(..)) && !is_other_axis && differs(module, inst, || false)
}

/// The barrier to use, if those of the loop leave all its memory accesses between the same two.
fn single_phase(module: &Module, f: &Function, cfg: &Cfg, natural: &Loop) -> Option<Op> {
    let personal = module.reaches(|f| f.any(|inst| inst.op.is_collective() || depends_on_item(module, inst)));
    let (mut barriers, mut accessed, mut closed) = (Vec::new(), false, false);
    for &block in &natural.body {
        for inst in f[block].insts.iter().map(|&value| &f[value]) {
            match inst.op {
                Op::Barrier(Scope::Workgroup, ..) if natural.always_runs(cfg, block) => {
                    closed |= accessed;
                    barriers.push(inst.op);
                }
                Op::Call(callee) if personal[callee.index()] => return None,
                op if op.is_collective() || (depends_on_item(module, inst) && !is_id(op)) => return None,
                Op::Load(_) if f.reads_argument(inst) => {}
                op if !op.is_pure() && closed => return None,
                op => accessed |= !op.is_pure(),
            }
        }
    }
    (!barriers.is_empty()).then(|| Op::strongest_barrier(barriers))
}

impl Plan {
    pub fn new(module: &Module, f: &Function, cfg: &Cfg, natural: &Loop) -> Option<Self> {
        natural.insts(f).any(|value| f[value].op.is_collective()).then_some(())?;
        let [test] = natural.exits(f).collect::<Vec<_>>()[..] else { return None };
        let exit = Some(&f[test].exit).filter(|exit| exit.kind == ExitKind::Branch && !natural.has_inner_loop(f))?;
        let staying = usize::from(!natural.contains(exit.edges[0].to));
        let latch = &f[natural.latch];
        let goes_straight_back =
            exit.edges[staying].to == natural.latch && latch.insts.is_empty() && latch.params.is_empty();
        (test == natural.latch || (goes_straight_back && natural.always_runs(cfg, test))).then_some(())?;
        let barrier = single_phase(module, f, cfg, natural)?;
        let uniformity = module.uniformity(f, cfg, &cfg.post_dominators(|_, _| true));
        uniformity.leaves_together(f, test.index()).then_some(())?;

        let params = &f[natural.header].params;
        let carried: Vec<usize> = (0..params.len()).filter(|&index| uniformity.varies(params[index])).collect();
        let mut results: Vec<Value> = carried.iter().map(|&index| natural.next[index]).collect();
        results.sort_unstable();
        results.dedup();
        let is_own_result = |&value: &Value| natural.defines(value) && !params.contains(&value);
        (results.len() == carried.len() && results.iter().all(is_own_result)).then_some(())?;
        let (mut inputs, mut stays_inside) = (Vec::new(), true);
        for block in f.block_ids() {
            let mut uses: Vec<Value> = f[block].insts.iter().flat_map(|&value| f[value].args.iter().copied()).collect();
            uses.extend(f[block].exit.operands());
            if natural.contains(block) {
                inputs.extend(
                    uses.into_iter()
                        .filter(|&it| !natural.defines(it) && !f[it].op.is_constant() && uniformity.varies(it)),
                );
                uses = if block == test { exit.edges[1 - staying].args.to_vec() } else { Vec::new() };
            }
            stays_inside &= uses.iter().all(|value| !natural.defines(*value) || results.contains(value));
        }
        inputs.sort_unstable();
        inputs.dedup();
        let is_given = |value: Value| is_id(f[value].op) || !uniformity.varies(value);
        let (recomputed, passed): (Vec<Value>, Vec<Value>) =
            inputs.into_iter().partition(|&it| follows_from(f, it, is_given));
        let spilled: Vec<Type> = passed.iter().chain(&results).map(|&value| f[value].ty).collect();
        let in_use: u64 = module.globals.iter().filter(|it| it.space == Space::Local).map(|it| it.size).sum();
        let fits =
            spilled.is_empty() || in_use + MAX_ITEMS * spilled.iter().map(|ty| ty.size()).sum::<u64>() <= LOCAL_MEMORY;
        // A pointer could be to a work-item's private memory.
        (stays_inside && fits && !spilled.iter().any(|ty| ty.is_ptr())).then_some(())?;
        let ids: Vec<Value> = f.insts().filter(|(_, inst)| is_id(inst.op)).map(|(value, _)| value).collect();
        let guard = Guard::find(f, natural, &uniformity, &ids, &carried)?;
        Some(Self { uniformity, test, staying, barrier, guard, ids, recomputed, passed, carried })
    }
}
