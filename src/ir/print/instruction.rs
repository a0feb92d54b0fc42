//! One instruction as LLVM assembly. What LLVM has no instruction for becomes a call.

use super::{Printer, list, result_type, symbol};
use crate::ir::*;

fn lower_case(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}

fn flag_words(flags: Flags) -> String {
    let names = ["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "nsw", "nuw", "inbounds", "volatile"];
    names
        .iter()
        .enumerate()
        .filter(|(bit, _)| flags.bits() >> bit & 1 == 1)
        .fold(String::new(), |words, (_, name)| words + " " + name)
}

fn synchronization(scope: Scope, ordering: Ordering) -> String {
    let scope =
        if scope == Scope::CrossDevice { String::new() } else { format!("syncscope(\"{}\") ", lower_case(scope)) };
    scope + ordering_word(ordering)
}

fn ordering_word(ordering: Ordering) -> &'static str {
    match ordering {
        Ordering::Relaxed => "monotonic",
        Ordering::Acquire => "acquire",
        Ordering::Release => "release",
        Ordering::AcquireRelease => "acq_rel",
        Ordering::SeqCst => "seq_cst",
    }
}

fn type_code(ty: Type) -> String {
    match ty {
        Type::BOOL => "b".into(),
        Type::I8 => "c".into(),
        Type::I16 => "s".into(),
        Type::I32 => "i".into(),
        Type::I64 => "l".into(),
        Type::Half => "Dh".into(),
        Type::Float => "f".into(),
        Type::Double => "d".into(),
        Type::Ptr(_) => "Pv".into(),
        Type::Vector { lanes, .. } => format!("Dv{lanes}_{}", type_code(ty.lane())),
        other => format!("u{}{other}", other.to_string().len()),
    }
}

/// The name with its parameter types, as C++ would spell it, so that overloads differ.
fn mangled(name: &str, types: &[Type]) -> String {
    format!(
        "_Z{}{name}{}",
        name.len(),
        if types.is_empty() { "v".into() } else { types.iter().copied().map(type_code).collect::<String>() }
    )
}

fn overload(ty: Type) -> String {
    match ty {
        Type::BFloat => "bf16".into(),
        Type::Vector { lanes, .. } => format!("v{lanes}{}", overload(ty.lane())),
        Type::Ptr(space) => format!("p{}", space as u8),
        _ => format!("{}{}", if ty.is_int() { 'i' } else { 'f' }, ty.bits()),
    }
}

impl Printer<'_> {
    pub(super) fn instruction(&mut self, value: Value) {
        let text = self.operation(value);
        if self.f[value].ty == Type::Void {
            self.line(text)
        } else {
            self.line(format!("{} = {text}", self.name(value)))
        }
    }

    fn operation(&mut self, value: Value) -> String {
        use Op::*;
        let Inst { op, ty, flags, ref args, .. } = self.f[value];
        let (all, words) = (list(args.iter().map(|&arg| self.typed(arg))), flag_words(flags));
        let binary = |name: String| format!("{name} {}, {}", self.typed(args[0]), self.name(args[1]));
        let cast = |name: &str| format!("{name} {all} to {ty}");
        match op {
            Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor | FAdd | FSub | FMul
            | FDiv => binary(lower_case(op) + &words),
            ICmp(cmp) => binary(format!("icmp {}", lower_case(cmp))),
            FCmp(cmp) => binary(format!("fcmp {}", lower_case(cmp))),
            Math(self::Math::fmod) => binary("frem".into()),
            FNeg | Select | Freeze => format!("{}{words} {all}", lower_case(op)),
            Trunc | ZExt | SExt | Bitcast | PtrToInt | IntToPtr => cast(&lower_case(op)),
            FloatCast => cast(if ty.bits() < self.f[args[0]].ty.bits() { "fptrunc" } else { "fpext" }),
            FloatToUInt => cast("fptoui"),
            FloatToSInt => cast("fptosi"),
            UIntToFloat => cast("uitofp"),
            SIntToFloat => cast("sitofp"),
            SpaceCast => cast("addrspacecast"),
            Splat => {
                let first = self.name(value) + ".first";
                self.line(format!("{first} = insertelement {ty} poison, {all}, i64 0"));
                format!("shufflevector {ty} {first}, {ty} poison, {} zeroinitializer", Type::I32.like(ty))
            }
            Lane => format!("extractelement {all}"),
            WithLane => format!("insertelement {all}"),
            PtrAdd => format!("getelementptr{words} i8, {all}"),
            Element(size) => format!("getelementptr{words} [{size} x i8], {all}"),
            Alloca { element, count, align } => format!("alloca [{count} x {element}], align {}", align.bytes()),
            Load(align) => format!("load{words} {ty}, {all}, align {}", align.bytes()),
            Store(align) => {
                format!("store{words} {}, {}, align {}", self.typed(args[1]), self.typed(args[0]), align.bytes())
            }
            Atomic(kind, scope, ordering) => self.atomic(value, kind, scope, ordering),
            Fence(scope, semantics) => format!("fence {}", synchronization(scope, semantics.ordering)),
            Call(callee) => {
                let callee = &self.module[callee];
                format!("call spir_func {} {}({all})", result_type(&callee.returns), symbol(&callee.name))
            }
            Extract(index) => {
                let Call(callee) = self.f[args[0]].op else { unreachable!("only calls give tuples") };
                format!("extractvalue {} {}, {index}", result_type(&self.module[callee].returns), self.name(args[0]))
            }
            Op::PRINTF => {
                let format = self.f[args[0]].ty;
                self.declarations.insert(format!("declare i32 @printf({format}, ...)"));
                format!("call i32 ({format}, ...) @printf({all})")
            }
            _ => self.external(value),
        }
    }

    fn atomic(&mut self, value: Value, kind: Atomic, scope: Scope, ordering: Ordering) -> String {
        let Inst { ty, ref args, .. } = self.f[value];
        let align = Align::of(args.get(1).map_or(ty, |&operand| self.f[operand].ty)).bytes();
        let (pointer, sync) = (self.typed(args[0]), synchronization(scope, ordering.for_access(kind)));
        let name = match kind {
            Atomic::Load => return format!("load atomic {ty}, {pointer} {sync}, align {align}"),
            Atomic::Store => return format!("store atomic {}, {pointer} {sync}, align {align}", self.typed(args[1])),
            Atomic::CompareExchange => {
                let (pair, failure) = (self.name(value) + ".pair", ordering_word(ordering.for_access(Atomic::Load)));
                self.line(format!(
                    "{pair} = cmpxchg {pointer}, {}, {} {sync} {failure}, align {align}",
                    self.typed(args[2]),
                    self.typed(args[1])
                ));
                return format!("extractvalue {{ {ty}, i1 }} {pair}, 0");
            }
            Atomic::Exchange => "xchg",
            Atomic::SMin => "min",
            Atomic::SMax => "max",
            Atomic::IncWrap => "uinc_wrap",
            Atomic::DecWrap => "udec_wrap",
            Atomic::SubCond => "usub_cond",
            Atomic::SubSat => "usub_sat",
            _ => &lower_case(kind),
        };
        format!("atomicrmw {name} {pointer}, {} {sync}, align {align}", self.typed(args[1]))
    }

    fn external(&mut self, value: Value) -> String {
        let Inst { op, ty, flags, ref args, .. } = self.f[value];
        let mut operands: Vec<(Type, String)> = args.iter().map(|&arg| (self.f[arg].ty, self.name(arg))).collect();
        let number = |value: u32| (Type::I32, value.to_string());
        let intrinsic = |name: &str| format!("llvm.{name}.{}", overload(ty));
        let (name, overloaded) = match op {
            Op::MemCopy(..) | Op::MemMove(..) | Op::MemSet(_) => {
                let name = if let Op::MemCopy(..) = op {
                    "memcpy"
                } else if let Op::MemSet(_) = op {
                    "memset"
                } else {
                    "memmove"
                };
                let types = operands
                    .iter()
                    .filter(|it| it.0 != Type::I8)
                    .fold(String::new(), |text, it| text + "." + &overload(it.0));
                operands.push((Type::BOOL, flags.contains(Flags::VOLATILE).to_string()));
                (format!("llvm.{name}{types}"), false)
            }
            Op::Math(math @ (Math::clz | Math::ctz)) => {
                operands.push((Type::BOOL, "false".into()));
                (intrinsic(if math == Math::clz { "ctlz" } else { "cttz" }), false)
            }
            Op::Math(Math::popcount) => (intrinsic("ctpop"), false),
            Op::Math(Math::fmin) => (intrinsic("minnum"), false),
            Op::Math(Math::fmax) => (intrinsic("maxnum"), false),
            Op::Math(
                math @ (Math::fma
                | Math::sqrt
                | Math::fabs
                | Math::copysign
                | Math::floor
                | Math::ceil
                | Math::trunc
                | Math::rint
                | Math::round),
            ) => (intrinsic(&lower_case(math)), false),
            Op::Math(math) => (format!("__spirv_ocl_{math:?}"), true),
            Op::BuiltIn(variable, component) => {
                operands.extend(built_in_shape(variable).filter(|shape| shape.1).map(|_| number(component.into())));
                (format!("__spirv_BuiltIn{variable:?}"), false)
            }
            Op::Barrier(meet, scope, semantics) => {
                operands.extend([meet as u32, scope as u32, semantics.bits()].map(number));
                ("__spirv_ControlBarrier".into(), false)
            }
            Op::Group(group, scope) => {
                let (name, detail) = match group {
                    Group::Reduce(reduction, scan) => (format!("{reduction:?}"), Some(scan as u32)),
                    Group::ReduceActive(reduction, scan) => (format!("NonUniform{reduction:?}"), Some(scan as u32)),
                    Group::Ballot(word) => ("BallotWord".into(), Some(word.into())),
                    _ => (format!("{group:?}"), None),
                };
                operands.splice(0..0, [Some(scope as u32), detail].into_iter().flatten().map(number));
                (format!("__spirv_Group{name}"), true)
            }
            Op::Import(index) => (self.module.imports[index as usize].clone(), false),
            Op::Intrinsic(which) => (format!("spirvgen.{}.{}", lower_case(which), overload(ty)), true),
            _ => unreachable!("{op:?} stands in no block"),
        };
        let types: Vec<Type> = operands.iter().map(|operand| operand.0).collect();
        let name = symbol(&if overloaded { mangled(&name, &types) } else { name });
        self.declarations.insert(format!("declare {ty} {name}({})", list(types)));
        format!("call {ty} {name}({})", list(operands.iter().map(|(ty, value)| format!("{ty} {value}"))))
    }
}
