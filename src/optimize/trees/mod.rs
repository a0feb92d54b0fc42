//! Unrolls the tree of a reduction for the group size that its local array was made for, which the driver would not do.
//! Its bounds checks are then settled, and once only the first warp has work, the others stop meeting it.
//!
//!     slots = local[256]                  if size == 256 {
//!     for half in (size / 2, ..., 1) {        barrier; A(128); barrier; A(64); barrier; A(32)
//!         barrier                     →       if id < 32 { warp barrier; A(16); ...; warp barrier; A(1) }
//!         A(half)                         } else { the loop as it was }
//!     }

mod trial;
mod unroll;

use crate::analysis::cfg::Cfg;
use crate::analysis::loops::Loop;
use crate::analysis::range::stays_within_group;
use crate::ir::*;
use crate::report::Report;
use crate::target::WARP;
use crate::transform::speculate::{Copies, follows_from_group_size};
use trial::Trial;

const GROUP_SIZE: Op = Op::BuiltIn(BuiltIn::WorkgroupSize, 0);
const LIKELY_SIZES: std::ops::RangeInclusive<u64> = 32..=1024;
const MAX_INSTRUCTIONS: usize = 200;

struct Plan {
    preheader: Block,
    /// The header is first.
    body: Vec<Block>,
    latch: Block,
    /// The values from before the loop that follow from the size of the group.
    by_size: Vec<Value>,
    /// The rounds that the whole group meets for.
    together: Vec<Round>,
    /// The rounds after those, as the first warp runs them, and as the others do: they may still compute values.
    first_warp: Vec<Round>,
    other_warps: Vec<Round>,
}

/// The branches whose way is known, with that way.
type Round = Vec<(Block, usize)>;

/// The loops must be simple, and are again afterwards. Returns how many it unrolled.
pub fn run(module: &Module, f: &mut Function, report: &mut Report) -> usize {
    let Some(likely) = likely_size(module, f) else { return 0 };
    f.remove_trivial_params();
    // A kernel that requires sub-groups of another size is refused if it has their barriers.
    let mut required = module.functions.iter().filter_map(|f| f.kernel.as_ref()?.sub_group_size);
    let has_warps = required.all(|size| u64::from(size) == WARP);
    let cfg = Cfg::new(f);
    let plans: Vec<Plan> = cfg.loops().all().filter_map(|id| plan(&cfg, id, likely, has_warps)).collect();
    if !plans.is_empty() {
        let constant = f.constant(Type::I64, likely);
        let sizes: Copies = f.find(|op| op == GROUP_SIZE).map(|(size, _)| (size, constant)).collect();
        let copies: Vec<_> = plans.iter().flat_map(|plan| unroll::run(f, plan, likely, sizes.clone())).collect();
        f.repair_ssa(&copies);
        f.remove_trivial_params();
        f.number_values();
        f.simplify_loops();
    }
    report.changed("trees unrolled for their likely group size", plans.len());
    report.changed("trees finished by one warp", plans.iter().filter(|plan| !plan.first_warp.is_empty()).count());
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

fn plan(cfg: &Cfg, id: Loop, size: u64, has_warps: bool) -> Option<Plan> {
    let (f, data) = (cfg.f, &cfg.loops()[id]);
    let (preheader, body) = (data.preheader.filter(|_| !data.has_children)?, cfg.body(id));
    let insts = || body.iter().flat_map(|&block| &f[block].insts);
    if insts().count() > MAX_INSTRUCTIONS || !insts().any(|&value| matches!(f[value].op, Op::Barrier(..))) {
        return None;
    }
    let position = (0..f[data.header].params.len()).find(|&position| stays_within_group(cfg, id, position))?;
    let used = body.iter().flat_map(|&block| f.operands(block)).chain(f[preheader].exit.operands());
    let follows = |&it: &Value| !cfg.is_defined_in(id, it) && !f[it].op.is_constant() && follows_from_group_size(f, it);
    let by_size: Vec<Value> = used.filter(follows).collect();
    let trial = Trial { cfg, id, position, size };
    let widths = trial.widths().filter(|_| !by_size.is_empty())?;
    let apart = if has_warps && size > WARP { trial.rounds_of_one_warp(&widths) } else { 0 };
    let (early, late) = widths.split_at(widths.len() - apart);
    let [together, first_warp, other_warps] = [(early, 0..size), (late, 0..WARP), (late, WARP..size)]
        .map(|(widths, items)| widths.iter().map(|&width| trial.decided(width, items.clone())).collect());
    Some(Plan { preheader, body, latch: data.latches[0], by_size, together, first_warp, other_warps })
}
