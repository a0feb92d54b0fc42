//! Calls to `llvm.*`.

use super::Result;
use super::function::Body;
use super::instructions::fast_math;
use super::sys::Val;
use super::types::scalar;
use crate::ir::{Intrinsic::*, *};
use crate::report::Refusal;
use smallvec::smallvec;

/// An intrinsic that is one operation on each lane, and how many of its arguments are operands.
fn lane_operation(name: &str, suffix: &str, flags: Flags) -> Option<(Op, usize)> {
    let signed = name.starts_with('s');
    let intrinsic = |intrinsic, count| Some((Op::Intrinsic(intrinsic), count));
    let math = |math, count| Some((Op::Math(math), count));
    match (name, suffix) {
        ("abs", _) => intrinsic(Abs, 1),
        ("smin" | "umin", _) => intrinsic(Min(signed), 2),
        ("smax" | "umax", _) => intrinsic(Max(signed), 2),
        ("scmp" | "ucmp", _) => intrinsic(Compare(signed), 2),
        ("sadd" | "uadd", "sat") => intrinsic(AddSat(signed), 2),
        ("ssub" | "usub", "sat") => intrinsic(SubSat(signed), 2),
        ("sshl" | "ushl", "sat") => intrinsic(ShlSat(signed), 2),
        ("fptosi" | "fptoui", "sat") => intrinsic(FloatToIntSat(name == "fptosi"), 1),
        ("fshl", _) => intrinsic(FunnelLeft, 3),
        ("fshr", _) => intrinsic(FunnelRight, 3),
        ("ctlz", _) => intrinsic(LeadingZeros, 1),
        ("cttz", _) => intrinsic(TrailingZeros, 1),
        ("ctpop", _) => intrinsic(CountOnes, 1),
        ("bswap", _) => intrinsic(ByteSwap, 1),
        ("bitreverse", _) => intrinsic(BitReverse, 1),
        ("minimum", _) => intrinsic(Minimum, 2),
        ("maximum", _) => intrinsic(Maximum, 2),
        // OpenCL's may return either of two zeros.
        ("minnum", _) if flags.contains(Flags::NO_SIGNED_ZERO) => math(Math::fmin, 2),
        ("maxnum", _) if flags.contains(Flags::NO_SIGNED_ZERO) => math(Math::fmax, 2),
        ("minnum" | "minimumnum", _) => intrinsic(MinimumNum, 2),
        ("maxnum" | "maximumnum", _) => intrinsic(MaximumNum, 2),
        ("fmuladd", _) => intrinsic(MulAdd, 3),
        ("powi", _) => intrinsic(PowI, 2),
        ("ldexp", _) => intrinsic(Ldexp, 2),
        ("nearbyint" | "roundeven", _) => math(Math::rint, 1),
        // Nothing may be reassociated across the fence, and `freeze` takes the flags from what it is given.
        ("arithmetic", "fence") => Some((Op::Freeze, 1)),
        (
            "sqrt" | "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "atan2" | "sinh" | "cosh" | "tanh" | "pow"
            | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" | "fma" | "fabs" | "copysign" | "floor" | "ceil"
            | "trunc" | "rint" | "round",
            _,
        ) => super::builtins::MATH.get(name).and_then(|&(op, count)| math(op, count)),
        _ => None,
    }
}

impl<'m> Body<'m, '_, '_> {
    /// `name` is without `llvm.`, and ends in the types that the intrinsic is overloaded on.
    pub fn intrinsic(&mut self, call: Val<'m>, name: &str) -> Result<Values> {
        let unknown = || {
            Refusal::new(
                format!("the intrinsic `llvm.{name}`"),
                "It has no meaning on an OpenCL device. Avoid the call that emits it.",
            )
        };
        if !call.callee().is_intrinsic() {
            return Err(unknown());
        }
        let (first, rest) = name.split_once('.').unwrap_or((name, ""));
        let second = rest.split('.').next().unwrap_or_default();
        if let Some((op, count)) = lane_operation(first, second, fast_math(call)) {
            let (ty, flags, args) = (scalar(call.ty())?, fast_math(call), self.arguments(call)?);
            return Ok(self.lanewise(&args[..count], |b, args| b.flagged(op, ty, args, flags)));
        }
        match (first, second) {
            (
                "lifetime" | "dbg" | "assume" | "donothing" | "sideeffect" | "prefetch" | "pseudoprobe"
                | "stackrestore",
                _,
            )
            | ("stacksave" | "debugtrap" | "invariant" | "is", "p0" | "start" | "end" | "constant" | "")
            | ("experimental", "noalias")
            | ("var", "annotation")
            | ("fake", "use") => self.zero(call),
            ("expect" | "annotation", _)
            | ("ptr", "annotation")
            | ("launder" | "strip", "invariant")
            | ("ssa", "copy") => self.get(call.operand(0)),
            ("trap" | "ubsantrap", _) => {
                self.b.exit(ExitKind::Fail, &[], []);
                self.b.block = self.b.f.add_block(&[]);
                Ok(Values::new())
            }
            ("memcpy" | "memmove" | "memset", "element") => Err(unknown()),
            ("memcpy", _) => self.bulk(call, Op::MemCopy),
            ("memmove", _) => self.bulk(call, Op::MemMove),
            ("memset", _) => self.bulk(call, |align, _| Op::MemSet(align)),
            ("vector", _) => self.vector_intrinsic(call, rest)?.ok_or_else(unknown),
            ("masked", _) => self.masked(call, rest)?.ok_or_else(unknown),
            (_, "with") => self.with_overflow(call, first)?.ok_or_else(unknown),
            ("frexp" | "sincos" | "modf", _) => self.two_results(call, first),
            _ => self.rare_intrinsic(call, first, second)?.ok_or_else(unknown),
        }
    }

    fn with_overflow(&mut self, call: Val<'m>, name: &str) -> Result<Option<Values>> {
        let signed = name.starts_with('s');
        let (op, overflows) = match name {
            "sadd" | "uadd" => (Op::Add, AddOverflows(signed)),
            "ssub" | "usub" => (Op::Sub, SubOverflows(signed)),
            "smul" | "umul" => (Op::Mul, MulOverflows(signed)),
            _ => return Ok(None),
        };
        let args = self.arguments(call)?;
        let mut results = self.lanewise(&args, |b, args| b.binary(op, args[0], args[1]));
        results.extend(self.lanewise(&args, |b, args| b.op(Op::Intrinsic(overflows), Type::BOOL, args)));
        Ok(Some(results))
    }

    fn two_results(&mut self, call: Val<'m>, name: &str) -> Result<Values> {
        let (math, second_type) = (super::builtins::MATH[name].0, scalar(call.ty().field(1))?);
        let pairs: Vec<_> =
            self.get(call.operand(0))?.iter().map(|&lane| self.math_with_output(math, &[lane])).collect();
        let mut results: Values = pairs.iter().map(|pair| pair.0).collect();
        for (_, second) in pairs {
            results.push(if second_type.is_int() { self.b.resize(second, second_type, true) } else { second });
        }
        Ok(results)
    }

    fn rare_intrinsic(&mut self, call: Val<'m>, first: &str, second: &str) -> Result<Option<Values>> {
        type Build<'a> = &'a dyn Fn(&mut Builder, &[Value]) -> Value;
        let Ok(ty) = scalar(call.ty()) else { return Ok(None) };
        let build: Build = match (first, second) {
            ("is", "fpclass") => &|b, args| {
                let classes = b.f.bits(args[1]).unwrap_or(0) as u16;
                b.op(Op::Intrinsic(IsClass(classes)), ty, &args[..1])
            },
            ("lround" | "llround" | "lrint" | "llrint", _) => &|b, args| {
                let whole = b.math(if first.ends_with("round") { Math::round } else { Math::rint }, args);
                b.op(Op::FloatToSInt, ty, &[whole])
            },
            ("canonicalize", _) => &|b, args| b.binary(Op::FMul, args[0], ty.power_of_two(0)),
            ("convert", "to") => &|b, args| {
                let half = b.op(Op::FloatCast, Type::Half, args);
                b.bits_of(half)
            },
            ("convert", "from") => &|b, args| {
                let half = b.reinterpret(args[0], Type::Half);
                b.op(Op::FloatCast, ty, &[half])
            },
            ("ptrmask", _) => &|b, args| {
                let (address, mask) = (b.bits_of(args[0]), b.resize(args[1], Type::I64, true));
                let masked = b.and(address, mask);
                let change = b.sub(masked, address);
                b.offset(args[0], change)
            },
            ("objectsize", _) => &|b, args| {
                let wants_minimum = b.f.bits(args[1]) == Some(1);
                if wants_minimum { b.constant(ty, 0) } else { b.ones(ty) }
            },
            ("stepvector", _) => {
                return Ok(Some((0..call.ty().lanes()).map(|it| self.b.constant(ty, it.into())).collect()));
            }
            ("allow", _) => return Ok(Some(smallvec![self.b.bool(true)])),
            _ => return Ok(None),
        };
        let args = self.arguments(call)?;
        Ok(Some(self.lanewise(&args, build)))
    }
}
