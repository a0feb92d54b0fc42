//! Small functions for the unit tests.

use crate::ir::*;

pub fn block(number: usize) -> Block {
    Block::new(number)
}

pub fn blocks<const N: usize>(numbers: [usize; N]) -> Vec<Block> {
    numbers.map(block).into()
}

/// A function of empty blocks with these successors. Its parameters are a condition, on which all its branches
/// are, and a number.
pub fn shaped(successors: &[&[usize]]) -> Function {
    let mut f = Function::new("sample".into(), &[Type::BOOL, Type::I64], Vec::new());
    let condition = f.params()[0];
    for _ in 1..successors.len() {
        f.add_block(&[]);
    }
    for (from, targets) in successors.iter().enumerate() {
        let mut b = f.at(block(from));
        match **targets {
            [] => b.ret(&[]),
            [to] => b.jump(block(to), &[]),
            _ => b.branch(condition, block(targets[0]), block(targets[1])),
        }
    }
    f
}

pub fn local_id(b: &mut Builder) -> Value {
    b.built_in(BuiltIn::LocalInvocationId, 0)
}

/// Gives a block a parameter. `input` makes what each edge passes to it, from the edge's source and the parameter.
pub fn phi(f: &mut Function, to: usize, input: impl Fn(&mut Builder, Value) -> Value) -> Value {
    let param = f.add_param(block(to), Type::I64);
    for from in f.block_ids() {
        if let Some(position) = f[from].exit.edges.iter().position(|edge| edge.to == block(to)) {
            let arg = input(&mut f.at(from), param);
            f[from].exit.edges[position].args.push(arg);
        }
    }
    param
}

/// A parameter of block 1 that starts as `start` and becomes `next` of itself.
pub fn counter(f: &mut Function, start: u64, next: impl Fn(&mut Builder, Value) -> Value) -> Value {
    phi(f, 1, |b, own| if b.block == Function::ENTRY { b.constant(Type::I64, start) } else { next(b, own) })
}

pub fn set_condition(f: &mut Function, of: usize, condition: impl FnOnce(&mut Builder) -> Value) {
    f[block(of)].exit.args[0] = condition(&mut f.at(block(of)));
}
