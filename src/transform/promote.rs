//! Turns private variables into SSA values, so that an analysis can see through them.

use super::ssa::Joins;
use crate::analysis::cfg::Cfg;
use crate::analysis::memory::{Memory, Uses};
use crate::ir::*;
use std::collections::{BTreeMap, BTreeSet};

/// A scalar at a fixed place in a variable: the variable and the offset.
type Slot = (Value, u64);

/// Julia copies an argument to a variable, and sometimes that one to another.
const MAX_COPIES_IN_A_ROW: usize = 3;
const MAX_SLOTS_OF_A_COPY: usize = 64;

impl Function {
    /// Promotes each variable that is only loaded, stored and copied to, at fixed offsets that do not overlap,
    /// and removes those that are never read.
    pub fn promote_variables(&mut self) {
        if !self.has(|op| matches!(op, Op::Alloca { .. })) {
            return;
        }
        self.load_from_unions();
        for _ in 0..MAX_COPIES_IN_A_ROW {
            if self.split_copies() == 0 {
                break;
            }
        }
        self.remove_unread_stores();
        self.unify_slot_types();
        self.load_as_stored();
        let slots = promotable_slots(self);
        if !slots.is_empty() {
            let joins = Joins::new(Cfg::new(self));
            let mut gone = EntitySet::new();
            for accesses in slots.values().take_while(|_| !joins.is_spent()) {
                self.forward_stores(&joins, accesses);
                gone.extend(accesses.iter().map(|access| access.1));
            }
            self.retain_insts(|value| !gone.contains(value));
            self.apply_replacements();
            self.remove_trivial_params();
        }
        self.remove_dead_code();
    }

    /// Julia loads a union's bits from "null or this variable". It cannot be null then.
    fn load_from_unions(&mut self) {
        let variable = |load: &Inst| {
            let Inst { op: Op::Select, args, .. } = &self[load.args[0]] else { return None };
            matches!((self[args[1]].op, self[args[2]].op), (Op::Const(0), Op::Alloca { .. })).then_some(args[2])
        };
        let loads = self.find(|op| matches!(op, Op::Load(_)));
        let loads: Vec<(Value, Value)> = loads.filter_map(|(load, inst)| Some((load, variable(inst)?))).collect();
        for &(load, variable) in &loads {
            self[load].args[0] = variable;
        }
        if !loads.is_empty() {
            self.remove_dead_code();
        }
    }

    /// Replaces a copy to a variable that is only loaded from by copies of the scalars that are loaded.
    fn split_copies(&mut self) -> usize {
        if !self.has(|op| matches!(op, Op::MemCopy(..))) {
            return 0;
        }
        let memory = Memory::new(self);
        let simple = Uses::LOADED | Uses::STORED | Uses::COPIED_TO;
        let is_simple = |pointer: Value| memory.variable(pointer).is_some() && simple.contains(memory.uses(pointer));
        let mut loaded = BTreeMap::<Slot, Vec<Type>>::new();
        for (_, load) in self.find(|op| matches!(op, Op::Load(_))).filter(|(_, load)| is_simple(load.args[0])) {
            let types = loaded.entry(self.base_and_offset(load.args[0])).or_default();
            types.extend(Some(load.ty).filter(|ty| !types.contains(ty)));
        }
        let mut parts = BTreeMap::new();
        for (copy, inst) in self.find(|op| matches!(op, Op::MemCopy(..))).filter(|(_, it)| is_simple(it.args[0])) {
            let (Op::MemCopy(to, from), Some(length)) = (inst.op, self.bits(inst.args[2])) else { continue };
            let (variable, start) = self.base_and_offset(inst.args[0]);
            let near = loaded.range((variable, start.saturating_sub(7))..(variable, start.saturating_add(length)));
            let slots = near.flat_map(|(slot, types)| types.iter().map(|&ty| (slot.1, ty)));
            let slots: Vec<(u64, Type)> =
                slots.filter(|(offset, ty)| offset + ty.size() > start).take(MAX_SLOTS_OF_A_COPY + 1).collect();
            let fits = |&(offset, ty): &(u64, Type)| {
                let is_inside = offset >= start && offset - start + ty.size() <= length;
                is_inside && to.min(from).at(offset - start) >= Align::of(ty)
            };
            if slots.len() <= MAX_SLOTS_OF_A_COPY && slots.iter().all(fits) && !inst.flags.contains(Flags::VOLATILE) {
                parts.insert(copy, slots.into_iter().map(|(offset, ty)| (offset - start, ty)).collect::<Vec<_>>());
            }
        }
        self.rewrite(
            |_, inst| matches!(inst.op, Op::MemCopy(..)),
            |b, copy| {
                let Some(parts) = parts.get(&copy) else { return Rewrite::Keep };
                for &(offset, ty) in parts {
                    let [to, from] = [0, 1].map(|index| b.offset(b.f[copy].args[index], offset));
                    let value = b.load(ty, from, Align::of(ty), Flags::NONE);
                    b.store(to, value, Align::of(ty), Flags::NONE);
                }
                Rewrite::Remove
            },
        )
    }

    /// Replaces a load of part of a stored number, or of its bits as another type, by a load of that number.
    fn load_as_stored(&mut self) {
        let memory = Memory::new(self);
        let is_simple = |inst: &Inst| is_promotable(&memory, inst.args[0]);
        let stores = self.find(|op| matches!(op, Op::Store(_))).filter(|(_, store)| is_simple(store));
        let stored: BTreeMap<Slot, Type> =
            stores.map(|(_, store)| (self.base_and_offset(store.args[0]), self[store.args[1]].ty)).collect();
        let is_number = |ty: Type| ty.is_native_int() || ty.is_float();
        let mut wholes = BTreeMap::new();
        for (load, inst) in self.find(|op| matches!(op, Op::Load(_))).filter(|(_, load)| is_simple(load)) {
            let (variable, offset) = self.base_and_offset(inst.args[0]);
            if let Some((&(_, start), &ty)) = stored.range((variable, 0)..=(variable, offset)).next_back()
                && (offset - start).saturating_add(inst.ty.size()) <= ty.size()
                && ty != inst.ty
                && is_number(ty)
                && is_number(inst.ty)
            {
                wholes.insert(load, (variable, start, ty, offset - start));
            }
        }
        self.rewrite(
            |_, inst| !wholes.is_empty() && matches!(inst.op, Op::Load(_)),
            |b, load| {
                let Some(&(variable, start, ty, skipped)) = wholes.get(&load) else { return Rewrite::Keep };
                let Op::Alloca { align, .. } = b.f[variable].op else { return Rewrite::Keep };
                let (address, wanted) = (b.offset(variable, start), b.ty(load));
                let whole = b.load(ty, address, align.at(start).min(Align::of(ty)), Flags::NONE);
                let bits = b.bits_of(whole);
                let shifted = b.lshr(bits, 8 * skipped);
                let part = b.unsigned(shifted, wanted.as_int());
                b.reinterpret(part, wanted).into()
            },
        );
    }

    fn remove_unread_stores(&mut self) {
        let memory = Memory::new(self);
        let writes = Uses::STORED | Uses::STORED_BY_INDEX | Uses::COPIED_TO;
        let is_unread = |pointer: Value| memory.variable(pointer).is_some() && writes.contains(memory.uses(pointer));
        let stores = self.find(|op| matches!(op, Op::Store(_) | Op::MemCopy(..)));
        let unread = walk::set_of(stores.filter(|(_, inst)| is_unread(inst.args[0])).map(|(store, _)| store));
        self.retain_insts(|value| !unread.contains(value));
    }

    /// Julia keeps the members of a union in one slot, which it stores as an integer and loads as a float.
    fn unify_slot_types(&mut self) {
        let slot = |f: &Self, access: &Inst| {
            Some(f.base_and_offset(access.args[0])).filter(|slot| matches!(f[slot.0].op, Op::Alloca { .. }))
        };
        let is_access = |op: Op| matches!(op, Op::Load(_) | Op::Store(_));
        let as_integers: BTreeSet<(Slot, u32)> = self
            .find(is_access)
            .filter(|(_, access)| accessed_type(self, access).is_int())
            .filter_map(|(_, access)| Some((slot(self, access)?, accessed_type(self, access).bits())))
            .collect();
        let differs = |f: &Self, access: &Inst| {
            let ty = accessed_type(f, access);
            ty.is_float() && slot(f, access).is_some_and(|slot| as_integers.contains(&(slot, ty.bits())))
        };
        self.rewrite(
            |f, inst| is_access(inst.op) && differs(f, inst),
            |b, access| {
                let Inst { op, ty, flags, args, .. } = b.f[access].clone();
                if let Some(&stored) = args.get(1) {
                    b.f[access].args[1] = b.bits_of(stored);
                    return Rewrite::Keep;
                }
                let bits = b.flagged(op, ty.as_int(), &args, flags);
                b.reinterpret(bits, ty).into()
            },
        );
    }

    /// Replaces the loads of one slot. Its `accesses` are in the order of their blocks.
    fn forward_stores(&mut self, joins: &Joins, accesses: &[(Block, Value)]) {
        let (mut definitions, mut first_loads) = (Vec::<(Block, Value)>::new(), Vec::new());
        for &(block, access) in accesses {
            match (self[access].args.get(1), definitions.last()) {
                (Some(&stored), _) => definitions.push((block, stored)),
                (None, Some(&(home, known))) if home == block => self.replace(access, known),
                (None, _) => first_loads.push((block, access)),
            }
        }
        let Some(&(_, first)) = first_loads.first() else { return };
        let mut variable = joins.variable(self[first].ty, &definitions, true);
        for (block, load) in first_loads {
            let value = variable.at_start(self, block);
            self.replace(load, value);
        }
        variable.finish(self, |_| false);
    }
}

fn accessed_type(f: &Function, access: &Inst) -> Type {
    access.args.get(1).map_or(access.ty, |&stored| f[stored].ty)
}

fn is_promotable(memory: &Memory, pointer: Value) -> bool {
    memory.variable(pointer).is_some() && (Uses::LOADED | Uses::STORED).contains(memory.uses(pointer))
}

fn promotable_slots(f: &Function) -> BTreeMap<Slot, Vec<(Block, Value)>> {
    let memory = Memory::new(f);
    let mut slots = BTreeMap::<Slot, Vec<(Block, Value)>>::new();
    for block in f.reverse_postorder() {
        for &access in &f[block].insts {
            if matches!(f[access].op, Op::Load(_) | Op::Store(_)) && is_promotable(&memory, f[access].args[0]) {
                slots.entry(f.base_and_offset(f[access].args[0])).or_default().push((block, access));
            }
        }
    }
    let ty = |&(_, access): &(Block, Value)| accessed_type(f, &f[access]);
    let (mut mixed, mut previous) = (BTreeSet::new(), None);
    for (&(variable, offset), accesses) in &slots {
        let overlaps = previous.is_some_and(|(other, end)| other == variable && offset < end);
        if overlaps || accesses.iter().any(|access| ty(access) != ty(&accesses[0])) {
            mixed.insert(variable);
        }
        previous = Some((variable, offset.saturating_add(ty(&accesses[0]).size())));
    }
    slots.retain(|slot, _| !mixed.contains(&slot.0));
    slots
}
