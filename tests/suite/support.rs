//! Small modules for the tests of messages and output forms, and questions to ask of the result.

use std::path::{Path, PathBuf};

use harness::{Settings, must};
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Op, StorageClass};

/// A kernel `@k(%p, %n)` around `body`, followed by `rest`. An instruction can stand at one of two places in Julia:
/// `!dbg !10` is [`INLINED`] and `!dbg !20` is [`DIRECT`].
pub fn kernel(body: &str, rest: &str) -> String {
    harness::module(&format!(
        r#"define spir_kernel void @k(ptr addrspace(1) %p, i64 %n) !dbg !4 {{
top:
  {body}
  ret void
}}
{rest}
!llvm.module.flags = !{{!0}}
!llvm.dbg.cu = !{{!1}}
!0 = !{{i32 2, !"Debug Info Version", i32 3}}
!1 = distinct !DICompileUnit(language: DW_LANG_Julia, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "model.jl", directory: ".")
!3 = !DISubroutineType(types: !{{}})
!4 = distinct !DISubprogram(name: "step!", file: !2, type: !3, spFlags: DISPFlagDefinition, unit: !1)
!5 = distinct !DISubprogram(name: "flux;", file: !2, type: !3, spFlags: DISPFlagDefinition, unit: !1)
!6 = distinct !DISubprogram(name: "limit;", file: !7, type: !3, spFlags: DISPFlagDefinition, unit: !1)
!7 = !DIFile(filename: "limiters.jl", directory: ".")
!8 = !DILocation(line: 31, scope: !4)
!9 = !DILocation(line: 12, scope: !5, inlinedAt: !8)
!10 = !DILocation(line: 7, scope: !6, inlinedAt: !9)
!20 = !DILocation(line: 40, scope: !4)
"#
    ))
}

pub const INLINED: &str =
    " [1] limit\n   @ limiters.jl:7 [inlined]\n [2] flux\n   @ model.jl:12 [inlined]\n [3] step!\n   @ model.jl:31\n";
pub const DIRECT: &str = " [1] step!\n   @ model.jl:40\n";

/// The message that refuses `module`. A bug in the compiler is no refusal.
#[track_caller]
pub fn refusal(module: impl AsRef<[u8]>, settings: Settings) -> String {
    let Err(error) = spirvgen::compile(module.as_ref(), &harness::options(settings)) else { panic!("it compiled") };
    let message = error.to_string();
    assert!(!message.contains("internal error"), "{message}");
    message
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// Runs one of LLVM's tools on `input`, and gives its output.
pub fn llvm(tool: &str, arguments: &[&str], input: impl AsRef<[u8]>) -> Vec<u8> {
    let file = file(input);
    must(harness::finish(harness::tool("llvm", tool).args(arguments).arg(&file).args(["-o", "-"])).success())
}

pub fn file(contents: impl AsRef<[u8]>) -> tempfile::TempPath {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, contents).unwrap();
    path
}

/// The tool or the library: from the folder that `SPIRVGEN_BUILD` names, or else `debug`, which Cargo built for the tests.
pub fn product(debug: &Path) -> PathBuf {
    let name = debug.file_name().unwrap();
    std::env::var_os("SPIRVGEN_BUILD").map_or(debug.into(), |folder| harness::path(folder).join(name))
}

/// The files of a folder of the checkout that have this extension, in order, each after its name without it.
pub fn files(folder: &str, extension: &str) -> Vec<(String, PathBuf)> {
    let paths = must(std::fs::read_dir(harness::path(folder))).map(|entry| must(entry).path());
    let named = |path: PathBuf| (path.file_stem().unwrap().display().to_string(), path);
    let mut files: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == extension)).map(named).collect();
    assert!(!files.is_empty(), "{folder} has no .{extension} file");
    files.sort();
    files
}

/// The corpus cases whose name starts with one of `prefixes`.
pub fn cases(prefixes: &[&str]) -> Vec<String> {
    let mut names = harness::corpus::names();
    names.retain(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)));
    assert!(!names.is_empty(), "no case starts with {prefixes:?}");
    names
}

/// Parsed SPIR-V.
pub struct Spirv(pub Module);

impl Spirv {
    pub fn parse(bytes: &[u8]) -> Self {
        Self(must(rspirv::dr::load_bytes(bytes)))
    }

    /// Compiles and validates.
    #[track_caller]
    pub fn of(module: impl AsRef<[u8]>, settings: Settings) -> Self {
        Self::parse(&must(harness::compile(module, settings)))
    }

    pub fn all(&self, op: Op) -> impl Iterator<Item = &Instruction> {
        self.0.all_inst_iter().filter(move |instruction| instruction.class.opcode == op)
    }

    pub fn has(&self, op: Op) -> bool {
        self.all(op).next().is_some()
    }

    pub fn definition(&self, id: &Operand) -> &Instruction {
        self.0.all_inst_iter().find(|instruction| instruction.result_id == id.id_ref_any()).expect("a defined id")
    }

    pub fn type_of(&self, id: &Operand) -> &Instruction {
        self.definition(&Operand::IdRef(self.definition(id).result_type.expect("a value")))
    }

    pub fn constant(&self, id: &Operand) -> u32 {
        self.definition(id).operands.first().map_or(0, Operand::unwrap_literal_bit32)
    }

    pub fn has_pointers_to(&self, class: StorageClass) -> bool {
        self.all(Op::TypePointer).any(|pointer| pointer.operands[0] == class.into())
    }

    /// The strings among the operands of every `op`.
    pub fn strings(&self, op: Op) -> Vec<&str> {
        let operands = self.all(op).flat_map(|instruction| &instruction.operands);
        operands.filter_map(|it| if let Operand::LiteralString(text) = it { Some(&**text) } else { None }).collect()
    }

    pub fn capabilities(&self) -> Vec<String> {
        self.all(Op::Capability).map(|it| format!("{:?}", it.operands[0].unwrap_capability())).collect()
    }
}
