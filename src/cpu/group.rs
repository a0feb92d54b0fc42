//! Builds the function that does a whole group's work. Its control flow is that of the stations.

use super::stations::{Region, Stations};
use super::storage::{Absence, Arena, Kind, Place, Storage, variable};
use super::{Obstacle, Options, collectives, items, laps, region, vector};
use crate::ir::*;

pub struct WholeGroup {
    /// It takes the kernel's arguments and the arena.
    pub f: Function,
    pub arena: Arena,
    pub loops: usize,
    pub vector_loops: usize,
    pub obstacles: Vec<Obstacle>,
}

pub fn build(cut: &Stations, options: Options) -> WholeGroup {
    // The regions' blocks stay behind, unreachable.
    let mut f = cut.f.clone();
    let mut b = f.at(Function::ENTRY);
    let storage = Storage::new(&mut b, cut);
    let mut this = Assembly { cut, storage, options, loops: 0, vector_loops: 0, obstacles: Vec::new() };
    for station in cut.stations.iter() {
        this.station(&mut f.at(station));
    }
    f.sort_blocks();
    f.hoist_allocas();
    f.repair_ssa(&[]);
    f.promote_variables();
    vector::store_booleans_as_bytes(&mut f);
    f.number_values();
    f.merge_blocks();
    f.remove_trivial_params();
    f.remove_dead_code();
    let Assembly { storage, loops, vector_loops, obstacles, .. } = this;
    WholeGroup { f, arena: storage.arena, loops, vector_loops, obstacles }
}

struct Assembly<'a> {
    cut: &'a Stations,
    storage: Storage,
    options: Options<'a>,
    loops: usize,
    vector_loops: usize,
    obstacles: Vec<Obstacle>,
}

impl Assembly<'_> {
    fn station(&mut self, b: &mut Builder) {
        let (cut, station) = (self.cut, b.block);
        if station == Function::ENTRY {
            self.storage.absence.inspect(|&absence| self.start_with_everyone(b, absence));
        } else {
            // A barrier may also order memory for other groups.
            if let Some(barrier) = b.f[station].insts.pop()
                && let Op::Barrier(_, scope @ (Scope::Device | Scope::CrossDevice), semantics) = b.f[barrier].op
            {
                b.op(Op::Fence(scope, semantics), Type::Void, &[]);
            }
            b.f[station].params.retain(|&mut param| self.storage.kinds[param] != Kind::Kept);
        }
        if let Some(collective) = cut.collective(station) {
            collectives::run(
                b,
                &cut.f[collective],
                self.storage.places[&collective],
                &self.storage,
                self.options.target,
            );
        }
        let mut exit = cut.f[station].exit.clone();
        exit.args = exit.args.iter().map(|&arg| self.storage.fetch(b, cut, arg)).collect();
        for edge in &mut exit.edges {
            let region = &cut.regions[&edge.to];
            edge.to = b.f.add_block(&[]);
            self.region(&mut b.f.at(edge.to), region);
        }
        b.f[b.block].exit = exit;
    }

    fn start_with_everyone(&self, b: &mut Builder, absence: Absence) {
        let (zero, no) = (b.constant(Type::I64, 0), b.bool(false));
        b.save(absence.count, zero);
        b.for_range(zero, self.storage.items, 1, |b, item| {
            let flag = absence.is_gone.of(b, item);
            b.save(flag, no);
        });
    }

    fn region(&mut self, b: &mut Builder, region: &Region) {
        let (cut, storage) = (self.cut, &self.storage);
        let params = region.next.map_or(&[][..], |next| &cut.f[next].params);
        let result = |(position, &param): (usize, &Value)| match storage.places.get(&param) {
            Some(&place) => Some(place),
            None => self.same_for_all(region, position).is_none().then(|| variable(b, cut.f[param].ty)),
        };
        let results: Vec<Option<Place>> = params.iter().enumerate().map(result).collect();
        let body = region::extract(b, cut, storage, region, &results);
        if body.f.any(Inst::is_needed) {
            self.loops += 1;
            let (options, storage) = (self.options, &mut self.storage);
            let run_all = |b: &mut Builder, body, for_runs| items::run_all(b, body, for_runs, options);
            match if options.optimize { laps::run(b, storage, body, run_all) } else { run_all(b, body, None) } {
                Ok(is_vectorized) => self.vector_loops += usize::from(is_vectorized),
                Err(obstacle) => self.obstacles.push(obstacle),
            }
        }
        let (Some(next), storage) = (region.next, &self.storage) else { return b.ret(&[]) };
        if let Some(absence) = storage.absence.filter(|_| region.loses_items) {
            let (count, end, onward) = (b.restore(Type::I64, absence.count), b.f.add_block(&[]), b.f.add_block(&[]));
            let is_anyone_left = b.cmp(Cmp::Ult, count, storage.items);
            b.branch(is_anyone_left, onward, end);
            b.f.at(end).ret(&[]);
            b.enter(onward);
        }
        let mut args = Values::new();
        for (position, &param) in params.iter().enumerate().filter(|it| storage.kinds[*it.1] != Kind::Kept) {
            args.extend(results[position].map(|place| b.restore(cut.f[param].ty, place.start)));
            args.extend(self.same_for_all(region, position).map(|value| storage.fetch(b, cut, value)));
        }
        b.jump(next, &args);
    }

    /// What every way through a region passes to a parameter of the next station, if no work-item need compute it.
    fn same_for_all(&self, region: &Region, position: usize) -> Option<Value> {
        let edges = region.blocks.iter().flat_map(|&block| &self.cut.f[block].exit.edges);
        let mut inputs = edges.filter(|edge| Some(edge.to) == region.next).map(|edge| edge.args[position]);
        inputs.next().filter(|&first| self.storage.is_computed_for_all(first) && inputs.all(|other| other == first))
    }
}
