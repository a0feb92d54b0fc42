//! Removes PoCL's chance to miscompile a branch that decides about a barrier, or a load before one.
//!
//! PoCL has two ways to turn a kernel into loops over its work-items. The usual one copies the code after a
//! merge once for each edge, and sends every work-item the way of the first: it is only right for plain shapes.
//! It also repeats a load after a barrier, where it should have kept the value.
//! The other is right for all, a little slower, and chosen when a loop with a barrier has two exits. So a kernel
//! that would go wrong starts with such a loop, which it leaves at once.

use crate::analysis::cfg::Cfg;
use crate::analysis::control::Control;
use crate::analysis::loops::Loop;
use crate::ir::*;
use crate::report::Report;
use crate::transform::speculate::follows_from_group_size;

/// The analysis can take quadratic time, and the general way is always right.
const MAX_BLOCKS: usize = 2000;

pub fn run(module: &mut Module, report: &mut Report) {
    if !module.functions.iter().any(|f| f.has(Op::is_collective)) {
        return;
    }
    let has_barrier = module.reaches(|f| f.has(Op::is_collective));
    let is_barrier = |op: Op| op.is_collective() || matches!(op, Op::Call(callee) if has_barrier.contains(callee));
    let is_intricate = module.reaches(|f| {
        let waits = walk::set_of(f.block_ids().filter(|&block| f[block].insts.iter().any(|&it| is_barrier(f[it].op))));
        if waits.is_empty() || f.blocks.len() > MAX_BLOCKS {
            return !waits.is_empty();
        }
        let shapes = Shapes { cfg: Cfg::new(f), waits };
        keeps_load(module, f, &shapes, is_barrier) || !is_plain(f, &shapes)
    });
    for id in module.kernels().filter(|&id| is_intricate.contains(id)).collect::<Vec<_>>() {
        add_loop_with_two_exits(&mut module[id]);
        report.changed("kernels marked for PoCL's general barrier handling", 1);
    }
}

/// Whether a value that follows from shared memory, and from no loop without a barrier, is used after a later barrier.
fn keeps_load(module: &Module, f: &Function, shapes: &Shapes, is_barrier: impl Fn(Op) -> bool) -> bool {
    // For each value: in which stretch between barriers it was read, and whether it depends on a loop.
    let (mut read_in, mut from_loop) = (vec![None; f.values.len()], vec![false; f.values.len()]);
    let (cfg, loops) = (&shapes.cfg, shapes.cfg.loops());
    let repeats = walk::set_of(shapes.waits.iter().flat_map(|block| loops.around(block)).map(|id| loops[id].header));
    let (mut ends, mut stretches) = (SecondaryMap::<Block, Option<u32>>::new(), 0..);
    for &index in cfg.order() {
        let (block, is_header) = (&f[index], loops.headed_by(index).is_some());
        let mut before = cfg.predecessors[index].iter().filter_map(|&from| ends[from]);
        let inherited = before.next().filter(|&first| before.all(|other| other == first));
        let mut stretch = inherited.filter(|_| !repeats.contains(index)).or_else(|| stretches.next());
        for param in block.params.iter().filter(|_| is_header) {
            (read_in[param.index()], from_loop[param.index()]) = (None, !repeats.contains(index));
        }
        for &value in &block.insts {
            let Inst { op, flags, ref args, .. } = f[value];
            if is_barrier(op) {
                stretch = stretches.next();
            }
            if args.iter().any(|arg| read_in[arg.index()].is_some_and(|it| Some(it) != stretch)) {
                return true;
            }
            let reads = match op {
                Op::Load(_) => {
                    !matches!(f[args[0]].ty, Type::Ptr(Space::Private | Space::Constant))
                        && !flags.contains(Flags::VOLATILE)
                }
                Op::Call(callee) => !module[callee].is_helper,
                _ => false,
            };
            from_loop[value.index()] = args.iter().any(|arg| from_loop[arg.index()]);
            let follows = reads || args.iter().any(|arg| read_in[arg.index()].is_some());
            read_in[value.index()] = stretch.filter(|_| follows && !from_loop[value.index()]);
        }
        if block.exit.operands().any(|it| read_in[it.index()].is_some_and(|it| Some(it) != stretch)) {
            return true;
        }
        // The driver may turn a phi into a select.
        for edge in &block.exit.edges {
            for (arg, param) in edge.args.iter().zip(&f[edge.to].params) {
                read_in[param.index()] = read_in[param.index()].or(read_in[arg.index()]);
            }
        }
        ends[index] = stretch;
    }
    false
}

/// Whether every branch that decides about a barrier is of a kind that OpenCL C kernels commonly have.
fn is_plain(f: &Function, shapes: &Shapes) -> bool {
    let deciders = Control::of_all_edges(&shapes.cfg).all_deciders(shapes.waits.iter());
    // PoCL compiles a kernel for one group size, and such a branch is gone by then.
    let is_open = |&block: &Block| f[block].exit.args.first().is_none_or(|&it| !follows_from_group_size(f, it));
    let mut branches: Vec<Block> = deciders.iter().filter(is_open).collect();
    let exits: Vec<(Loop, Block)> = branches.iter().filter_map(|&block| shapes.loop_exit(block)).collect();
    let is_only_exit =
        |block| shapes.loop_exit(block).is_some_and(|it| exits.iter().filter(|other| other.0 == it.0).count() == 1);
    branches.retain(|&block| !is_only_exit(block) && !exits.iter().any(|&exit| shapes.skips_loop(block, exit)));
    match branches[..] {
        [] => true,
        [only] => shapes.is_lone_return(only),
        _ => false,
    }
}

struct Shapes<'f> {
    cfg: Cfg<'f>,
    /// The blocks that have a barrier.
    waits: EntitySet<Block>,
}

impl Shapes<'_> {
    /// The first block from `block` on that branches, returns, waits, or is entered from elsewhere too.
    fn landing(&self, mut block: Block) -> Block {
        while let (&[next], [_], false) =
            (&self.cfg.successors[block][..], &self.cfg.predecessors[block][..], self.waits.contains(block))
        {
            block = next;
        }
        block
    }

    /// The loop that a two-way branch leaves, and where it lands.
    fn loop_exit(&self, block: Block) -> Option<(Loop, Block)> {
        let id = self.cfg.loops().innermost(block).filter(|_| self.cfg.successors[block].len() == 2)?;
        let outside = self.cfg.f.successors(block).find(|&to| !self.cfg.loops().contains(id, to))?;
        self.cfg.always_runs(id, block).then(|| (id, self.landing(outside)))
    }

    /// Whether a branch either enters a loop or goes where its exit goes.
    fn skips_loop(&self, block: Block, (id, after): (Loop, Block)) -> bool {
        let landings: Vec<Block> = self.cfg.f.successors(block).map(|to| self.landing(to)).collect();
        let header = self.cfg.loops()[id].header;
        landings == [header, after] || landings == [after, header]
    }

    /// Whether a branch is an early return, in a kernel that does not branch after its last barrier either.
    fn is_lone_return(&self, block: Block) -> bool {
        let (f, ahead) = (self.cfg.f, self.cfg.before(self.waits.iter()));
        let is_last = |it: Block| f.successors(it).all(|to| !ahead.contains(to));
        let returns = f.successors(block).filter(|&to| !ahead.contains(to)).count();
        self.cfg.loops().innermost(block).is_none()
            && (self.cfg.successors[block].len(), returns) == (2, 1)
            && f.block_ids().all(|it| !is_last(it) || self.cfg.successors[it].len() < 2)
    }
}

fn add_loop_with_two_exits(f: &mut Function) {
    let body = f.split_block(Function::ENTRY, 0);
    let (first, second) = (f.add_block(&[Type::I64]), f.add_block(&[]));
    let mut b = f.at(Function::ENTRY);
    let zero = b.constant(Type::I64, 0);
    b.jump(first, &[zero]);
    let count = b.enter(first)[0];
    let next = b.add(count, 1);
    // There is at least one group along each axis, which the driver's optimizer does not know.
    for (axis, stay) in [(0, second.into()), (1, Edge::new(first, &[next]))] {
        b.op(Op::LOCAL_BARRIER, Type::Void, &[]);
        let groups = b.op(Op::BuiltIn(BuiltIn::NumWorkgroups, axis), Type::I64, &[]);
        let leaves = b.cmp(Cmp::Ult, count, groups);
        b.branch(leaves, body, stay);
        b.enter(second);
    }
}
