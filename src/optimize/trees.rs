//! Gives the tree of a reduction a copy for the group size that its local array was made for. The driver unrolls that
//! copy and drops its bounds checks.
//!
//!     slots = local[256]                          if size == 256 { for half in (128, 64, ...) { barrier; A } }
//!     for half in (size / 2, ...) {       →       else { the loop as it was }
//!         barrier; A
//!     }

use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::analysis::range::stays_within_group;
use crate::ir::*;
use crate::transform::speculate::{Copies, follows_from_group_size, rebuild};

const GROUP_SIZE: Op = Op::BuiltIn(BuiltIn::WorkgroupSize, 0);
const LIKELY_SIZES: std::ops::RangeInclusive<u64> = 32..=1024;
const MAX_INSTRUCTIONS: usize = 200;

struct Plan {
    preheader: Block,
    body: Vec<Block>,
    /// The values from before the loop that follow from the size of the group.
    by_size: Vec<Value>,
}

/// The loops must be simple, and are again afterwards. Returns how many it copied.
pub fn run(module: &Module, f: &mut Function) -> usize {
    let Some(likely) = likely_size(module, f) else { return 0 };
    f.remove_trivial_params();
    let cfg = Cfg::new(f);
    let plans: Vec<Plan> = cfg.loops().all().filter_map(|id| plan(&cfg, id)).collect();
    let constant = f.constant(Type::I64, likely);
    let sizes: Copies = f.find(|op| op == GROUP_SIZE).map(|(size, _)| (size, constant)).collect();
    let mut copies = Vec::new();
    for plan in &plans {
        let (mut b, mut known) = (f.at(plan.preheader), sizes.clone());
        let size = b.op(GROUP_SIZE, Type::I64, &[]);
        let is_likely = b.cmp(Cmp::Eq, size, constant);
        let fixed: Copies = plan.by_size.iter().map(|&it| (it, rebuild(&mut b, it, &mut known, |_| false))).collect();
        let fix = |value: Value| fixed.get(&value).copied().unwrap_or(value);
        let copied = f.version_loop(plan.preheader, &plan.body, is_likely);
        f[plan.preheader].exit.edges[0].args.iter_mut().for_each(|arg| *arg = fix(*arg));
        plan.body.iter().for_each(|block| f.update_uses(copied.blocks[block], |_, value| fix(value)));
        copies.extend(copied.pairs());
    }
    if !plans.is_empty() {
        f.repair_ssa(&copies);
        f.simplify_loops();
    }
    plans.len()
}

/// The length of the first local array that is indexed. It is only a guess, which the kernel tests.
fn likely_size(module: &Module, f: &Function) -> Option<u64> {
    f.insts().filter(|(_, inst)| inst.op == Op::PtrAdd && inst.ty == Type::Ptr(Space::Local)).find_map(|(_, inst)| {
        let (Op::Global(array), offset) = (f[f.base(inst.args[0])].op, &f[inst.args[1]]) else { return None };
        let element = match (offset.op, offset.args.get(1).and_then(|&right| f.bits(right))?) {
            (Op::Mul, factor) => factor,
            (Op::Shl, count @ ..64) => 1 << count,
            _ => return None,
        };
        module[array].size.checked_div(element).filter(|length| LIKELY_SIZES.contains(length))
    })
}

fn plan(cfg: &Cfg, id: Loop) -> Option<Plan> {
    let (f, data) = (cfg.f, &cfg.loops()[id]);
    let (preheader, body) = (data.preheader.filter(|_| !data.has_children)?, cfg.body(id));
    let insts = || body.iter().flat_map(|&block| &f[block].insts);
    let is_tree = insts().count() <= MAX_INSTRUCTIONS
        && insts().any(|&value| matches!(f[value].op, Op::Barrier(..)))
        && (0..f[data.header].params.len()).any(|position| stays_within_group(cfg, id, position));
    let used = body.iter().flat_map(|&block| f.operands(block)).chain(f[preheader].exit.operands());
    let follows = |&it: &Value| !cfg.is_defined_in(id, it) && !f[it].op.is_constant() && follows_from_group_size(f, it);
    let by_size: Vec<Value> = used.filter(|_| is_tree).filter(follows).collect();
    (!by_size.is_empty()).then_some(Plan { preheader, body, by_size })
}
