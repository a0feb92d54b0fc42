//! Finds where each pointer can come from, for each combination of origins that a function is called with.

use crate::ir::*;
use crate::target::Target;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A function has at most this many versions. Further calls pass flat pointers.
const MAX_VERSIONS: usize = 16;
/// An offset from null below this is a field of an object that was never allocated.
const PAGE: u64 = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origins(u8);

impl Origins {
    pub const NONE: Self = Self(0);
    pub const PRIVATE: Self = Self::of(Space::Private);
    pub const GLOBAL: Self = Self::of(Space::Global);
    pub const CONSTANT: Self = Self::of(Space::Constant);
    pub const LOCAL: Self = Self::of(Space::Local);
    /// Global memory, or any memory whose address has escaped.
    pub const UNKNOWN: Self = Self::of(Space::Generic);
    pub const NULL: Self = Self(1 << 5);

    pub const fn of(space: Space) -> Self {
        Self(1 << space as u8)
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn spaces(self) -> impl Iterator<Item = Space> {
        [Space::Private, Space::Local, Space::Constant, Space::Global]
            .into_iter()
            .filter(move |&it| self.has(Self::of(it)))
    }

    pub fn single(self) -> Option<Space> {
        match self.without(Self::NULL) {
            Self::PRIVATE => Some(Space::Private),
            Self::GLOBAL => Some(Space::Global),
            Self::CONSTANT => Some(Space::Constant),
            Self::LOCAL => Some(Space::Local),
            _ => None,
        }
    }
}

impl std::ops::BitOr for Origins {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

fn is_far(f: &Function, sum: &Inst) -> bool {
    f.bits(sum.args[1]).is_none_or(|offset| offset >= PAGE)
}

/// Whether an instruction, given null, could add an address to it.
fn may_add_address(f: &Function, inst: &Inst) -> bool {
    inst.op == Op::PtrAdd && !inst.flags.contains(Flags::IN_BOUNDS) && is_far(f, inst)
}

type Signature = SmallVec<[Origins; 16]>;

/// One version of a function. Its place in the list is its new id.
pub struct Instance {
    pub function: FunctionId,
    pub signature: Signature,
    /// By value.
    pub origins: Vec<Origins>,
    pub callees: FxHashMap<Value, FunctionId>,
}

#[derive(Default)]
pub struct Inference {
    pub instances: Vec<Instance>,
    known: FxHashMap<(FunctionId, Signature), FunctionId>,
    versions: Vec<usize>,
    /// Whether a pointer that is declared global can be a private copy of a constant.
    private_constants: bool,
    escaped: Origins,
    compared: Origins,
    mixed_atomics: Vec<Origins>,
    /// Whether a constant meets another origin, escapes or is written. UniformConstant allows none of that.
    pub constants_must_move: bool,
}

impl Inference {
    pub fn new(module: &Module, private_constants: bool) -> Self {
        let mut this = Self { private_constants, versions: vec![0; module.functions.len()], ..Self::default() };
        for id in module.kernels() {
            let spaces = module[id].params().iter().map(|&param| module[id][param].ty.space());
            this.instance(id, spaces.map(|space| space.map_or(Origins::NONE, Origins::of)).collect());
        }
        if module.globals.iter().any(|global| !global.pointers.is_empty()) {
            let mut used = module.kernels().flat_map(|id| module.globals_of(id));
            this.constants_must_move = used.any(|id| !module[id].pointers.is_empty());
        }
        let mut next = 0;
        while let Some(instance) = this.instances.get(next) {
            let f = &module[instance.function];
            let origins = this.propagate(module, f, &instance.signature);
            let callees = this.observe(f, &origins);
            (this.instances[next].origins, this.instances[next].callees) = (origins, callees);
            next += 1;
        }
        this.constants_must_move |= this.escaped.has(Origins::CONSTANT);
        this
    }

    /// Spells out the unknown origin, and keeps null only where it could be told from an address.
    pub fn resolve(&self, origins: Origins) -> Origins {
        let unknown =
            if origins.has(Origins::UNKNOWN) { self.escaped | Origins::GLOBAL | Origins::NULL } else { Origins::NONE };
        let all = (origins | unknown).without(Origins::UNKNOWN);
        // On a GPU the first local or private variable lies at address zero.
        let starts_at_zero =
            (self.escaped | self.compared).without(Origins::GLOBAL | Origins::CONSTANT | Origins::NULL);
        if all.has(starts_at_zero) { all } else { all.without(Origins::NULL) }
    }

    /// Whether an atomic must know the class of a flat pointer, which only a tag tells reliably.
    pub fn atomics_need_tags(&self, target: &Target) -> bool {
        self.mixed_atomics.iter().any(|&origins| {
            let origins = self.resolve(origins);
            // Atomics are undefined on private memory.
            origins.single().is_none() && (origins.has(Origins::PRIVATE) || !target.has_generic_atomics())
        })
    }

    fn instance(&mut self, function: FunctionId, mut signature: Signature) -> FunctionId {
        if self.versions[function.index()] >= MAX_VERSIONS && !self.known.contains_key(&(function, signature.clone())) {
            for origins in signature.iter_mut().filter(|origins| **origins != Origins::NONE) {
                self.escaped = self.escaped | std::mem::replace(origins, Origins::UNKNOWN);
            }
        }
        *self.known.entry((function, signature)).or_insert_with_key(|(_, signature)| {
            self.versions[function.index()] += 1;
            self.instances.push(Instance {
                function,
                signature: signature.clone(),
                origins: Vec::new(),
                callees: FxHashMap::default(),
            });
            FunctionId::new(self.instances.len() - 1)
        })
    }

    /// What an address of unknown origin is taken for, given the space that it is declared in.
    fn declared(&self, ty: Type) -> Origins {
        match ty {
            Type::Ptr(Space::Local) => Origins::LOCAL | Origins::NULL,
            Type::Ptr(Space::Global) if !self.private_constants => Origins::GLOBAL,
            _ => Origins::UNKNOWN,
        }
    }

    fn propagate(&self, module: &Module, f: &Function, signature: &[Origins]) -> Vec<Origins> {
        let start = |inst: &Inst| match inst.op {
            _ if !inst.ty.is_ptr() => Origins::NONE,
            Op::Const(_) => Origins::NULL,
            Op::IntToPtr if f.bits(inst.args[0]) == Some(0) => Origins::NULL,
            Op::PtrAdd if matches!(f[inst.args[0]].op, Op::Const(0)) && is_far(f, inst) => self.declared(inst.ty),
            Op::Global(id) => Origins::of(module[id].space),
            Op::Alloca { .. } => Origins::PRIVATE,
            Op::Param | Op::PtrAdd | Op::Select | Op::SpaceCast => Origins::NONE,
            _ => self.declared(inst.ty),
        };
        let mut origins: Vec<Origins> = f.values.iter().map(start).collect();
        f.params().iter().zip(signature).for_each(|(param, &given)| origins[param.index()] = given);
        // Pairs of a pointer and one that is made from it.
        let mut flows: Vec<(Value, Value)> = Vec::new();
        for (value, inst) in f.insts().filter(|(_, inst)| inst.ty.is_ptr()) {
            match inst.op {
                Op::PtrAdd | Op::SpaceCast => flows.push((inst.args[0], value)),
                Op::Select => flows.extend([(inst.args[1], value), (inst.args[2], value)]),
                _ => {}
            }
        }
        for edge in f.blocks.iter().flat_map(|block| &block.exit.edges) {
            flows.extend(
                edge.args.iter().copied().zip(f[edge.to].params.iter().copied()).filter(|flow| f[flow.1].ty.is_ptr()),
            );
        }
        flows.sort_unstable();
        let mut work: Vec<usize> = (0..flows.len()).rev().collect();
        while let Some(index) = work.pop() {
            let (from, to) = flows[index];
            let mut arriving = origins[from.index()];
            if arriving.has(Origins::UNKNOWN) && f[to].op == Op::SpaceCast {
                arriving = arriving.without(Origins::UNKNOWN) | self.declared(f[to].ty);
            }
            if arriving.has(Origins::NULL) && may_add_address(f, &f[to]) {
                arriving = arriving | self.declared(f[to].ty);
            }
            if arriving.without(origins[to.index()]) != Origins::NONE {
                origins[to.index()] = origins[to.index()] | arriving;
                work.extend(
                    (flows.partition_point(|flow| flow.0 < to)..flows.len()).take_while(|&it| flows[it].0 == to),
                );
            }
        }
        origins
    }

    fn meet(&mut self, origins: Origins) {
        self.constants_must_move |= origins.has(Origins::CONSTANT) && origins.single().is_none();
    }

    /// Notes how the pointers are used, and gives the version that each call goes to.
    fn observe(&mut self, f: &Function, origins: &[Origins]) -> FxHashMap<Value, FunctionId> {
        let mut callees = FxHashMap::default();
        origins.iter().for_each(|&it| self.meet(it));
        for (value, inst) in f.insts() {
            let of = |index: usize| origins[inst.args[index].index()];
            match inst.op {
                Op::Store(_) => self.escaped = self.escaped | of(1),
                // The low bits say nothing about where a pointer points.
                Op::PtrToInt if inst.ty == Type::I64 => self.escaped = self.escaped | of(0),
                Op::ICmp(_) => {
                    self.compared = self.compared | of(0) | of(1);
                    self.meet(of(0) | of(1));
                }
                // The sum is right only if null is zero, and not the first address of some class.
                Op::PtrAdd
                    if of(0).has(Origins::NULL) && may_add_address(f, inst) && inst.ty != Type::Ptr(Space::Local) =>
                {
                    self.compared = self.compared | of(0)
                }
                Op::Atomic(..) if of(0).single().is_none() => self.mixed_atomics.push(of(0)),
                Op::Call(callee) => {
                    _ = callees.insert(value, self.instance(callee, (0..inst.args.len()).map(of).collect()))
                }
                _ => {}
            }
            self.constants_must_move |= inst.op.addresses() > 0 && inst.op.has_effect() && of(0).has(Origins::CONSTANT);
        }
        let returned = f.return_blocks().flat_map(|block| &f[block].exit.args);
        self.escaped = returned.fold(self.escaped, |escaped, value| escaped | origins[value.index()]);
        callees
    }
}
