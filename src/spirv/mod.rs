//! Verified IR to SPIR-V words. Capabilities and extensions follow from what is written.
//!
//! rspirv supplies the grammar. Its builder is not used: it allocates for each instruction and searches
//! for each type, which costs more than the whole of the rest.

mod function;
mod globals;
mod instruction;
mod writer;

use crate::ir::{BuiltIn, EntityRef, FunctionId, Loc, Module};
use crate::target::Target;
use rspirv::spirv::{
    AddressingModel, Capability, ExecutionMode, ExecutionModel, MAGIC_NUMBER, MemoryModel, Op, SourceLanguage,
};
use writer::{Id, Section, Writer};

/// Gives the file and line of a location, if lines are wanted and known.
pub type LineTable<'a> = Option<&'a dyn Fn(Loc) -> Option<(String, u32)>>;

pub struct Binary {
    pub bytes: Vec<u8>,
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<&'static str>,
}

struct Emitter<'a> {
    module: &'a Module,
    target: &'a Target,
    lines: LineTable<'a>,
    out: Writer,
    /// The id of the first function. The others follow.
    first_function: Id,
    /// Zero until a global or an import is written.
    globals: Vec<Id>,
    imports: Vec<Id>,
    built_ins: Vec<(BuiltIn, Id)>,
    /// The variables that each function names.
    variables_of: Vec<Vec<Id>>,
    /// Whether any initializer holds an address.
    has_relocations: bool,
}

pub fn emit(module: &Module, target: &Target, lines: LineTable) -> Binary {
    let mut out = Writer::new(module.functions.iter().map(|f| f.values.len()).sum());
    let first_function = out.ids(module.functions.len());
    let (globals, imports) = (vec![0; module.globals.len()], vec![0; module.imports.len()]);
    let mut emitter = Emitter {
        module,
        target,
        lines,
        out,
        first_function,
        globals,
        imports,
        built_ins: Vec::new(),
        variables_of: Vec::new(),
        has_relocations: module.globals.iter().any(|global| !global.pointers.is_empty()),
    };
    emitter.write_globals();
    (0..module.functions.len()).for_each(|index| emitter.function(FunctionId::new(index)));
    emitter.finish()
}

impl Emitter<'_> {
    fn function_id(&self, id: FunctionId) -> Id {
        self.first_function + id.index() as u32
    }

    fn entry_point(&mut self, id: FunctionId, entries: &mut Section, modes: &mut Section) {
        let (f, function) = (&self.module[id], self.function_id(id));
        let mut interface: Vec<Id> =
            self.module.callees_first([id]).iter().flat_map(|it| &self.variables_of[it.index()]).copied().collect();
        if self.has_relocations {
            interface.extend(self.module.globals_of(id).iter().map(|global| self.globals[global.index()]));
        }
        // Before 1.4 the interface is the built-in variables alone.
        interface
            .retain(|&variable| self.target.version.0 >= 4 || self.built_ins.iter().any(|known| known.1 == variable));
        interface.sort_unstable();
        interface.dedup();
        entries.with_text(Op::EntryPoint, &[ExecutionModel::Kernel as u32, function], &f.name, &interface);

        let kernel = f.kernel.as_ref().expect("an entry point is a kernel");
        let mut mode =
            |mode: ExecutionMode, values: &[u32]| modes.joined(Op::ExecutionMode, &[function, mode as u32], values);
        mode(ExecutionMode::ContractionOff, &[]);
        kernel.group_size.inspect(|size| mode(ExecutionMode::LocalSize, size));
        kernel.group_size_hint.inspect(|size| mode(ExecutionMode::LocalSizeHint, size));
        if kernel.has_own_vectors {
            const FOUR_FLOATS: u32 = 4 << 16 | 5;
            mode(ExecutionMode::VecTypeHint, &[FOUR_FLOATS]);
        }
        if let Some(size) = kernel.sub_group_size {
            mode(ExecutionMode::SubgroupSize, &[size]);
            self.out.require(Capability::SubgroupDispatch);
        }
    }

    fn finish(mut self) -> Binary {
        let (mut entries, mut modes, mut head) = (Section::default(), Section::default(), Section::default());
        self.module.kernels().for_each(|id| self.entry_point(id, &mut entries, &mut modes));
        let out = self.out;
        head.0.extend([MAGIC_NUMBER, 1 << 16 | u32::from(self.target.version.0) << 8, 0, out.bound(), 0]);
        out.capabilities.iter().for_each(|&capability| head.put(Op::Capability, &[capability as u32]));
        out.extensions.iter().for_each(|name| head.with_text(Op::Extension, &[], name, &[]));
        head.with_text(Op::ExtInstImport, &[Writer::OPENCL_STD], "OpenCL.std", &[]);
        head.put(Op::MemoryModel, &[AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32]);
        // Not OpenCL C++: under that, PoCL gives all groups one copy of each local variable.
        let mut source = out.strings;
        source.put(Op::Source, &[SourceLanguage::OpenCL_C as u32, 200_000]);
        let sections =
            [head, entries, modes, source, out.names, out.decorations, out.declarations, out.imports, out.code];
        let mut words = Vec::with_capacity(sections.iter().map(|section| section.0.len()).sum());
        sections.iter().for_each(|section| words.extend(section.0.iter().map(|word| word.to_le_bytes())));
        let bytes = words.into_flattened();
        Binary { bytes, capabilities: out.capabilities, extensions: out.extensions }
    }
}
