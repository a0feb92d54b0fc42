//! Escapes and aliases, without regard to the order of instructions: each pointer is followed through offsets and
//! casts to its *base*, and each base collects what is done with the pointers made from it.

use crate::ir::*;
use rustc_hash::FxHashMap;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Uses: u16 {
        /// By a plain load or store, at a constant offset.
        const LOADED = 1;
        const STORED = 1 << 1;
        /// The same at an offset that is known only at run time.
        const LOADED_BY_INDEX = 1 << 2;
        const STORED_BY_INDEX = 1 << 3;
        /// By a `memcpy` of a constant length, at a constant offset.
        const COPIED_FROM = 1 << 4;
        const COPIED_TO = 1 << 5;
        /// In any other way: by an atomic, a volatile access or a callee.
        const READ = 1 << 6;
        const WRITTEN = 1 << 7;
        const COMPARED = 1 << 8;
        const PRINTED = 1 << 9;
        /// Given to a function.
        const PASSED = 1 << 10;
        /// The address may be kept where it cannot be followed, so anything may be done with it.
        const ESCAPES = 1 << 11;
    }
}

impl Uses {
    pub fn may_read(self) -> bool {
        let reads = Self::LOADED | Self::LOADED_BY_INDEX | Self::COPIED_FROM | Self::READ | Self::PRINTED;
        self.intersects(reads | Self::ESCAPES)
    }

    pub fn may_write(self) -> bool {
        self.intersects(Self::STORED | Self::STORED_BY_INDEX | Self::COPIED_TO | Self::WRITTEN | Self::ESCAPES)
    }
}

#[derive(Clone, Copy, Default)]
struct Pointer {
    base: Value,
    is_indexed: bool,
    /// Of a base only.
    uses: Uses,
}

/// What functions do with each of their parameters.
type Summaries = FxHashMap<FunctionId, Vec<Uses>>;

pub struct Memory<'f> {
    f: &'f Function,
    pointers: SecondaryMap<Value, Pointer>,
}

impl<'f> Memory<'f> {
    /// Looks into no callee.
    pub fn new(f: &'f Function) -> Self {
        Self::with_summaries(f, &Summaries::default())
    }

    pub fn with_callees(module: &Module, f: &'f Function) -> Self {
        let mut summaries = Summaries::default();
        let given_pointers = f.calls().filter(|&(call, _)| f[call].args.iter().any(|&arg| f[arg].ty.is_ptr()));
        for id in module.callees_first(given_pointers.map(|(_, callee)| callee)) {
            let memory = Memory::with_summaries(&module[id], &summaries);
            summaries.insert(id, module[id].params().iter().map(|&param| memory.uses(param)).collect());
        }
        Self::with_summaries(f, &summaries)
    }

    fn with_summaries(f: &'f Function, summaries: &Summaries) -> Self {
        let mut this = Self { f, pointers: SecondaryMap::new() };
        this.pointers.resize(f.values.len());
        for value in f.value_ids() {
            this.pointers[value] = this.follow(value);
        }
        for (_, inst) in f.insts() {
            for (position, &arg) in inst.args.iter().enumerate().filter(|(_, arg)| f[**arg].ty.is_ptr()) {
                let (uses, base) = (this.use_by(inst, position, summaries), this.base(arg));
                this.pointers[base].uses |= uses;
            }
        }
        for operand in f.blocks.iter().flat_map(|block| block.exit.operands()) {
            let base = this.base(operand);
            this.pointers[base].uses |= Uses::ESCAPES;
        }
        this
    }

    /// A value is nearly always made after its operands, whose bases are known by then.
    fn follow(&self, value: Value) -> Pointer {
        let (mut base, mut is_indexed) = (value, false);
        while let Inst { op: Op::PtrAdd | Op::Element(_) | Op::SpaceCast | Op::Alias, args, .. } = &self.f[base] {
            is_indexed |= args.get(1).is_some_and(|&offset| self.f.bits(offset).is_none());
            base = args[0];
            if base < value {
                (base, is_indexed) = (self.base(base), is_indexed || self.is_indexed(base));
                break;
            }
        }
        Pointer { base, is_indexed, uses: Uses::empty() }
    }

    fn use_by(&self, inst: &Inst, position: usize, summaries: &Summaries) -> Uses {
        let (is_indexed, is_plain) = (self.is_indexed(inst.args[position]), !inst.flags.contains(Flags::VOLATILE));
        match (inst.op, position) {
            (Op::PtrAdd | Op::Element(_) | Op::SpaceCast, _) => Uses::empty(),
            (Op::Load(_), _) if is_plain => [Uses::LOADED, Uses::LOADED_BY_INDEX][usize::from(is_indexed)],
            (Op::Store(_), 0) if is_plain => [Uses::STORED, Uses::STORED_BY_INDEX][usize::from(is_indexed)],
            (Op::MemCopy(..), _) if is_plain && !is_indexed && self.f.bits(inst.args[2]).is_some() => {
                [Uses::COPIED_TO, Uses::COPIED_FROM][position]
            }
            (Op::Load(_), _) | (Op::MemCopy(..) | Op::MemMove(..), 1) => Uses::READ,
            (op, _) if position < op.addresses() => Uses::READ | Uses::WRITTEN,
            (Op::ICmp(_), _) => Uses::COMPARED,
            (Op::PRINTF, _) => Uses::PRINTED,
            (Op::Math(_), _) => Uses::WRITTEN,
            (Op::Call(callee), _) if summaries.contains_key(&callee) => {
                let theirs = summaries[&callee][position];
                let mut uses = Uses::PASSED | theirs & Uses::ESCAPES;
                uses.set(Uses::READ, theirs.may_read());
                uses.set(Uses::WRITTEN, theirs.may_write());
                uses
            }
            // A callee that gets no other pointer and returns none has nowhere to keep one.
            (Op::Call(_), _) if self.pointers_of(inst) == 1 => Uses::PASSED | Uses::READ | Uses::WRITTEN,
            _ => Uses::ESCAPES,
        }
    }

    fn pointers_of(&self, call: &Inst) -> usize {
        let returned = usize::from(call.ty.is_ptr() || call.ty == Type::Tuple);
        returned + call.args.iter().filter(|&&arg| self.f[arg].ty.is_ptr()).count()
    }

    pub fn base(&self, pointer: Value) -> Value {
        self.pointers[pointer].base
    }

    /// Whether a pointer's offset from its base is known only at run time.
    pub fn is_indexed(&self, pointer: Value) -> bool {
        self.pointers[pointer].is_indexed
    }

    /// What is done with all pointers of the same base.
    pub fn uses(&self, pointer: Value) -> Uses {
        self.pointers[self.base(pointer)].uses
    }

    /// The private variable that a pointer was made from.
    pub fn variable(&self, pointer: Value) -> Option<Value> {
        Some(self.base(pointer)).filter(|&base| matches!(self.f[base].op, Op::Alloca { .. }))
    }

    /// Whether two work-items that use this address can mean the same memory.
    pub fn is_shared(&self, pointer: Value) -> bool {
        matches!(self.f[self.base(pointer)].ty, Type::Ptr(Space::Global | Space::Local | Space::Constant))
    }

    /// The by-value arguments of a kernel that may be written.
    pub fn written_arguments(&self) -> Vec<Value> {
        let arguments = self.f.params().iter().zip(self.f.kernel.iter().flat_map(|kernel| &kernel.arguments));
        arguments
            .filter(|&(&param, it)| it.by_value.is_some() && self.uses(param).may_write())
            .map(|it| *it.0)
            .collect()
    }
}

/// Whether an instruction loads from a fixed place in a kernel's by-value argument. That cannot fault, and after the
/// `memory` pass it always gives the same.
pub fn reads_argument(f: &Function, load: &Inst) -> bool {
    let Some(kernel) = f.kernel.as_ref().filter(|_| matches!(load.op, Op::Load(_))) else { return false };
    let (base, offset) = f.base_and_offset(load.args[0]);
    let argument = f.params().iter().zip(&kernel.arguments).find(|&(&param, _)| param == base);
    !load.flags.contains(Flags::VOLATILE)
        && argument.is_some_and(|(_, it)| it.by_value.is_some() && offset.saturating_add(load.ty.size()) <= it.size)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::samples::*;

    #[test]
    fn a_stored_address_escapes_and_its_holder_does_not() {
        let mut f = shaped(&[&[]]);
        let (index, align) = (f.params()[1], Align::new(8));
        let mut b = f.at(Function::ENTRY);
        let (holder, held) = (b.alloca(Type::I64, 4, align), b.alloca(Type::I64, 4, align));
        let (fixed, indexed) = (b.offset(holder, 8), b.offset(holder, index));
        b.store(fixed, held, align, Flags::NONE);
        let loaded = b.load(b.ty(held), indexed, align, Flags::NONE);
        let memory = Memory::new(&f);
        assert_eq!((memory.uses(holder), memory.uses(held)), (Uses::STORED | Uses::LOADED_BY_INDEX, Uses::ESCAPES));
        assert_eq!([fixed, indexed, loaded].map(|it| memory.variable(it)), [Some(holder), Some(holder), None]);
    }
}
