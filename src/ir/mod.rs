//! The IR that every stage shares: scalar SSA, with block parameters in place of phis.

mod builder;
mod contents;
mod fold;
mod function;
mod op;
pub mod print;
mod types;
mod vectors;
pub mod verify;
pub mod walk;

pub use builder::{Builder, Operand, Rewrite};
pub use contents::{Contents, Part};
pub use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
pub use fold::{evaluate, sign_extend};
pub use function::{Block, Edge, Exit, ExitKind, Function, Inst, ParamInputs, TooLarge, Value, Values, too_large};
pub use op::*;
pub use types::{Layout, Space, Type};

/// Declares a `u32` index that is a type of its own.
macro_rules! index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        cranelift_entity::entity_impl!($name);
    };
}
pub(crate) use index;

index!(FunctionId);
index!(GlobalId);
index!(
    /// The input's instruction that something came from, or 0. Only a message or a line table looks it up.
    Loc
);

/// The most instructions that a function may grow to, so that a hostile input is refused quickly.
pub const MAX_INSTRUCTIONS: usize = 2_000_000;

#[derive(Default)]
pub struct Module {
    pub data_layout: String,
    pub globals: Vec<Global>,
    pub functions: Vec<Function>,
    pub imports: Vec<String>,
}

#[derive(Clone)]
pub struct Global {
    pub name: String,
    pub space: Space,
    pub size: u64,
    pub align: u32,
    pub read_only: bool,
    pub contents: Contents,
    /// In the order of their offsets.
    pub pointers: Vec<Relocation>,
    /// The type that the variable is an array of. Drivers optimize better when it is the type in use.
    pub element: Type,
    pub loc: Loc,
}

/// Says that a global starts with the address `target + addend` at `offset`.
#[derive(Clone, Copy)]
pub struct Relocation {
    pub offset: u64,
    pub target: GlobalId,
    pub addend: i64,
}

/// What the host sees of an entry point.
#[derive(Clone, Default)]
pub struct Kernel {
    pub arguments: Vec<Argument>,
    pub group_size: Option<[u32; 3]>,
    pub group_size_hint: Option<[u32; 3]>,
    pub sub_group_size: Option<u32>,
    /// Asks the driver not to vectorize across work-items.
    pub has_own_vectors: bool,
}

#[derive(Clone)]
pub struct Argument {
    pub name: String,
    /// The type as the input spells it, if the caller wants a description.
    pub source_type: String,
    pub size: u64,
    pub align: u32,
    /// The parameter then points to a private copy of the argument.
    pub by_value: Option<Layout>,
    pub no_alias: bool,
    pub read_only: bool,
}

impl Global {
    pub fn zeroed(name: &str, space: Space, size: u64, element: Type) -> Self {
        Self {
            name: name.to_owned(),
            space,
            size,
            align: element.size() as u32,
            read_only: false,
            contents: Contents::default(),
            pointers: Vec::new(),
            element,
            loc: Loc::default(),
        }
    }
}

/// A call of one of the driver's functions, which is added to a module's `imports`.
pub fn import(imports: &mut Vec<String>, name: &str) -> Op {
    let index = imports.iter().position(|known| known == name).unwrap_or_else(|| {
        imports.push(name.to_owned());
        imports.len() - 1
    });
    Op::Import(index as u32)
}

impl Module {
    pub fn add_global(&mut self, global: Global) -> GlobalId {
        self.globals.push(global);
        GlobalId::new(self.globals.len() - 1)
    }

    pub fn add_function(&mut self, function: Function) -> FunctionId {
        self.functions.push(function);
        FunctionId::new(self.functions.len() - 1)
    }

    pub fn function_ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.len()).map(FunctionId::new)
    }

    pub fn kernels(&self) -> impl Iterator<Item = FunctionId> + '_ {
        self.function_ids().filter(|&id| self[id].kernel.is_some())
    }

    /// The functions that `roots` reach, callees before callers. A call that closes a cycle is not followed.
    pub fn callees_first(&self, roots: impl IntoIterator<Item = FunctionId>) -> Vec<FunctionId> {
        walk::postorder(roots, |id| self[id].calls().map(|(_, callee)| callee))
    }

    /// The functions that pass `test`, and those that call one at any depth.
    pub fn reaches(&self, test: impl Fn(&Function) -> bool) -> EntitySet<FunctionId> {
        let mut found = EntitySet::new();
        for id in self.callees_first(self.kernels()) {
            if test(&self[id]) || self[id].calls().any(|(_, callee)| found.contains(callee)) {
                found.insert(id);
            }
        }
        found
    }

    /// The globals that a kernel can touch, each after those that it points to.
    pub fn globals_of(&self, kernel: FunctionId) -> Vec<GlobalId> {
        self.with_targets(self.callees_first([kernel]).into_iter().flat_map(|id| self[id].globals()))
    }

    /// The same for all functions.
    pub fn used_globals(&self) -> Vec<GlobalId> {
        self.with_targets(self.functions.iter().filter(|_| !self.globals.is_empty()).flat_map(Function::globals))
    }

    fn with_targets(&self, roots: impl Iterator<Item = GlobalId>) -> Vec<GlobalId> {
        walk::postorder(roots, |id| self[id].pointers.iter().map(|pointer| pointer.target))
    }
}

/// Lets a typed index select from one field of its owner.
macro_rules! arena {
    ($owner:ty, $field:ident, $index:ty, $item:ty) => {
        impl std::ops::Index<$index> for $owner {
            type Output = $item;
            fn index(&self, id: $index) -> &$item {
                &self.$field[id.index()]
            }
        }

        impl std::ops::IndexMut<$index> for $owner {
            fn index_mut(&mut self, id: $index) -> &mut $item {
                &mut self.$field[id.index()]
            }
        }
    };
}
pub(crate) use arena;

arena!(Module, functions, FunctionId, Function);
arena!(Module, globals, GlobalId, Global);
