//! Removes integers that are not 8, 16, 32 or 64 bits wide, and arithmetic on booleans.
//!
//! Such a value becomes one 32-bit limb or some 64-bit limbs, lowest first. The bits above its width are zero.
//!
//! ```text
//! z = add i7 x, y        =>      z = (add i32 x, y) & 127
//! z = add i128 x, y      =>      z0 = x0 + y0;  z1 = x1 + y1 + (z0 < x0)
//! ```

mod limbs;
mod long;

use super::helpers::Helpers;
use crate::ir::*;
use crate::report::Report;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

pub fn run(module: &mut Module, report: &mut Report) {
    let mut helpers = Helpers::new(module);
    let mut returns: Vec<Vec<Type>> = Vec::new();
    let mut index = 0;
    // A helper is written in wide integers, and has its turn later.
    while index < module.functions.len() {
        returns.extend(module.functions[returns.len()..].iter().map(|f| f.returns.clone()));
        let f = &mut module.functions[index];
        let mut pass = Splitter {
            helpers: &mut helpers,
            returns: &returns,
            parts: FxHashMap::default(),
            results: FxHashMap::default(),
        };
        report.changed("operations on odd widths or booleans", pass.function(f));
        helpers.flush(module);
        index += 1;
    }
}

/// The type and number of a value's limbs.
fn limb_shape(ty: Type) -> (Type, usize) {
    match ty.bits() {
        _ if !ty.is_int() || ty.is_native_int() => (ty, 1),
        ..=32 => (Type::I32, 1),
        bits => (Type::I64, bits.div_ceil(64) as usize),
    }
}

/// What stands for a type in signatures. Booleans can stay there.
fn legal_types(ty: Type) -> impl Iterator<Item = Type> {
    let (limb, count) = if ty.is_odd_int() { limb_shape(ty) } else { (ty, 1) };
    std::iter::repeat_n(limb, count)
}

fn is_illegal(f: &Function, inst: &Inst) -> bool {
    let has = |test: fn(Type) -> bool| test(inst.ty) || inst.args.iter().any(|&arg| test(f[arg].ty));
    let takes_booleans = match inst.op {
        Op::And | Op::Or | Op::Xor | Op::Select | Op::ICmp(Cmp::Eq | Cmp::Ne) | Op::FCmp(_) | Op::Call(_) => true,
        Op::Group(Group::All | Group::Any | Group::Ballot(_), _) => true,
        Op::ICmp(_) => f[inst.args[0]].ty != Type::BOOL,
        // The call may have been replaced.
        Op::Extract(_) => return true,
        _ => false,
    };
    inst.ty == Type::Tuple || has(Type::is_odd_int) || (!takes_booleans && has(|ty| ty == Type::BOOL))
}

struct Splitter<'a> {
    helpers: &'a mut Helpers,
    /// What each function returned before this pass.
    returns: &'a [Vec<Type>],
    parts: FxHashMap<Value, Values>,
    /// The parts of each result of a replaced call.
    results: FxHashMap<Value, Vec<Values>>,
}

impl Splitter<'_> {
    fn function(&mut self, f: &mut Function) -> usize {
        let has_odd = f.may_hold(|inst| inst.ty.is_odd_int());
        if has_odd {
            self.split_params(f);
        }
        f.returns = f.returns.iter().copied().flat_map(legal_types).collect();
        let count = f.rewrite(is_illegal, |b, value| self.instruction(b, value));
        for block in
            f.block_ids().filter(|&block| has_odd || f[block].exit.kind == ExitKind::Switch).collect::<Vec<_>>()
        {
            let mut exit = std::mem::take(&mut f[block].exit);
            let mut b = Builder { f, block, loc: exit.loc };
            exit.args = if exit.kind == ExitKind::Switch {
                self.switch(&mut b, &exit.args)
            } else {
                self.flatten(&mut b, &exit.args)
            };
            exit.edges.iter_mut().for_each(|edge| edge.args = self.flatten(&mut b, &edge.args));
            f[block].exit = exit;
        }
        count
    }

    fn split_params(&mut self, f: &mut Function) {
        let names = std::mem::take(&mut f.param_names);
        for (&param, name) in f.params().to_vec().iter().zip(names) {
            f.param_names.extend(legal_types(f[param].ty).map(|_| name.clone()).collect::<Vec<_>>());
        }
        for block in f.block_ids() {
            for param in std::mem::take(&mut f[block].params) {
                if f[param].ty.is_odd_int() {
                    let parts = legal_types(f[param].ty).map(|ty| f.add_param(block, ty)).collect();
                    self.parts.insert(param, parts);
                } else {
                    f[block].params.push(param);
                }
            }
        }
    }

    fn limbs(&mut self, b: &mut Builder, value: Value) -> Values {
        let ty = b.ty(value);
        match b.f[value].op {
            Op::WideConst => b.f[value].args.clone(),
            Op::Const(bits) => smallvec![b.constant(limb_shape(ty).0, bits)],
            _ if ty == Type::BOOL => smallvec![limbs::one_if(b, value, Type::I32)],
            _ if ty.is_odd_int() => self.parts[&value].clone(),
            _ => smallvec![value],
        }
    }

    fn flatten(&mut self, b: &mut Builder, values: &[Value]) -> Values {
        values
            .iter()
            .flat_map(|&value| if b.ty(value).is_odd_int() { self.limbs(b, value) } else { smallvec![value] })
            .collect()
    }

    fn switch(&mut self, b: &mut Builder, args: &[Value]) -> Values {
        let operands: Vec<Values> = args.iter().map(|&arg| self.limbs(b, arg)).collect();
        if operands[0].len() == 1 {
            return operands.into_iter().flatten().collect();
        }
        // Switch on the number of the case that matches.
        let mut numbers: Values = (0..args.len()).map(|number| b.constant(Type::I32, number as u64)).collect();
        for case in 1..args.len() {
            let matches = limbs::compare(b, Cmp::Eq, &operands[0], &operands[case]);
            numbers[0] = b.select(matches, numbers[case], numbers[0]);
        }
        numbers
    }

    fn instruction(&mut self, b: &mut Builder, value: Value) -> Rewrite {
        let Inst { op, ty, args, .. } = b.f[value].clone();
        let parts = match op {
            Op::Call(callee) => {
                let returns = &self.returns[callee.index()];
                if !returns.iter().chain(&b.f.types(&args)).any(|ty| ty.is_odd_int()) {
                    return Rewrite::Keep;
                }
                let args = self.flatten(b, &args);
                let mut results = call(b, callee, returns, &args);
                if results.len() != 1 {
                    self.results.insert(value, results);
                    return Rewrite::Remove;
                }
                results.remove(0)
            }
            Op::Extract(index) => match self.results.get(&args[0]) {
                Some(results) => results[index as usize].clone(),
                None => return Rewrite::Keep,
            },
            Op::Select => {
                let (then, otherwise) = (self.limbs(b, args[1]), self.limbs(b, args[2]));
                limbs::select(b, args[0], &then, &otherwise)
            }
            Op::ZExt | Op::SExt if b.ty(args[0]) == Type::BOOL && ty.is_native_int() => {
                let set = b.constant(ty, if op == Op::SExt { u64::MAX } else { 1 });
                smallvec![b.select(args[0], set, 0)]
            }
            _ => {
                let operands: Vec<Values> = args.iter().map(|&arg| self.limbs(b, arg)).collect();
                self.compute(b, op, ty, b.ty(args[0]), &operands)
            }
        };
        match ty {
            Type::BOOL if b.ty(parts[0]) != Type::BOOL => b.cmp(Cmp::Ne, parts[0], 0).into(),
            _ if ty.is_odd_int() => {
                self.parts.insert(value, parts);
                Rewrite::Remove
            }
            _ => parts[0].into(),
        }
    }

    /// The limbs of an operation from type `from` to type `ty`.
    fn compute(&mut self, b: &mut Builder, op: Op, ty: Type, from: Type, operands: &[Values]) -> Values {
        let signed = matches!(op, Op::SDiv | Op::SRem | Op::AShr | Op::SExt | Op::SIntToFloat)
            || matches!(op, Op::ICmp(cmp) if cmp.is_signed());
        // With the sign in the spare bits, an operation on whole limbs gives the right low bits.
        let extended =
            |b: &mut Builder, limbs: &Values| if signed { limbs::sign_extend(b, limbs, from) } else { limbs.clone() };
        let x = extended(b, &operands[0]);
        let y = match operands.get(1) {
            Some(other) if op == Op::AShr => other.clone(),
            Some(other) => extended(b, other),
            None => Values::new(),
        };
        let (limb, count) = limb_shape(ty);
        let result = match op {
            Op::And | Op::Or | Op::Xor => return x.iter().zip(y).map(|(&x, y)| b.binary(op, x, y)).collect(),
            Op::ICmp(cmp) => return smallvec![limbs::compare(b, cmp, &x, &y)],
            Op::Trunc | Op::ZExt | Op::SExt => {
                let mut resized: Values = x.iter().take(count).map(|&part| b.resize(part, limb, signed)).collect();
                if resized.len() < count {
                    let fill = limbs::fill(b, &resized, signed);
                    resized.resize(count, fill);
                }
                if op == Op::ZExt {
                    return resized;
                }
                resized
            }
            _ if x.len() == 1 && count == 1 => smallvec![b.op(op, limb, &[&x[..], &y[..]].concat())],
            Op::Add | Op::Sub => limbs::add_or_subtract(b, op, &x, &y),
            _ => long::compute(b, self.helpers, op, ty, &x, &y),
        };
        if ty.is_int() { limbs::truncate(b, result, ty) } else { result }
    }
}

/// Calls a function that returned `returns` before this pass, and gives the parts of each result.
fn call(b: &mut Builder, callee: FunctionId, returns: &[Type], args: &[Value]) -> Vec<Values> {
    let types: Vec<Type> = returns.iter().copied().flat_map(legal_types).collect();
    let mut parts = b.call(callee, &types, args).into_iter();
    returns.iter().map(|&ty| parts.by_ref().take(legal_types(ty).count()).collect()).collect()
}
