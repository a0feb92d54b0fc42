//! Value numbering over the dominator tree (Briggs, Cooper and Simpson, 1997): what was computed before is not
//! computed again, and a condition that led to a block is a constant there.

use crate::analysis::affine::Test;
use crate::analysis::cfg::Cfg;
use crate::analysis::dominators::Dominators;
use crate::analysis::memory::reads_argument;
use crate::ir::*;
use rustc_hash::FxHashMap;

struct Known {
    dominators: Dominators,
    /// The walk is in preorder, so an entry that does not dominate one block dominates no later one.
    computed: FxHashMap<(Op, Type, Values), (Block, Value)>,
    decided: FxHashMap<Value, (Block, bool)>,
    /// The constants that values were found to equal.
    pinned: FxHashMap<Value, (Block, u64)>,
    inputs: ParamInputs,
}

/// How far a branch's condition is taken apart, and how many constants a parameter may choose from.
const MAX_DEPTH: usize = 4;
const MAX_INPUTS: usize = 8;

impl Function {
    /// Returns how many branches it decided.
    pub fn number_values(&mut self) -> usize {
        let Cfg { dominators, predecessors, .. } = Cfg::new(self);
        let mut order = dominators.order.clone();
        order.sort_unstable_by_key(|&block| dominators.preorder(block));
        let (computed, decided, pinned) = Default::default();
        let (mut known, mut count) = (Known { dominators, computed, decided, pinned, inputs: self.param_inputs() }, 0);
        for block in order {
            if let [from] = predecessors[block][..]
                && self[from].exit.kind == ExitKind::Branch
            {
                for test in Test::for_edge(self, from, usize::from(self[from].exit.edges[0].to != block)) {
                    if known.truth(test.condition, block).is_none() {
                        known.decided.insert(test.condition, (block, test.holds));
                    }
                    if let Some((Cmp::Eq, left, right)) = test.comparison(self) {
                        known.pinned.extend(self.bits(right).map(|bits| (left, (block, bits))));
                    }
                }
            }
            let mut b = self.at(block);
            for value in std::mem::take(&mut b.f[block].insts) {
                match known.equal(&mut b, value) {
                    Some(equal) => b.f.replace(value, equal),
                    None => b.place(value),
                }
            }
            if let Some(&condition) = self[block].exit.args.first() {
                let now = match known.evaluate(self, condition, block, MAX_DEPTH) {
                    Some(bits) if self[condition].ty == Type::BOOL => self.constant(Type::BOOL, bits),
                    _ => self.resolve(condition),
                };
                count += usize::from(self[block].exit.kind == ExitKind::Branch && self.bits(now).is_some());
                self[block].exit.args[0] = now;
            }
        }
        self.apply_replacements();
        self.sort_blocks();
        count
    }
}

impl Known {
    fn truth(&self, condition: Value, block: Block) -> Option<bool> {
        self.decided.get(&condition).filter(|it| self.dominators.dominates(it.0, block)).map(|it| it.1)
    }

    /// What the branches that lead to `block` tell about a value that may have been computed before them.
    fn evaluate(&self, f: &Function, value: Value, block: Block, depth: usize) -> Option<u64> {
        let value = f.resolve(value);
        let pinned = self.pinned.get(&value).filter(|it| self.dominators.dominates(it.0, block)).map(|it| it.1);
        if let Some(bits) = f.bits(value).or(pinned).or(self.truth(value, block).map(u64::from)) {
            return Some(bits);
        }
        let (Inst { op, ty, args, .. }, depth) = (&f[value], depth.checked_sub(1)?);
        let arg = |index: usize| self.evaluate(f, args[index], block, depth);
        match (*op, *ty) {
            (Op::ICmp(_), _) if f[args[0]].ty.is_native_int() => evaluate(*op, f[args[0]].ty, arg(0)?, arg(1)?),
            (Op::Xor, Type::BOOL) => Some(arg(0)? ^ arg(1)?),
            (Op::And | Op::Or, Type::BOOL) => {
                let (decisive, both) = (Some(u64::from(*op == Op::Or)), [arg(0), arg(1)]);
                if both.contains(&decisive) { decisive } else { both[0].and(both[1]) }
            }
            (Op::Select, Type::BOOL) => match arg(0) {
                Some(condition) => arg(2 - condition as usize),
                None => arg(1).filter(|&then| arg(2) == Some(then)),
            },
            _ => None,
        }
    }

    /// The result of an operation on a constant and a parameter, if it is the same for each constant that the
    /// parameter gets. Julia tests the tag of a union so.
    fn for_all_inputs(&self, f: &Function, op: Op, args: &[Value]) -> Option<u64> {
        let &[param, constant] = args else { return None };
        let (ty, right) = (Some(f[param].ty).filter(|ty| ty.is_native_int())?, f.bits(constant)?);
        let inputs = || self.inputs.of(param);
        (f[param].op == Op::Param && inputs().nth(MAX_INPUTS).is_none()).then_some(())?;
        let mut results = inputs().map(|input| evaluate(op, ty, f.bits(f.resolve(input))?, right));
        results.next()?.filter(|&first| results.all(|it| it == Some(first)))
    }

    fn current(&self, b: &mut Builder, value: Value) -> Value {
        let value = b.f.resolve(value);
        if b.ty(value) == Type::BOOL { self.truth(value, b.block).map_or(value, |it| b.bool(it)) } else { value }
    }

    /// An earlier value that equals the instruction.
    fn equal(&mut self, b: &mut Builder, value: Value) -> Option<Value> {
        for index in 0..b.f[value].args.len() {
            b.f[value].args[index] = self.current(b, b.f[value].args[index]);
        }
        let Inst { op, ty, flags, args, .. } = b.f[value].clone();
        // Permissions to round otherwise may change a result, so such instructions are not merged.
        if !(op.is_pure() || reads_argument(b.f, &b.f[value])) || flags.intersects(Flags::FAST) {
            return None;
        }
        if let Some(simpler) = b.fold(op, ty, &args) {
            return Some(simpler);
        }
        if let Some(bits) = self.for_all_inputs(b.f, op, &args) {
            return Some(b.constant(ty, bits));
        }
        let entry = self.computed.entry((op, ty, args)).or_insert((b.block, value));
        if entry.1 == value || !self.dominators.dominates(entry.0, b.block) {
            *entry = (b.block, value);
            return None;
        }
        b.f[entry.1].flags &= flags;
        Some(entry.1)
    }
}
