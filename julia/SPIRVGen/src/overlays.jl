# SPIRVIntrinsics replaces functions of Base with OpenCL's of the same name, and some of those mean
# something else. A kernel for spirvgen looks methods up here first. The extensions add to the table.

using Base: IEEEFloat
using Base.Experimental: @MethodTable, @overlay

@MethodTable OVERLAYS

for (T, llvm, mangled) in ((Float16, "f16", "Dh"), (Float32, "f32", "f"), (Float64, "f64", "d"))
    # OpenCL's `fmin` and `fmax` drop a NaN, and do not order the zeros.
    @eval @overlay OVERLAYS Base.min(x::$T, y::$T) = ccall($("llvm.minimum.$llvm"), llvmcall, $T, ($T, $T), x, y)
    @eval @overlay OVERLAYS Base.max(x::$T, y::$T) = ccall($("llvm.maximum.$llvm"), llvmcall, $T, ($T, $T), x, y)

    # Drivers differ in the signs of the zeros and the poles.
    opencl(name) = :(ccall($("extern _Z5$name$mangled"), llvmcall, $T, ($T,), x))
    @eval @overlay OVERLAYS Base.sinpi(x::$T) = ifelse(isinteger(x), copysign(zero(x), x), $(opencl("sinpi")))
    @eval @overlay OVERLAYS Base.cospi(x::$T) = ifelse(is_half_odd(x), zero(x), $(opencl("cospi")))
    @eval @overlay OVERLAYS Base.tanpi(x::$T) = isinteger(x) | is_half_odd(x) ? sinpi(x) / cospi(x) : $(opencl("tanpi"))
end

is_half_odd(x::IEEEFloat)::Bool = abs(x - trunc(x)) == oftype(x, 0.5f0)

# OpenCL's `round` takes a tie away from zero.
@overlay OVERLAYS Base.round(x::IEEEFloat) = round(x, RoundNearest)

# OpenCL's `clamp` is undefined for `low > high`.
@overlay OVERLAYS Base.clamp(x::T, low::T, high::T) where {T<:Base.BitInteger64} = ifelse(x > high, high, max(x, low))

"The exponents for which Base squares a Float64 repeatedly."
const SQUARED_EXPONENTS = -2^12:3*2^13

# A large exponent loses its last bits as a float, and the sign of the power with them, so it is split in two.
# Base computes in Float64, which a device may lack.
@overlay OVERLAYS Base.@assume_effects :foldable @inline function Base.:^(x::T, n::Int64) where {T<:IEEEFloat}
    n == -1 && return inv(x)
    n == 0 && return one(x)
    n == 1 && return x
    n == 2 && return x * x
    n == 3 && return x * x * x
    T === Float64 && n in SQUARED_EXPONENTS && return Base.Math.pow_body(x, n)
    Wide = T === Float64 ? Float64 : Float32
    base = abs(Wide(x))
    rest = abs(n) >> precision(Wide) == 0 ? 0 : n % 1024
    power = base^Wide(n - rest)
    rest == 0 || (power *= base^Wide(rest))
    return T(isodd(n) ? copysign(power, x) : power)
end

@overlay OVERLAYS @inline Base.:^(x::IEEEFloat, n::Int32) = x^Int64(n)
