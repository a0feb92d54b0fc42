//! Computes a value again somewhere else, for another iteration or another work-item.

use crate::ir::*;
use rustc_hash::FxHashMap;

const MAX_DEPTH: usize = 24;
const MAX_STEPS: usize = 256;

/// Its answer depends on who asks.
fn is_query(op: Op) -> bool {
    matches!(op, Op::BuiltIn(..))
}

/// Whether `value` comes from values that `is_given` by arithmetic that cannot fault.
pub fn follows_from(f: &Function, value: Value, is_given: impl Fn(Value) -> bool) -> bool {
    let mut work = vec![(value, 0)];
    for _ in 0..MAX_STEPS {
        let Some((value, depth)) = work.pop() else { return true };
        let Inst { op, ref args, .. } = f[value];
        if !(op.is_constant() || is_given(value)) {
            if !op.is_harmless() || is_query(op) || depth == MAX_DEPTH {
                return false;
            }
            work.extend(args.iter().map(|&arg| (arg, depth + 1)));
        }
    }
    false
}

/// The new values so far. It starts with what replaces the inputs.
pub type Copies = FxHashMap<Value, Value>;

/// Builds a value that [`follows_from`] the keys of `copies` and the values that `stays` accepts.
pub fn rebuild(b: &mut Builder, value: Value, copies: &mut Copies, stays: &impl Fn(Value) -> bool) -> Value {
    if let Some(&copy) = copies.get(&value) {
        return copy;
    }
    let Inst { op, ty, args, .. } = b.f[value].clone();
    if op.is_constant() || stays(value) {
        return value;
    }
    let args: Values = args.iter().map(|&arg| rebuild(b, arg, copies, stays)).collect();
    // Without its flags: they held where the original ran.
    let copy = b.op(op, ty, &args);
    copies.insert(value, copy);
    copy
}
