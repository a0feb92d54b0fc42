//! LLVM bitcode or text to our IR. No other module knows LLVM.

mod builtins;
mod constants;
mod function;
mod globals;
mod groups;
mod instructions;
mod intrinsics;
mod kernel;
mod mangled;
mod memory;
mod nesting;
mod producer;
mod read;
mod sync;
mod sys;
mod types;
mod vectors;

use crate::ir::{self, EntityRef, FunctionId, GlobalId, Loc};
use crate::report::{Frame, Refusal, Report};
use crate::target::Target;
pub use inkwell::context::Context;
use once_cell::sync::Lazy;
pub use read::DATA_LAYOUT;
use rustc_hash::{FxHashMap, FxHashSet};
use sys::{AttributeKind, DataLayout, Val};

type Result<T> = std::result::Result<T, Refusal>;

const SPIR_KERNEL: u32 = 76;

struct Attributes {
    align: AttributeKind,
    by_value: AttributeKind,
    no_alias: AttributeKind,
    no_inline: AttributeKind,
    read_only: AttributeKind,
}

static ATTRIBUTES: Lazy<Attributes> = Lazy::new(|| Attributes {
    align: AttributeKind::named("align"),
    by_value: AttributeKind::named("byval"),
    no_alias: AttributeKind::named("noalias"),
    no_inline: AttributeKind::named("noinline"),
    read_only: AttributeKind::named("readonly"),
});

/// A verified LLVM module.
pub struct Source<'c>(sys::Module<'c>);

/// Finds source lines. Debug information is not touched until one is asked for.
#[derive(Default)]
pub struct Lines<'m> {
    /// The instruction of each [`Loc`] but the first.
    instructions: Vec<Val<'m>>,
    /// The first call to each function.
    callers: FxHashMap<Val<'m>, Val<'m>>,
}

struct Importer<'m, 'a> {
    target: &'a Target,
    report: &'a mut Report,
    /// Whether to spell out the types of kernel arguments.
    describe: bool,
    types: types::Types<'m>,
    module: ir::Module,
    lines: Lines<'m>,
    /// By [`FunctionId`]: each function that is needed, and whether as a kernel.
    needed: Vec<(Val<'m>, bool)>,
    functions: FxHashMap<Val<'m>, FunctionId>,
    globals: FxHashMap<Val<'m>, GlobalId>,
    global_bytes: u64,
    uninitialized: Vec<(Val<'m>, GlobalId)>,
    names: FxHashSet<String>,
}

impl<'c> Source<'c> {
    pub fn read(context: &'c Context, input: &[u8]) -> std::result::Result<Self, String> {
        let source = Self(read::read(context, input)?);
        if source.kernels().next().is_none() {
            return Err(
                "the module has no kernel: no function is defined with the spir_kernel calling convention".into()
            );
        }
        Ok(source)
    }

    fn kernels(&self) -> impl Iterator<Item = Val<'_>> {
        sys::functions(&self.0).filter(|f| f.calling_convention() == SPIR_KERNEL && !f.is_declaration())
    }

    /// Imports the kernels and what they use. What is refused is left out, so that all errors are found.
    pub fn import(&self, target: &Target, describe: bool, report: &mut Report) -> (ir::Module, Lines<'_>) {
        report.pass = "import";
        let mut importer = Importer {
            target,
            report,
            describe,
            types: types::Types::new(DataLayout::of(&self.0)),
            module: ir::Module { data_layout: read::data_layout_text(&self.0), ..ir::Module::default() },
            lines: Lines { instructions: Vec::with_capacity(256), ..Lines::default() },
            needed: self.kernels().map(|kernel| (kernel, true)).collect(),
            functions: FxHashMap::default(),
            globals: FxHashMap::default(),
            global_bytes: 0,
            uninitialized: Vec::new(),
            names: self.kernels().map(|kernel| kernel.name().into_owned()).collect(),
        };
        while let Some(&(source, is_kernel)) = importer.needed.get(importer.module.functions.len()) {
            let function = importer.import_function(source, is_kernel);
            importer.module.add_function(function);
        }
        importer.initialize_globals();
        importer.set_sub_group_sizes(sys::functions(&self.0));
        (importer.module, importer.lines)
    }
}

impl<'m> Importer<'m, '_> {
    /// The function's id. Its body is imported later.
    fn need_function(&mut self, function: Val<'m>, call: Val<'m>) -> FunctionId {
        *self.functions.entry(function).or_insert_with(|| {
            if function.calling_convention() != SPIR_KERNEL {
                self.lines.callers.insert(function, call);
            }
            self.needed.push((function, false));
            FunctionId::new(self.needed.len() - 1)
        })
    }

    /// A name of its own that is the same in every Julia process.
    fn stable_name(&mut self, name: &str) -> String {
        let name = name.replace('\0', "");
        let stem = match without_counter(&name) {
            "" => "unnamed",
            stem => stem,
        };
        let mut unique = stem.to_owned();
        for number in self.names.len().. {
            if self.names.insert(unique.clone()) {
                break;
            }
            unique = format!("{stem}_{number}");
        }
        unique
    }
}

/// Cuts the numbers that Julia and LLVM append to make names unique: `julia_f_2563`, `_j_const#1`, `x.3`.
fn without_counter(mut name: &str) -> &str {
    loop {
        let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
        match stem.strip_suffix(['_', '.', '#']) {
            Some(shorter) if stem.len() < name.len() => name = shorter,
            _ if name.starts_with("_j_") => return stem,
            _ => return name,
        }
    }
}

/// A kernel's symbol spells out the types of its arguments, so its name in Julia comes first.
fn describe_function(function: Val) -> String {
    let symbol = function.name();
    match mangled::parse(&symbol).name {
        _ if function.calling_convention() != SPIR_KERNEL => symbol.into_owned(),
        name if name == symbol => format!("kernel {name}"),
        name => format!("kernel {name} ({symbol})"),
    }
}

impl<'m> Lines<'m> {
    fn add(&mut self, instruction: Val<'m>) -> Loc {
        self.instructions.push(instruction);
        Loc::new(self.instructions.len())
    }

    fn instruction(&self, loc: Loc) -> Option<Val<'m>> {
        self.instructions.get(loc.index().checked_sub(1)?).copied()
    }

    /// The innermost file and line.
    pub fn line(&self, loc: Loc) -> Option<(String, u32)> {
        let (_, file, line) = self.instruction(loc)?.source_lines().next()?;
        (line > 0).then_some((file, line))
    }

    /// The calls that lead from a kernel to `loc`, innermost first. Without debug information they are functions.
    pub fn trace(&self, loc: Loc) -> Vec<Frame> {
        const MAX_FRAMES: usize = 100;
        let mut frames = Vec::new();
        let calls = std::iter::successors(self.instruction(loc), |inst| self.callers.get(&inst.function()).copied());
        for instruction in calls.take(MAX_FRAMES) {
            let before = frames.len();
            // Julia ends the name of an inlined function with a semicolon.
            frames.extend(instruction.source_lines().take(MAX_FRAMES).map(|(function, file, line)| Frame {
                function: function.trim_end_matches(';').to_owned(),
                file,
                line,
                inlined: true,
            }));
            match frames[before..].last_mut() {
                Some(outermost) => outermost.inlined = false,
                None => {
                    let function = describe_function(instruction.function());
                    frames.push(Frame { function, file: String::new(), line: 0, inlined: false });
                }
            }
        }
        frames
    }
}
