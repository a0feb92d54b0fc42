//! Functions: an arena of values, and blocks that put some of them in order.

use super::{EntityRef, EntitySet, SecondaryMap, walk};
use super::{Flags, FunctionId, GlobalId, Kernel, Loc, MAX_INSTRUCTIONS, Op, Space, Type, arena, index};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

index!(Value);
index!(Block);

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub loc: Loc,
    pub args: Values,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub to: Block,
    pub args: Values,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ExitKind {
    Jump,
    /// Takes the first edge if the argument is true.
    Branch,
    /// Takes edge `n` if the first argument equals the constant argument `n`, and else edge 0.
    Switch,
    Return,
    /// `unreachable` or a trap: the work-item ends here.
    #[default]
    Fail,
}

#[derive(Clone, Debug, Default)]
pub struct Exit {
    pub kind: ExitKind,
    pub loc: Loc,
    pub args: Values,
    pub edges: SmallVec<[Edge; 2]>,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Values,
    pub insts: Vec<Value>,
    pub exit: Exit,
    /// A hint that few work-items come here.
    pub is_rare: bool,
}

#[derive(Clone, Default)]
pub struct Function {
    pub name: String,
    pub param_names: Vec<String>,
    pub returns: Vec<Type>,
    pub kernel: Option<Kernel>,
    pub no_inline: bool,
    /// Made by a pass. It touches no memory, and returns for any arguments.
    pub is_helper: bool,
    pub values: Vec<Inst>,
    /// The first is the entry. Its parameters are the function's, and no edge leads to it.
    pub blocks: Vec<BlockData>,
    /// By bits or id, and type. An entry is only a guess, since passes change types and operations in place.
    constants: FxHashMap<(u64, bool, Type), Value>,
    /// The values that have become aliases since the uses were last updated.
    replaced: Vec<Value>,
}

arena!(Function, values, Value, Inst);
arena!(Function, blocks, Block, BlockData);

impl Edge {
    pub fn new(to: Block, args: &[Value]) -> Self {
        Self { to, args: Values::from_slice(args) }
    }
}

impl Inst {
    /// Whether the instruction must run even if its result is not used.
    pub fn is_needed(&self) -> bool {
        self.op.has_effect() || self.flags.contains(Flags::VOLATILE)
    }
}

impl From<Block> for Edge {
    fn from(to: Block) -> Self {
        Self { to, args: Values::new() }
    }
}

impl Exit {
    pub fn jump(edge: Edge) -> Self {
        Self { kind: ExitKind::Jump, edges: smallvec![edge], ..Self::default() }
    }

    pub fn operands(&self) -> impl Iterator<Item = Value> + '_ {
        self.args.iter().chain(self.edges.iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.args.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

/// The payload of the panic that stops a function from growing without bound.
pub struct TooLarge;

/// Unwinding spares every expansion an error path. This prints nothing.
pub fn too_large() -> ! {
    std::panic::resume_unwind(Box::new(TooLarge))
}

impl Function {
    pub const ENTRY: Block = Block(0);

    pub fn new(name: String, params: &[Type], returns: Vec<Type>) -> Self {
        let mut function = Self { name, returns, ..Self::default() };
        function.add_block(params);
        function
    }

    pub fn reserve(&mut self, values: usize) {
        self.values.reserve(values);
        self.constants.reserve(values.min(256) / 4);
    }

    pub fn params(&self) -> &[Value] {
        &self[Self::ENTRY].params
    }

    /// Makes a value that stands in no block yet.
    pub fn add(&mut self, inst: Inst) -> Value {
        if self.values.len() >= MAX_INSTRUCTIONS {
            too_large();
        }
        self.values.push(inst);
        Value::new(self.values.len() - 1)
    }

    fn add_plain(&mut self, op: Op, ty: Type, args: Values) -> Value {
        self.add(Inst { op, ty, flags: Flags::NONE, loc: Loc::default(), args })
    }

    pub fn add_block(&mut self, params: &[Type]) -> Block {
        let params = params.iter().map(|&ty| self.new_param(ty)).collect();
        if self.blocks.len() >= MAX_INSTRUCTIONS {
            too_large();
        }
        self.blocks.push(BlockData { params, ..BlockData::default() });
        Block::new(self.blocks.len() - 1)
    }

    pub fn new_param(&mut self, ty: Type) -> Value {
        self.add_plain(Op::Param, ty, Values::new())
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.new_param(ty);
        self[block].params.push(param);
        param
    }

    /// The value of a constant or a global.
    pub fn intern(&mut self, op: Op, ty: Type) -> Value {
        let key_of = |op, ty| match op {
            Op::Const(bits) => Some((bits, false, ty)),
            Op::Global(id) => Some((id.index() as u64, true, ty)),
            _ => None,
        };
        let key = key_of(op, ty).expect("a constant or a global");
        if let Some(&known) = self.constants.get(&key)
            && key_of(self[known].op, self[known].ty) == Some(key)
        {
            return known;
        }
        let value = self.add_plain(op, ty, Values::new());
        self.constants.insert(key, value);
        value
    }

    /// A constant from its bits, cut or zero-extended to the type.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.constant_from(ty, |limb| if limb == 0 { bits } else { 0 })
    }

    /// A constant from a function that gives its bits, 64 at a time.
    pub fn constant_from(&mut self, ty: Type, limb: impl Fn(u32) -> u64) -> Value {
        if ty.lane().bits() <= 64 {
            return self.intern(Op::Const(limb(0) & ty.mask()), ty);
        }
        let masked = |index: u32| limb(index) & Type::int(ty.bits() - 64 * index).mask();
        let limbs = (0..ty.bits().div_ceil(64)).map(|index| self.intern(Op::Const(masked(index)), Type::I64)).collect();
        self.add_plain(Op::WideConst, ty, limbs)
    }

    pub fn global(&mut self, id: GlobalId, space: Space) -> Value {
        self.intern(Op::Global(id), Type::Ptr(space))
    }

    /// This function's version of a constant of `other`.
    pub fn copy_constant(&mut self, other: &Self, value: Value) -> Value {
        let Inst { op, ty, ref args, .. } = other[value];
        match op {
            Op::WideConst => self.constant_from(ty, |limb| other.bits(args[limb as usize]).unwrap_or(0)),
            _ => self.intern(op, ty),
        }
    }

    /// A constant's bits, if they fit.
    pub fn bits(&self, value: Value) -> Option<u64> {
        let Inst { op, ref args, .. } = self[value];
        match op {
            Op::Const(bits) => Some(bits),
            Op::WideConst if args[1..].iter().all(|&limb| self[limb].op == Op::Const(0)) => self.bits(args[0]),
            _ => None,
        }
    }

    pub fn types(&self, values: &[Value]) -> SmallVec<[Type; 8]> {
        values.iter().map(|&value| self[value].ty).collect()
    }

    pub fn value_ids(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.values.len()).map(Value::new)
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        (0..self.blocks.len()).map(Block::new)
    }

    pub fn return_blocks(&self) -> impl Iterator<Item = Block> + '_ {
        self.block_ids().filter(|&block| self[block].exit.kind == ExitKind::Return)
    }

    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self[block].exit.edges.iter().map(|edge| edge.to)
    }

    /// The instructions that stand in a block.
    pub fn insts(&self) -> impl Iterator<Item = (Value, &Inst)> {
        self.blocks.iter().flat_map(|block| &block.insts).map(|&value| (value, &self[value]))
    }

    pub fn any(&self, test: impl Fn(&Inst) -> bool) -> bool {
        self.insts().any(|(_, inst)| test(inst))
    }

    /// Whether any value passes `test`, be it dead. This is several times as quick as a walk through the blocks.
    pub fn may_hold(&self, test: impl Fn(&Inst) -> bool) -> bool {
        self.values.iter().any(test)
    }

    /// The instructions of a kind that most functions lack.
    pub fn find(&self, test: impl Fn(Op) -> bool) -> impl Iterator<Item = (Value, &Inst)> {
        let blocks = if self.may_hold(|inst| test(inst.op)) { &self.blocks[..] } else { &[] };
        let values = blocks.iter().flat_map(|block| &block.insts);
        values.map(|&value| (value, &self[value])).filter(move |(_, inst)| test(inst.op))
    }

    pub fn has(&self, test: impl Fn(Op) -> bool) -> bool {
        self.find(test).next().is_some()
    }

    pub fn calls(&self) -> impl Iterator<Item = (Value, FunctionId)> + '_ {
        self.find(|op| matches!(op, Op::Call(_)))
            .filter_map(|(value, inst)| if let Op::Call(callee) = inst.op { Some((value, callee)) } else { None })
    }

    /// The parameters and instructions of `blocks`.
    pub fn definitions<'a>(&'a self, blocks: &'a [Block]) -> impl Iterator<Item = Value> + 'a {
        blocks.iter().flat_map(|&block| self[block].params.iter().chain(&self[block].insts)).copied()
    }

    /// The values that a block's instructions and its exit use.
    pub fn operands(&self, block: Block) -> impl Iterator<Item = Value> + '_ {
        self[block].insts.iter().flat_map(|&it| self[it].args.iter().copied()).chain(self[block].exit.operands())
    }

    /// Calls `visit` for every use of a value.
    pub fn for_each_use(&self, mut visit: impl FnMut(Value)) {
        for block in &self.blocks {
            block.insts.iter().for_each(|&value| self[value].args.iter().for_each(|&arg| visit(arg)));
            block.exit.operands().for_each(&mut visit);
        }
    }

    /// For each block, the edges that pass it arguments, in the order of their blocks.
    pub fn incoming_edges(&self) -> SecondaryMap<Block, SmallVec<[(Block, &Edge); 2]>> {
        let mut incoming = SecondaryMap::<_, SmallVec<_>>::new();
        for block in self.block_ids() {
            let edges = self[block].exit.edges.iter().filter(|edge| !edge.args.is_empty());
            edges.for_each(|edge| incoming[edge.to].push((block, edge)));
        }
        incoming
    }

    pub fn globals(&self) -> impl Iterator<Item = GlobalId> + use<> {
        self.global_values().into_iter().map(|(_, id)| id)
    }

    /// The globals in use, with repeats.
    pub fn global_values(&self) -> Vec<(Value, GlobalId)> {
        let mut globals = Vec::new();
        if !self.may_hold(|inst| matches!(inst.op, Op::Global(_))) {
            return globals;
        }
        self.for_each_use(|value| {
            if let Op::Global(id) = self[value].op {
                globals.push((value, id));
            }
        });
        globals
    }

    /// The reachable blocks, each after its dominators.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        if self.blocks.len() == 1 {
            return vec![Self::ENTRY];
        }
        let mut order = walk::postorder([Self::ENTRY], |block| self.successors(block).rev());
        order.reverse();
        order
    }

    /// Every pair of a block parameter and a value that an edge passes to it.
    pub fn param_inputs(&self) -> ParamInputs {
        let mut pairs = Vec::new();
        for edge in self.blocks.iter().flat_map(|block| &block.exit.edges).filter(|edge| !edge.args.is_empty()) {
            pairs.extend(self[edge.to].params.iter().copied().zip(edge.args.iter().copied()));
        }
        pairs.sort_unstable();
        ParamInputs(pairs)
    }

    /// `roots` and every value that they are computed from, looking only `through` some operations.
    pub fn sources(&self, mut roots: Vec<Value>, through: impl Fn(Op) -> bool) -> EntitySet<Value> {
        let inputs = self.param_inputs();
        let mut found = EntitySet::with_capacity(self.values.len());
        while let Some(value) = roots.pop() {
            if found.insert(value) {
                match self[value].op {
                    Op::Param => roots.extend(inputs.of(value)),
                    op if through(op) => roots.extend(self[value].args.iter().filter(|&&arg| !found.contains(arg))),
                    _ => {}
                }
            }
        }
        found
    }

    /// The pointer that `pointer` was made from by offsets and casts.
    pub fn base(&self, mut pointer: Value) -> Value {
        while matches!(self[pointer].op, Op::PtrAdd | Op::SpaceCast | Op::Alias) {
            pointer = self[pointer].args[0];
        }
        pointer
    }

    /// Strips constant offsets and casts from a pointer, and sums the offsets.
    pub fn base_and_offset(&self, mut pointer: Value) -> (Value, u64) {
        let mut offset = 0u64;
        loop {
            let Inst { op, ref args, .. } = self[pointer];
            match (op, args.get(1).and_then(|&step| self.bits(step))) {
                (Op::PtrAdd, Some(step)) => offset = offset.wrapping_add(step),
                (Op::SpaceCast | Op::Alias, _) => {}
                _ => return (pointer, offset),
            }
            pointer = args[0];
        }
    }

    /// Makes `old` stand for `new`. Call [`Self::apply_replacements`] before the uses are read again.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.replaced.push(old);
        self[old].op = Op::Alias;
        self[old].args = smallvec![new];
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Op::Alias = self[value].op {
            value = self[value].args[0];
        }
        value
    }

    /// Lets every replaced value on the way from `value` stand directly for the last.
    pub fn shorten(&mut self, mut value: Value) {
        let last = self.resolve(value);
        while value != last {
            value = std::mem::replace(&mut self[value].args[0], last);
        }
    }

    pub fn resolve_args(&mut self, value: Value) {
        for index in 0..if self.replaced.is_empty() { 0 } else { self[value].args.len() } {
            self[value].args[index] = self.resolve(self[value].args[index]);
        }
    }

    pub fn apply_replacements(&mut self) {
        if self.replaced.is_empty() {
            return;
        }
        let mut current: Vec<Value> = (0..self.values.len()).map(Value::new).collect();
        for value in std::mem::take(&mut self.replaced) {
            self.shorten(value);
            current[value.index()] = self.resolve(value);
        }
        let update = |value: &mut Value| *value = current[value.index()];
        self.values.iter_mut().for_each(|inst| inst.args.iter_mut().for_each(update));
        for block in &mut self.blocks {
            block.insts.retain(|&value| current[value.index()] == value);
            block.exit.operands_mut().for_each(update);
        }
    }
}

/// Sorted by parameter.
pub struct ParamInputs(pub Vec<(Value, Value)>);

impl ParamInputs {
    pub fn of(&self, param: Value) -> impl Iterator<Item = Value> + '_ {
        let start = self.0.partition_point(|pair| pair.0 < param);
        self.0[start..].iter().take_while(move |pair| pair.0 == param).map(|pair| pair.1)
    }
}
