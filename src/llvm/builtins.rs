//! Calls to OpenCL's and SPIR-V's built-in functions: work-item queries, math, integers and `printf`.

use super::Result;
use super::function::Body;
use super::instructions::{fast_math, lane};
use super::mangled::{self, Mangled};
use super::sys::Val;
use crate::ir::*;
use crate::report::Refusal;
use once_cell::sync::Lazy;
use rspirv::grammar::OPENCL_STD_100_INSTRUCTION_TABLE;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

/// The instructions of OpenCL.std that work lane by lane, with their number of operands.
pub static MATH: Lazy<FxHashMap<&str, (Math, usize)>> = Lazy::new(|| {
    let lanewise = |math: Math| {
        let among = |first: Math, last: Math| (first as u32..=last as u32).contains(&(math as u32));
        among(Math::acos, Math::sign) || among(Math::s_abs, Math::u_mul24) || among(Math::u_abs, Math::u_mad_hi)
    };
    let entries = OPENCL_STD_100_INSTRUCTION_TABLE.iter().filter_map(|entry| {
        let math = Math::from_u32(entry.opcode.into()).filter(|&math| lanewise(math))?;
        Some((entry.opname, (math, entry.operands.len())))
    });
    entries.collect()
});

fn query(name: &str) -> Option<BuiltIn> {
    Some(match name.strip_prefix("get_") {
        None => name.strip_prefix("__spirv_BuiltIn")?.parse().ok()?,
        Some("global_id") => BuiltIn::GlobalInvocationId,
        Some("global_size") => BuiltIn::GlobalSize,
        Some("global_offset") => BuiltIn::GlobalOffset,
        Some("global_linear_id") => BuiltIn::GlobalLinearId,
        Some("local_id") => BuiltIn::LocalInvocationId,
        Some("local_size") => BuiltIn::WorkgroupSize,
        Some("local_linear_id") => BuiltIn::LocalInvocationIndex,
        Some("enqueued_local_size") => BuiltIn::EnqueuedWorkgroupSize,
        Some("group_id") => BuiltIn::WorkgroupId,
        Some("num_groups") => BuiltIn::NumWorkgroups,
        Some("work_dim") => BuiltIn::WorkDim,
        Some("sub_group_id") => BuiltIn::SubgroupId,
        Some("sub_group_local_id") => BuiltIn::SubgroupLocalInvocationId,
        Some("sub_group_size") => BuiltIn::SubgroupSize,
        Some("max_sub_group_size") => BuiltIn::SubgroupMaxSize,
        Some("num_sub_groups") => BuiltIn::NumSubgroups,
        Some("enqueued_num_sub_groups") => BuiltIn::NumEnqueuedSubgroups,
        Some(_) => return None,
    })
}

/// OpenCL C overloads a name on its types, where OpenCL.std has several.
fn find_math(name: &str, first: Type, unsigned: bool) -> Option<(Math, usize)> {
    let name = match name {
        "min" if first.is_float() => "fmin_common",
        "max" if first.is_float() => "fmax_common",
        "clamp" if first.is_float() => "fclamp",
        _ => name,
    };
    MATH.get(name).or_else(|| MATH.get(format!("{}_{name}", if unsigned { 'u' } else { 's' }).as_str())).copied()
}

impl<'m> Body<'m, '_, '_> {
    pub fn builtin(&mut self, call: Val<'m>, symbol: &str) -> Result<Values> {
        let Mangled { name, unsigned } = mangled::parse(symbol);
        let (args, shape) = (self.arguments(call)?, self.importer.types.shape(call.ty())?);
        let scalars: Values = args.iter().flatten().copied().collect();
        let result = shape.scalars.first().copied().unwrap_or(Type::Void);
        let plain_name = name.strip_prefix("__spirv_ocl_").unwrap_or(name);
        let results = if let Some(variable) = query(name) {
            self.query(variable, &scalars, result)
        } else if plain_name == "printf" {
            self.printf(&scalars, result)
        } else if let Some(results) = self.synchronization(name, unsigned, &scalars, result) {
            Some(results)
        } else if name == symbol && plain_name == name {
            // The C library's `sin` is not OpenCL's.
            None
        } else {
            self.math(plain_name, unsigned, &args, result, fast_math(call))
        };
        results.filter(|results| self.b.f.types(results)[..] == shape.scalars[..]).ok_or_else(|| {
            let hint = match name {
                _ if ["jl_", "ijl_", "julia.", "gpu_gc"].iter().any(|prefix| name.starts_with(prefix)) => {
                    "This is Julia's runtime, which a device lacks. Avoid allocation and dynamic dispatch in the kernel."
                }
                _ => "A kernel can only call OpenCL's built-ins, with their own signatures. Use a Julia implementation.",
            };
            Refusal::new(format!("a call to the unknown external function `{symbol}`"), hint)
        })
    }

    fn query(&mut self, variable: BuiltIn, args: &[Value], result: Type) -> Option<Values> {
        let (ty, has_three) = built_in_shape(variable).filter(|_| result.is_int())?;
        let value = match (args, has_three) {
            ([], false) => self.b.op(Op::BuiltIn(variable, 0), ty, &[]),
            (&[axis], true) if self.b.ty(axis).is_native_int() => {
                // OpenCL defines the answer for an axis that does not exist.
                let is_index = matches!(
                    variable,
                    BuiltIn::GlobalInvocationId
                        | BuiltIn::GlobalOffset
                        | BuiltIn::LocalInvocationId
                        | BuiltIn::WorkgroupId
                );
                let beyond = self.b.constant(ty, (!is_index).into());
                (0..3).fold(beyond, |value, component| {
                    let here = self.b.cmp(Cmp::Eq, axis, u64::from(component));
                    let read = self.b.op(Op::BuiltIn(variable, component), ty, &[]);
                    self.b.select(here, read, value)
                })
            }
            _ => return None,
        };
        Some(smallvec![self.b.unsigned(value, result)])
    }

    fn printf(&mut self, args: &[Value], result: Type) -> Option<Values> {
        args.first().filter(|&&format| self.b.ty(format).is_ptr())?;
        let status = self.b.op(Op::PRINTF, Type::I32, args);
        Some(if result.is_int() { smallvec![self.b.resize(status, result, true)] } else { Values::new() })
    }

    /// Both results of a function that stores its second. Only private memory is safe to give every driver.
    pub fn math_with_output(&mut self, math: Math, args: &[Value]) -> (Value, Value) {
        let b = &mut self.b;
        let ty = b.ty(args[0]);
        let wide = if ty.bits() == 16 { Type::Float } else { ty };
        let second = if matches!(math, Math::frexp | Math::lgamma_r | Math::remquo) { Type::I32 } else { wide };
        let mut args: Values = args.iter().map(|&arg| b.op(Op::FloatCast, wide, &[arg])).collect();
        let slot = b.alloca(second, 1, Align::of(second));
        args.push(slot);
        let first = b.math(math, &args);
        let second = b.load(second, slot, Align::of(second), Flags::NONE);
        let narrow =
            |b: &mut Builder, value| if b.ty(value).is_float() { b.op(Op::FloatCast, ty, &[value]) } else { value };
        let mut first = narrow(b, first);
        if math == Math::fract && ty != wide {
            let (one, below_one) = (ty.power_of_two(0), b.constant(ty, ty.power_of_two(0) - 1));
            let rounded_up = b.fcmp(FloatCmp::Oeq, first, one);
            first = b.select(rounded_up, below_one, first);
        }
        (first, narrow(b, second))
    }

    fn math(&mut self, name: &str, unsigned: bool, args: &[Values], result: Type, flags: Flags) -> Option<Values> {
        let types: Vec<Type> = args.iter().map(|arg| Some(self.b.ty(*arg.first()?))).collect::<Option<_>>()?;
        let (first, lanes) = (*types.first()?, args.iter().map(Values::len).max()?);
        let is_uniform = |arg: &Values| arg.iter().all(|&lane| self.b.ty(lane) == self.b.ty(arg[0]));
        args.iter().all(|arg| (arg.len() == 1 || arg.len() == lanes) && is_uniform(arg)).then_some(())?;
        if name == "bit_reverse" && types == [result] && result.is_int() {
            return Some(self.lanewise(args, |b, args| b.intrinsic(Intrinsic::BitReverse, args)));
        }
        let (math, count) = find_math(name, first, unsigned).filter(|&(_, count)| count == args.len())?;
        let same = |count: usize| types[..count].iter().all(|&ty| ty == first);
        let is_integer = math as u32 >= Math::s_abs as u32;
        let fits = match math {
            _ if writes_last_argument(math) => first.is_float() && same(count - 1) && types[count - 1].is_ptr(),
            Math::ldexp | Math::pown | Math::rootn => first.is_float() && result == first && types[1].is_native_int(),
            Math::ilogb => first.is_float() && result == Type::I32,
            Math::nan => first.is_native_int() && result.is_float(),
            Math::u_upsample | Math::s_upsample => {
                first.is_native_int() && same(2) && result == Type::int(2 * first.bits())
            }
            _ => same(count) && result == first && if is_integer { first.is_native_int() } else { first.is_float() },
        };
        fits.then_some(())?;
        if writes_last_argument(math) {
            let (inputs, pointer) = (&args[..count - 1], args[count - 1][0]);
            let each = |index: usize| {
                let (first, second) =
                    self.math_with_output(math, &inputs.iter().map(|it| lane(it, index)).collect::<Values>());
                let ty = self.b.ty(second);
                let address = self.b.offset(pointer, index as u64 * ty.size());
                self.b.store(address, second, Align::of(ty), Flags::NONE);
                first
            };
            return Some((0..lanes).map(each).collect());
        }
        Some(self.lanewise(args, |b, args| one_lane(b, math, args, result, flags)))
    }
}

fn one_lane(b: &mut Builder, math: Math, args: &[Value], result: Type, flags: Flags) -> Value {
    match math {
        Math::u_abs => args[0],
        Math::nan => b.constant(result, result.infinity() | 1 << (result.fraction_bits() - 1)),
        Math::ldexp => b.intrinsic(Intrinsic::Ldexp, args),
        Math::pown | Math::rootn => {
            let exponent = b.resize(args[1], Type::I32, true);
            b.math(math, &[args[0], exponent])
        }
        // OpenCL has these for 32 bits only, and defines them only where they equal the plain product.
        Math::s_mul24 | Math::u_mul24 | Math::s_mad24 | Math::u_mad24 => {
            let product = b.mul(args[0], args[1]);
            args.get(2).map_or(product, |&addend| b.add(product, addend))
        }
        // Intel's CPU runtime wraps the sum.
        Math::s_mad_sat | Math::u_mad_sat => saturating_multiply_add(b, args, math == Math::s_mad_sat),
        Math::u_upsample | Math::s_upsample => {
            let (high, low) = (b.unsigned(args[0], result), b.unsigned(args[1], result));
            let high = b.shl(high, u64::from(result.bits() / 2));
            b.or(high, low)
        }
        _ => b.flagged(Op::Math(math), result, args, flags),
    }
}

/// Twice the width holds the exact result.
fn saturating_multiply_add(b: &mut Builder, args: &[Value], signed: bool) -> Value {
    let ty = b.ty(args[0]);
    let wide = Type::int(2 * ty.bits());
    let [x, y, z] = [0, 1, 2].map(|index| b.resize(args[index], wide, signed));
    let (product, highest) = (b.mul(x, y), b.low_ones(wide, ty.bits() - u32::from(signed)));
    let sum = b.add(product, z);
    let mut clamped = b.intrinsic(Intrinsic::Min(signed), &[sum, highest]);
    if signed {
        let lowest = b.not(highest);
        clamped = b.intrinsic(Intrinsic::Max(signed), &[clamped, lowest]);
    }
    b.unsigned(clamped, ty)
}
