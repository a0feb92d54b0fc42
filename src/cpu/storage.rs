//! Where a value is while the group waits at a station. What follows from ids and arguments is computed again. Any
//! other is kept: in one variable if it is uniform, and else in an array with an element for each work-item.
//! The arrays share one block of private memory, the *arena*.

use super::ids;
use super::stations::Stations;
use crate::analysis::cfg::homes;
use crate::analysis::memory::{Memory, Uses, reads_argument};
use crate::ir::*;
use crate::transform::speculate::{Copies, rebuild};
use rustc_hash::FxHashMap;

/// A longer chain of instructions is kept, not computed again.
const MAX_DEPTH: u8 = 24;
const CACHE_LINE: u64 = 64;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    /// It follows from the arguments and the group, and is computed once.
    Fixed,
    /// It also needs uniform parameters of stations or, if it `varies`, the work-item's ids.
    Cheap { depth: u8, varies: bool },
    #[default]
    Kept,
}

/// A pointer in the group's function, and the bytes from one work-item's element to the next.
#[derive(Clone, Copy)]
pub struct Place {
    pub start: Value,
    pub stride: u64,
}

/// The arena needs `fixed + per_item * items` bytes.
#[derive(Clone, Copy)]
pub struct Arena {
    pub per_item: u64,
    pub fixed: u64,
    pub align: Align,
}

pub struct Storage {
    pub kinds: SecondaryMap<Value, Kind>,
    /// For the kept values that another region needs, and for the private variables that outlive a region.
    pub places: FxHashMap<Value, Place>,
    /// For the operands of whichever collective is next.
    pub operands: [Option<Value>; 2],
    pub absence: Option<Absence>,
    pub arena: Arena,
    /// The number of work-items.
    pub items: Value,
    base: Value,
    used: Value,
}

#[derive(Clone, Copy)]
pub struct Absence {
    /// A boolean for each work-item.
    pub is_gone: Place,
    /// The variable that counts them.
    pub count: Value,
}

impl Place {
    pub fn of(self, b: &mut Builder, item: Value) -> Value {
        let offset = b.mul(item, self.stride);
        b.offset(self.start, offset)
    }
}

impl Storage {
    /// `b` is at the start of the group's function, in which values have the numbers that they have in `cut`.
    pub fn new(b: &mut Builder, cut: &Stations) -> Self {
        let (f, base) = (&cut.f, b.f.add_param(Function::ENTRY, Type::Ptr(Space::Private)));
        let alignments =
            f.insts().filter_map(|it| if let Op::Alloca { align, .. } = it.1.op { Some(align) } else { None });
        let mut this = Self {
            kinds: kinds(cut),
            places: FxHashMap::default(),
            operands: [None; 2],
            absence: None,
            arena: Arena { per_item: 0, fixed: 0, align: alignments.fold(Align::new(CACHE_LINE), Align::max) },
            items: ids::volume(b, BuiltIn::WorkgroupSize),
            base,
            used: b.constant(Type::I64, 0),
        };
        this.compute_fixed_values(b, f);
        for value in this.crossing_values(cut).iter() {
            let place = match f[value].op {
                Op::Alloca { .. } => this.array(b.f, variable_stride(f[value].op)),
                _ if cut.uniform.contains(value) => variable(b, f[value].ty),
                _ => this.array(b.f, f[value].ty.in_memory().size()),
            };
            this.places.insert(value, place);
        }
        let operands = cut.stations.iter().filter_map(|it| cut.collective(it)).map(|it| f[it].args.len()).max();
        for index in 0..operands.unwrap_or(0) {
            this.operands[index] = Some(this.array(b.f, 8).start);
        }
        if cut.regions.values().any(|region| region.loses_items) {
            this.absence = Some(Absence { is_gone: this.array(b.f, 1), count: variable(b, Type::I64).start });
        }
        this
    }

    pub fn operand(&self, index: usize, ty: Type) -> Place {
        Place { start: self.operands[index].expect("a collective has this operand"), stride: ty.in_memory().size() }
    }

    /// Whether all work-items of a region can be given this value from outside.
    pub fn is_computed_for_all(&self, value: Value) -> bool {
        matches!(self.kinds[value], Kind::Fixed | Kind::Cheap { varies: false, .. })
    }

    /// A uniform value, at a station.
    pub fn fetch(&self, b: &mut Builder, cut: &Stations, value: Value) -> Value {
        if self.kinds[value] == Kind::Kept {
            return b.restore(cut.f[value].ty, self.places[&value].start);
        }
        rebuild(b, value, &mut Copies::default(), |it| self.kinds[it] == Kind::Fixed || cut.f[it].op == Op::Param)
    }

    fn compute_fixed_values(&self, b: &mut Builder, f: &Function) {
        for block in f.reverse_postorder() {
            for &value in f[block].insts.iter().filter(|&&value| self.kinds[value] == Kind::Fixed) {
                let mut inst = f[value].clone();
                b.make_safe(&mut inst);
                b.f[value] = inst;
                b.place(value);
            }
        }
    }

    /// Each array starts a little later than it could, or those of a large group would all share the cache's sets.
    pub fn array(&mut self, group: &mut Function, stride: u64) -> Place {
        let mut b = group.at(Function::ENTRY);
        let (start, align) = (b.offset(self.base, self.used), self.arena.align.bytes());
        let size = b.mul(self.items, stride);
        let padded = b.add(size, 2 * align - 1);
        let rounded = b.and(padded, align.wrapping_neg());
        self.used = b.add(self.used, rounded);
        self.arena.per_item += stride;
        self.arena.fixed += 2 * align;
        Place { start, stride }
    }

    fn crossing_values(&self, cut: &Stations) -> EntitySet<Value> {
        let (f, homes, memory) = (&cut.f, homes(&cut.f), Memory::new(&cut.f));
        let (mut crossing, mut users) = (EntitySet::new(), FxHashMap::default());
        for (&start, region) in &cut.regions {
            let inside: rustc_hash::FxHashSet<Block> = region.blocks.iter().copied().collect();
            let operands = region.blocks.iter().flat_map(|&block| {
                let kept = f[block].insts.iter().filter(|&&it| self.kinds[it] == Kind::Kept);
                kept.flat_map(|&it| f[it].args.iter().copied()).chain(f[block].exit.operands())
            });
            let for_collective = region.next.and_then(|next| cut.collective(next)).into_iter();
            for value in operands.chain(for_collective.flat_map(|it| f[it].args.iter().copied())) {
                if self.kinds[value] == Kind::Kept && !inside.contains(&homes[value]) {
                    crossing.insert(value);
                }
                // What one region leaves in a variable, another may read, or the same in a later iteration.
                if let Some(variable) = memory.variable(value) {
                    let (first, goes_on) = users.entry(variable).or_insert((start, false));
                    *goes_on |= region.next.is_some();
                    crossing.extend((region.repeats || (*first != start && *goes_on)).then_some(variable));
                }
            }
        }
        for station in cut.stations.iter() {
            let data = &f[station];
            let values = data.params.iter().chain(&data.exit.args).copied().chain(cut.collective(station));
            crossing.extend(values.filter(|&value| self.kinds[value] == Kind::Kept));
        }
        // Nobody knows which regions use a variable whose address may be anywhere.
        let variables = f.find(|op| matches!(op, Op::Alloca { .. })).filter(|_| cut.regions.len() > 1);
        crossing.extend(variables.map(|it| it.0).filter(|&it| memory.uses(it).contains(Uses::ESCAPES)));
        crossing
    }
}

pub fn variable(b: &mut Builder, ty: Type) -> Place {
    Place { start: b.alloca(ty.in_memory(), 1, Align::of(ty)), stride: 0 }
}

/// The bytes from one work-item's copy of a private variable to the next.
pub fn variable_stride(alloca: Op) -> u64 {
    let Op::Alloca { element, count, align } = alloca else { unreachable!("only a variable has a size") };
    (element.size() * u64::from(count)).next_multiple_of(align.bytes())
}

fn kinds(cut: &Stations) -> SecondaryMap<Value, Kind> {
    let (f, mut kinds) = (&cut.f, SecondaryMap::<Value, Kind>::new());
    for value in f.value_ids().filter(|&it| f[it].op.is_constant()).chain(f.params().iter().copied()) {
        kinds[value] = Kind::Fixed;
    }
    for block in f.reverse_postorder().into_iter().skip(1) {
        for &param in f[block].params.iter().filter(|&&it| cut.stations.contains(block) && cut.uniform.contains(it)) {
            kinds[param] = Kind::Cheap { depth: 0, varies: false };
        }
        for &value in &f[block].insts {
            kinds[value] = kind(f, &f[value], &kinds);
        }
    }
    kinds
}

fn kind(f: &Function, inst: &Inst, kinds: &SecondaryMap<Value, Kind>) -> Kind {
    use BuiltIn::{LocalInvocationId, LocalInvocationIndex};
    match inst.op {
        Op::BuiltIn(LocalInvocationId | LocalInvocationIndex, _) | Op::Alloca { .. } => {
            return Kind::Cheap { depth: 0, varies: true };
        }
        op if op.is_harmless() || op.is_division() || reads_argument(f, inst) => {}
        _ => return Kind::Kept,
    }
    let is_costly = matches!(inst.op, Op::Math(_) | Op::FDiv);
    inst.args.iter().fold(Kind::Fixed, |so_far, &arg| match (so_far, kinds[arg]) {
        (_, Kind::Fixed) => so_far,
        (Kind::Kept, _) | (_, Kind::Kept | Kind::Cheap { depth: MAX_DEPTH, .. }) => Kind::Kept,
        _ if is_costly => Kind::Kept,
        (Kind::Fixed, Kind::Cheap { depth, varies }) => Kind::Cheap { depth: depth + 1, varies },
        (Kind::Cheap { depth: own, varies: does }, Kind::Cheap { depth, varies }) => {
            Kind::Cheap { depth: own.max(depth + 1), varies: does || varies }
        }
    })
}
