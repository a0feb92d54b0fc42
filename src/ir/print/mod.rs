//! Prints a module as LLVM assembly, which LLVM can read and run.

mod instruction;

use super::*;
use std::collections::BTreeSet;
use std::fmt::{self, Display, Write};

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Int(bits) => write!(out, "i{bits}"),
            Self::Ptr(Space::Private) => out.write_str("ptr"),
            Self::Ptr(space) => write!(out, "ptr addrspace({})", space as u8),
            Self::Vector { lanes, .. } => write!(out, "<{lanes} x {}>", self.lane()),
            other => out.write_str(&format!("{other:?}").to_lowercase()),
        }
    }
}

fn escaped(bytes: &[u8]) -> String {
    let plain = |byte: u8| (b' '..=b'~').contains(&byte) && !b"\"\\".contains(&byte);
    bytes.iter().map(|&byte| if plain(byte) { char::from(byte).to_string() } else { format!("\\{byte:02X}") }).collect()
}

fn symbol(name: &str) -> String {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._$".contains(&byte));
    if is_plain && !name.starts_with(char::is_numeric) {
        format!("@{name}")
    } else {
        format!("@\"{}\"", escaped(name.as_bytes()))
    }
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn result_type(types: &[Type]) -> String {
    match types {
        [] => "void".into(),
        [ty] => ty.to_string(),
        _ => format!("{{ {} }}", list(types)),
    }
}

pub fn module(module: &Module) -> String {
    let mut text =
        format!("target datalayout = \"{}\"\ntarget triple = \"spir64-unknown-unknown\"\n\n", module.data_layout);
    for id in module.used_globals() {
        text += &global(module, &module[id]);
    }
    let mut declarations = BTreeSet::new();
    for f in &module.functions {
        Printer::new(module, f, &mut text, &mut declarations).function();
    }
    declarations.into_iter().fold(text + "\n", |text, declaration| text + &declaration + "\n")
}

fn global(module: &Module, global: &Global) -> String {
    let field = |part: Part| match part {
        Part::Zeros(length) => (format!("[{length} x i8]"), "zeroinitializer".into()),
        Part::Bytes(range) => {
            let data: Vec<u8> = range.map(|offset| global.contents.byte(offset)).collect();
            (format!("[{} x i8]", data.len()), format!("c\"{}\"", escaped(&data)))
        }
        Part::Pointer(Relocation { target, addend, .. }) => {
            let ty = Type::Ptr(module[target].space);
            (ty.to_string(), format!("getelementptr (i8, {ty} {}, i64 {addend})", symbol(&module[target].name)))
        }
    };
    let mut fields: Vec<(String, String)> = global.parts(global.size).into_iter().map(field).collect();
    let (ty, contents) = match global.space {
        Space::Local => (format!("[{} x i8]", global.size), "undef".into()),
        _ if fields.len() <= 1 => fields.pop().unwrap_or_else(|| field(Part::Zeros(0))),
        _ => {
            let values = list(fields.iter().map(|(ty, value)| format!("{ty} {value}")));
            (format!("<{{ {} }}>", list(fields.iter().map(|field| &field.0))), format!("<{{ {values} }}>"))
        }
    };
    let kind = if global.read_only { "constant" } else { "global" };
    format!(
        "{} = internal addrspace({}) {kind} {ty} {contents}, align {}\n",
        symbol(&global.name),
        global.space as u8,
        global.align
    )
}

struct Printer<'a> {
    module: &'a Module,
    f: &'a Function,
    text: &'a mut String,
    declarations: &'a mut BTreeSet<String>,
    /// Values are numbered in the order that they are printed, so that a snapshot only changes with the code.
    numbers: Vec<usize>,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, f: &'a Function, text: &'a mut String, declarations: &'a mut BTreeSet<String>) -> Self {
        let mut numbers = vec![0; f.values.len()];
        let defined = f.blocks.iter().flat_map(|block| block.params.iter().chain(&block.insts));
        defined
            .filter(|&&value| f[value].ty != Type::Void)
            .enumerate()
            .for_each(|(number, value)| numbers[value.index()] = number);
        Self { module, f, text, declarations, numbers }
    }

    fn line(&mut self, line: impl Display) {
        _ = writeln!(self.text, "  {line}");
    }

    fn name(&self, value: Value) -> String {
        match self.f[value] {
            Inst { op: Op::Const(_), ty, .. } if ty.is_vector() => {
                format!("splat ({} {})", ty.lane(), self.name_as(value, ty.lane()))
            }
            Inst { ty, .. } => self.name_as(value, ty),
        }
    }

    fn name_as(&self, value: Value, ty: Type) -> String {
        let Inst { op, ref args, .. } = self.f[value];
        match (op, ty) {
            (Op::Const(bits), Type::BOOL) => (bits == 1).to_string(),
            (Op::Const(_), Type::Ptr(_)) => "null".into(),
            (Op::Const(bits), Type::Half) => format!("0xH{bits:04X}"),
            (Op::Const(bits), Type::BFloat) => format!("0xR{bits:04X}"),
            (Op::Const(bits), Type::Double) => format!("0x{bits:016X}"),
            // LLVM writes a float as the double of the same value. A cast would make a signalling NaN quiet.
            (Op::Const(bits), Type::Float) => match f32::from_bits(bits as u32) {
                nan if nan.is_nan() => {
                    format!("0x{:016X}", bits >> 31 << 63 | Type::Double.infinity() | (bits & 0x7f_ffff) << 29)
                }
                number => format!("0x{:016X}", f64::from(number).to_bits()),
            },
            (Op::Const(bits), _) => sign_extend(bits, ty).to_string(),
            (Op::WideConst, _) => args
                .iter()
                .rev()
                .fold("u0x".into(), |text, &limb| format!("{text}{:016X}", self.f.bits(limb).unwrap_or(0))),
            (Op::Global(id), _) => match (symbol(&self.module[id].name), Type::Ptr(self.module[id].space)) {
                (name, home) if home == ty => name,
                (name, home) => format!("addrspacecast ({home} {name} to {ty})"),
            },
            _ => format!("%v{}", self.numbers[value.index()]),
        }
    }

    fn typed(&self, value: Value) -> String {
        format!("{} {}", self.f[value].ty, self.name(value))
    }

    fn function(&mut self) {
        let f = self.f;
        let param = |(index, &param): (usize, &Value)| match f
            .kernel
            .as_ref()
            .and_then(|it| it.arguments.get(index)?.by_value.as_ref())
        {
            Some(layout) => {
                let field =
                    |&(ty, count): &(Type, u64)| if count == 1 { ty.to_string() } else { format!("[{count} x {ty}]") };
                format!("ptr byval({{ {} }}) {}", list(layout.runs.iter().map(field)), self.name(param))
            }
            None => self.typed(param),
        };
        let params = list(f.params().iter().enumerate().map(param));
        let convention = if f.kernel.is_some() { "spir_kernel" } else { "internal spir_func" };
        _ = writeln!(self.text, "\ndefine {convention} {} {}({params}) {{", result_type(&f.returns), symbol(&f.name));
        let incoming = f.incoming_edges();
        for block in f.block_ids() {
            _ = writeln!(self.text, "b{}:", block.index());
            for (index, &param) in f[block].params.iter().enumerate().filter(|_| block != Function::ENTRY) {
                let input =
                    |(from, edge): &(Block, &Edge)| format!("[ {}, %b{} ]", self.name(edge.args[index]), from.index());
                self.line(format!(
                    "{} = phi {} {}",
                    self.name(param),
                    f[param].ty,
                    list(incoming[block].iter().map(input))
                ));
            }
            f[block].insts.iter().for_each(|&value| self.instruction(value));
            self.exit(block);
        }
        *self.text += "}\n";
    }

    fn exit(&mut self, block: Block) {
        let Exit { kind, args, edges, .. } = &self.f[block].exit;
        let label = |edge: &Edge| format!("label %b{}", edge.to.index());
        let text = match (kind, &args[..]) {
            (ExitKind::Jump, _) => format!("br {}", label(&edges[0])),
            (ExitKind::Branch, _) => format!("br {}, {}", self.typed(args[0]), list(edges.iter().map(label))),
            (ExitKind::Switch, _) => {
                let cases = args
                    .iter()
                    .zip(edges)
                    .skip(1)
                    .map(|(&case, edge)| format!(" {}, {}", self.typed(case), label(edge)));
                format!(
                    "switch {}, {} [{} ]",
                    self.typed(args[0]),
                    label(&edges[0]),
                    cases.collect::<Vec<_>>().concat()
                )
            }
            (ExitKind::Fail, _) => "unreachable".into(),
            (ExitKind::Return, []) => "ret void".into(),
            (ExitKind::Return, &[value]) => format!("ret {}", self.typed(value)),
            (ExitKind::Return, _) => {
                let (ty, mut tuple) = (result_type(&self.f.returns), "poison".to_owned());
                for (index, &value) in args.iter().enumerate() {
                    let next = format!("%r{}.{index}", block.index());
                    self.line(format!("{next} = insertvalue {ty} {tuple}, {}, {index}", self.typed(value)));
                    tuple = next;
                }
                format!("ret {ty} {tuple}")
            }
        };
        self.line(text);
    }
}
