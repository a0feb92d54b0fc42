//! A way through a kernel that no work-item takes, and that changes how PoCL compiles the rest. A driver that
//! counts groups in 32 bits, as those for GPUs do, folds it away.
//!
//! ```text
//! A                               if groups < 0 { goto detour }
//! loop { B; barrier }      =>     A
//!                                 loop { B; barrier; if groups & count++ < 0 { goto detour } }
//!                                 return
//!                         detour: touch each private array
//!                                 loop { touch each again; barrier; if .. { return }; barrier; if .. { return } }
//! ```
//!
//! | part | what PoCL then does |
//! |---|---|
//! | a loop with barriers and two exits | takes its general way, in which each work-item runs on to its next barrier |
//! | an array named on both sides of a barrier | gives each work-item its own. It does not follow a saved pointer |
//! | a volatile store | does not vectorize across work-items, which share the arrays of callees |
//! | a second exit from each loop | adds no barrier before a lone exit, which its optimizer may let some pass by |

use super::{private_arrays, varying_zero};
use crate::analysis::cfg::Cfg;
use crate::analysis::loops::LoopData;
use crate::ir::*;

pub fn add(f: &mut Function) {
    let variables = private_arrays::in_memory(f);
    let (_, detour) = open(f);
    f.at(detour).ret(&[]);

    f.simplify_loops();
    let detour = f[Function::ENTRY].exit.edges[0].to;
    for data in loops_with_barriers(f) {
        add_exit(f, &data, detour);
    }
    fill(&mut f.at(detour), variables);
    f.hoist_allocas();
}

/// Returns the kernel's body, and an empty block that no work-item enters.
pub fn open(f: &mut Function) -> (Block, Block) {
    let (body, detour) = (f.split_block(Function::ENTRY, 0), f.add_block(&[]));
    let mut b = f.at(Function::ENTRY);
    let groups = b.built_in(BuiltIn::NumWorkgroups, 0);
    let never = b.is_negative(groups);
    b.branch(never, detour, body);
    (body, detour)
}

pub fn touch(b: &mut Builder, pointer: Value) {
    let byte = b.constant(Type::I8, 0);
    b.store(pointer, byte, Align::of(Type::I8), Flags::VOLATILE);
}

fn loops_with_barriers(f: &Function) -> Vec<LoopData> {
    let cfg = Cfg::new(f);
    let waits = f.find(Op::is_collective).map(|(value, _)| cfg.home(value));
    cfg.loops().around_all(waits).iter().map(|id| cfg.loops()[id].clone()).collect()
}

/// The test has a count in it, since one that does not change could be moved out of the loop.
fn add_exit(f: &mut Function, data: &LoopData, to: Block) {
    let (entry, latch) = (data.preheader.expect("a simple loop"), f.gather(&data.latches, data.header));
    let count = f.add_param(data.header, Type::I64);
    let [start, groups] = [1, 2].map(|axis| f.at(entry).built_in(BuiltIn::NumWorkgroups, axis));
    f[entry].exit.edges[0].args.push(start);
    let mut again = f[latch].exit.edges.remove(0);
    let mut b = f.at(latch);
    let (next, both) = (b.add(count, 1), b.and(count, groups));
    let never = b.is_negative(both);
    again.args.push(next);
    b.branch(never, to, again);
}

fn fill(b: &mut Builder, mut variables: Vec<Value>) {
    if variables.is_empty() {
        variables.push(b.alloca(Type::I8, 1, Align::of(Type::I8)));
    }
    // With an unknown index, the variable stays in one piece and counts as differing between work-items.
    let index = varying_zero(b);
    for &variable in &variables {
        let element = b.offset(variable, index);
        touch(b, element);
    }
    let (first, second, end) = (b.f.add_block(&[Type::I64]), b.f.add_block(&[]), b.f.add_block(&[]));
    let zero = b.constant(Type::I64, 0);
    b.jump(first, &[zero]);
    let count = b.enter(first)[0];
    let next = b.add(count, 1);
    variables.into_iter().for_each(|variable| touch(b, variable));
    for (axis, stay) in [(1, second.into()), (2, Edge::new(first, &[next]))] {
        b.op(Op::LOCAL_BARRIER, Type::Void, &[]);
        let groups = b.built_in(BuiltIn::NumWorkgroups, axis);
        let leaves = b.cmp(Cmp::Ult, count, groups);
        b.branch(leaves, end, stay);
        b.enter(second);
    }
    b.f.at(end).ret(&[]);
}
