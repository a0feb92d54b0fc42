//! Makes a function of one region: what one work-item does from one station to the next. It loads what earlier
//! regions have kept, and stores what later ones need.

use super::stations::{Region, Stations};
use super::storage::{Absence, Kind, Place, Storage};
use crate::analysis::cfg::Cfg;
use crate::ir::*;
use rustc_hash::FxHashMap;

/// The function's first parameters: the three local ids, and the linear id of the row's first work-item.
const IDS: [Type; 4] = [Type::I64; 4];

pub struct Extracted {
    pub f: Function,
    /// The arguments that follow the ids.
    pub inputs: Vec<Value>,
}

impl Extracted {
    /// A parameter for a value of the group's function.
    pub fn input(&mut self, outer: &Builder, value: Value) -> Value {
        self.inputs.push(value);
        self.f.add_param(Function::ENTRY, outer.ty(value))
    }

    /// The linear local id.
    fn item(&mut self) -> Value {
        let (x, row) = (self.f.params()[0], self.f.params()[3]);
        self.f.at(Function::ENTRY).add(row, x)
    }

    /// The work-item's element.
    pub fn address(&mut self, outer: &Builder, place: Place) -> Value {
        let (start, item) = (self.input(outer, place.start), self.item());
        Place { start, ..place }.of(&mut self.f.at(Function::ENTRY), item)
    }
}

/// `outer` is in the group's function, before the loops. Each work-item stores the parameters of the next station
/// that have one of the `results`.
pub fn extract(
    outer: &mut Builder,
    cut: &Stations,
    storage: &Storage,
    region: &Region,
    results: &[Option<Place>],
) -> Extracted {
    let body = Extracted { f: Function::new(String::new(), &IDS, Vec::new()), inputs: Vec::new() };
    let (values, blocks, shared) = Default::default();
    let mut this = Extractor { outer, cut, storage, body, values, blocks, shared };
    this.copy(region, results);
    let f = &mut this.body.f;
    f.merge_blocks();
    f.remove_trivial_params();
    f.number_values();
    f.remove_dead_code();
    this.body
}

struct Extractor<'a, 'f> {
    outer: &'a mut Builder<'f>,
    cut: &'a Stations,
    storage: &'a Storage,
    body: Extracted,
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
    /// The uniform values that later regions need, each with its block and the group's one variable for it.
    shared: Vec<(Value, Block, Place)>,
}

impl Extractor<'_, '_> {
    fn copy(&mut self, region: &Region, results: &[Option<Place>]) {
        let source = &self.cut.f;
        for &block in &region.blocks {
            let copy = self.body.f.add_block(&source.types(&source[block].params));
            self.body.f[copy].is_rare = source[block].is_rare;
            self.blocks.insert(block, copy);
        }
        let (arrival, loss) = (self.body.f.add_block(&[]), self.body.f.add_block(&[]));
        for &block in &region.blocks {
            self.copy_instructions(block);
            self.copy_exit(block, results, arrival, loss);
        }
        if let Some(collective) = region.next.and_then(|next| self.cut.collective(next)) {
            for (index, &operand) in source[collective].args.iter().enumerate() {
                let value = self.operand(operand);
                self.save(arrival, self.storage.operand(index, source[operand].ty), value);
            }
        }
        self.body.f.at(arrival).ret(&[]);
        self.body.f.at(loss).ret(&[]);
        let start = self.blocks[&region.blocks[0]];
        self.body.f.at(Function::ENTRY).jump(start, &[]);
        self.save_shared(arrival);
        if let Some(absence) = self.storage.absence {
            if region.loses_items {
                self.record_loss(absence, arrival, loss);
            }
            if region.follows_loss {
                self.skip_if_gone(absence, start);
            }
        }
    }

    fn copy_instructions(&mut self, block: Block) {
        let (source, copy) = (&self.cut.f, self.blocks[&block]);
        for (&param, own) in source[block].params.iter().zip(self.body.f[copy].params.clone()) {
            self.define(copy, param, own);
        }
        for &value in source[block].insts.iter().filter(|&&value| self.storage.kinds[value] == Kind::Kept) {
            let inst = self.with_own_operands(value);
            let own = self.body.f.add(inst);
            self.body.f.at(copy).place(own);
            self.define(copy, value, own);
        }
    }

    fn define(&mut self, block: Block, value: Value, own: Value) {
        self.values.insert(value, own);
        match self.storage.places.get(&value) {
            Some(&place) if place.stride == 0 => self.shared.push((own, block, place)),
            Some(&place) => self.save(block, place, own),
            None => {}
        }
    }

    /// Only those that arrive agree: a work-item that ends in a loop has the value of an earlier iteration.
    fn save_shared(&mut self, arrival: Block) {
        let (mut shared, cfg) = (std::mem::take(&mut self.shared), Cfg::new(&self.body.f));
        // No later region uses a value that some way to the station does not define.
        shared.retain(|&(_, block, _)| cfg.dominates(block, arrival));
        for (value, _, place) in shared {
            self.save(arrival, place, value);
        }
    }

    fn copy_exit(&mut self, block: Block, results: &[Option<Place>], arrival: Block, loss: Block) {
        let mut exit = self.cut.f[block].exit.clone();
        if exit.kind == ExitKind::Return {
            exit = Exit::jump(loss.into());
        } else {
            exit.args = exit.args.iter().map(|&arg| self.operand(arg)).collect();
            for edge in &mut exit.edges {
                *edge = match self.blocks.get(&edge.to) {
                    Some(&to) => Edge { to, args: edge.args.iter().map(|&arg| self.operand(arg)).collect() },
                    None => self.hand_over(edge, results, arrival).into(),
                };
            }
        }
        self.body.f[self.blocks[&block]].exit = exit;
    }

    /// A block that stores the arguments of an edge to the next station.
    fn hand_over(&mut self, edge: &Edge, results: &[Option<Place>], arrival: Block) -> Block {
        let block = self.body.f.add_block(&[]);
        for ((&arg, &param), place) in edge.args.iter().zip(&self.cut.f[edge.to].params).zip(results) {
            if let Some(place) = place.filter(|place| arg != param || place.stride == 0) {
                let value = self.operand(arg);
                self.save(block, place, value);
            }
        }
        self.body.f.at(block).jump(arrival, &[]);
        block
    }

    fn record_loss(&mut self, absence: Absence, arrival: Block, loss: Block) {
        let (yes, count) = (self.body.f.constant(Type::BOOL, 1), self.body.input(self.outer, absence.count));
        self.save(loss, absence.is_gone, yes);
        let mut b = self.body.f.at(loss);
        let before = b.restore(Type::I64, count);
        let after = b.add(before, 1);
        b.save(count, after);
        let staying = Cfg::new(&self.body.f).before([arrival]);
        for block in self.body.f.block_ids().filter(|&block| !staying.contains(block)) {
            self.body.f[block].is_rare = true;
        }
    }

    fn skip_if_gone(&mut self, absence: Absence, start: Block) {
        let count = self.outer.restore(Type::I64, absence.count);
        let is_anyone_gone = self.outer.cmp(Cmp::Ne, count, 0);
        let (is_anyone_gone, flag) =
            (self.body.input(self.outer, is_anyone_gone), self.body.address(self.outer, absence.is_gone));
        let (check, skip) = (self.body.f.add_block(&[]), self.body.f.add_block(&[]));
        self.body.f[check].is_rare = true;
        self.body.f.at(Function::ENTRY).branch(is_anyone_gone, check, start);
        let is_gone = self.body.f.at(check).restore(Type::BOOL, flag);
        self.body.f.at(check).branch(is_gone, skip, start);
        self.body.f.at(skip).ret(&[]);
    }

    fn save(&mut self, block: Block, place: Place, value: Value) {
        let address = self.body.address(self.outer, place);
        self.body.f.at(block).save(address, value);
    }

    fn with_own_operands(&mut self, value: Value) -> Inst {
        let mut inst = self.cut.f[value].clone();
        inst.args = inst.args.iter().map(|&arg| self.operand(arg)).collect();
        inst
    }

    /// What the region does not define is loaded or computed at its start.
    fn operand(&mut self, value: Value) -> Value {
        if let Some(&known) = self.values.get(&value) {
            return known;
        }
        let (Inst { op, ty, loc, .. }, place) = (self.cut.f[value].clone(), self.storage.places.get(&value).copied());
        let own = match (op, place) {
            _ if op.is_constant() => self.body.f.copy_constant(&self.cut.f, value),
            _ if self.storage.is_computed_for_all(value) || place.is_some_and(|place| place.stride == 0) => {
                let for_all = self.storage.fetch(self.outer, self.cut, value);
                self.body.input(self.outer, for_all)
            }
            (Op::Alloca { .. }, Some(place)) => self.body.address(self.outer, place),
            (_, Some(place)) => {
                let address = self.body.address(self.outer, place);
                self.body.f.at(Function::ENTRY).restore(ty, address)
            }
            (Op::BuiltIn(BuiltIn::LocalInvocationIndex, _), _) => self.body.item(),
            (Op::BuiltIn(_, axis), _) => self.body.f.params()[usize::from(axis)],
            _ => {
                assert!(self.storage.kinds[value] != Kind::Kept, "{op:?} was not kept");
                let inst = self.with_own_operands(value);
                Builder { loc, ..self.body.f.at(Function::ENTRY) }.speculate(inst)
            }
        };
        self.values.insert(value, own);
        own
    }
}
