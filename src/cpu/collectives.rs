//! Runs a collective at its station, as loops over the operands that the work-items have stored.

use super::ids;
use super::storage::{Place, Storage};
use crate::ir::*;
use crate::target::Target;
use crate::transform::arithmetic::{ballot_bit, combine};
use smallvec::smallvec;

/// The work-items that take part together: from `start` to before `end`.
#[derive(Clone, Copy)]
struct Members {
    start: Value,
    end: Value,
}

pub fn run(b: &mut Builder, collective: &Inst, result: Place, storage: &Storage, target: &Target) {
    let Op::Group(group, scope) = collective.op else { unreachable!("a barrier leaves nothing to do") };
    let size = if scope == Scope::Subgroup { ids::sub_group_size(b, target) } else { storage.items };
    let zero = b.constant(Type::I64, 0);
    b.for_range(zero, storage.items, size, |b, start| {
        let whole = b.add(start, size);
        let members = Members { start, end: b.minimum(whole, storage.items) };
        match group {
            Group::Shuffle | Group::ShuffleXor => shuffle(b, group, collective.ty, members, result, storage),
            _ => reduce(b, group, collective.ty, members, result, storage),
        }
    });
}

fn operand(b: &mut Builder, storage: &Storage, index: usize, ty: Type, item: Value) -> Value {
    let address = storage.operand(index, ty).of(b, item);
    b.restore(ty, address)
}

/// Runs `body` unless the work-item is gone, and else gives `state`.
fn if_present(
    b: &mut Builder,
    storage: &Storage,
    item: Value,
    state: &[Value],
    body: impl FnOnce(&mut Builder) -> Values,
) -> Values {
    let Some(absence) = storage.absence else { return body(b) };
    let flag = absence.is_gone.of(b, item);
    let is_gone = b.restore(Type::BOOL, flag);
    b.if_else(is_gone, |_| Values::from_slice(state), body)
}

fn shuffle(b: &mut Builder, group: Group, ty: Type, members: Members, result: Place, storage: &Storage) {
    let count = b.sub(members.end, members.start);
    b.for_range(members.start, members.end, 1, |b, item| {
        if_present(b, storage, item, &[], |b| {
            let (own, given) = (b.sub(item, members.start), operand(b, storage, 1, Type::I32, item));
            let given = b.unsigned(given, Type::I64);
            let wanted = if group == Group::ShuffleXor { b.xor(own, given) } else { given };
            // A lane that does not exist may give anything.
            let exists = b.cmp(Cmp::Ult, wanted, count);
            let lane = b.select(exists, wanted, own);
            let source = b.add(members.start, lane);
            let (value, address) = (operand(b, storage, 0, ty, source), result.of(b, item));
            b.save(address, value);
            Values::new()
        });
    });
}

fn reduce(b: &mut Builder, group: Group, ty: Type, members: Members, result: Place, storage: &Storage) {
    let scan = if let Group::Reduce(_, scan) = group { scan } else { Scan::Total };
    let first = [members.start, b.constant(ty, group.neutral(ty))];
    let total = b.do_while(&first, |b, state| {
        let (item, before) = (state[0], state[1]);
        let after = if_present(b, storage, item, &[before], |b| {
            let share = share(b, group, ty, storage, item, members);
            smallvec![match group {
                Group::Reduce(reduction, _) => combine(b, reduction, before, share),
                Group::All => b.and(before, share),
                _ => b.or(before, share),
            }]
        })[0];
        if scan != Scan::Total {
            let address = result.of(b, item);
            b.save(address, if scan == Scan::Inclusive { after } else { before });
        }
        let next = b.add(item, 1);
        (b.cmp(Cmp::Ult, next, members.end), smallvec![next, after])
    })[1];
    if scan == Scan::Total {
        b.for_range(members.start, members.end, 1, |b, item| {
            let address = result.of(b, item);
            b.save(address, total);
        });
    }
}

/// What one work-item adds to a reduction.
fn share(b: &mut Builder, group: Group, ty: Type, storage: &Storage, item: Value, members: Members) -> Value {
    let Group::Ballot(word) = group else { return operand(b, storage, 0, ty, item) };
    let (holds, lane) = (operand(b, storage, 0, Type::BOOL, item), b.sub(item, members.start));
    let lane = b.unsigned(lane, Type::I32);
    ballot_bit(b, word, holds, lane)
}
