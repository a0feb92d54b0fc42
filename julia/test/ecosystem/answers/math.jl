# Every function of Base that SPIRVIntrinsics overrides, on special values.

const UNARY = (acos, acosh, asin, asinh, atan, atanh, cbrt, ceil, cos, cosh, cospi, exp, exp2, exp10, expm1, abs, floor, log, log2,
               log10, log1p, round, sin, sinh, sinpi, sqrt, tan, tanh, tanpi, trunc, first ∘ sincos, last ∘ sincos)
const BINARY = (atan, copysign, max, min, hypot, ^)

function specials(T::Type)::Vector
    positive = T[0, nextfloat(zero(T)), floatmin(T), 0.25, prevfloat(T(0.5)), 0.5, prevfloat(one(T)), 1, nextfloat(one(T)), 1.5, 2, 2.5, 3,
                 3.5, 100, maxintfloat(T) / 2 - T(0.5), maxintfloat(T) - 1, maxintfloat(T), floatmax(T), Inf]
    return [positive; -positive; T(NaN)]
end

exact_power(x, y)::BigFloat = x < 0 && isfinite(x) && isfinite(y) && !isinteger(y) ? big(NaN) : big(x)^big(y)

"OpenCL leaves the last bits to the device, and gives NaN where Julia throws a `DomainError`."
function agrees(got::T, f::Function, arguments::Tuple)::Bool where {T<:AbstractFloat}
    want = try
        f(arguments...)
    catch error
        error isa DomainError || rethrow()
        T(NaN)
    end
    # Base loses a NaN and the sign of some zeros and infinities here, and throws for -Inf. IEEE 754 says what they are.
    if f === (^) || f === power_of_int32
        x, y = f === (^) ? arguments : (arguments[1], arguments[2] % Int32)
        (y isa T || T === Float64) && isequal(got, T(exact_power(x, y))) && return true
    end
    exact = f in (ceil, floor, round, trunc, abs, copysign, max, min, fma) || iszero(want) || !isfinite(want)
    return exact ? isequal(got, want) : isapprox(got, want; rtol=16eps(T), atol=2nextfloat(zero(T)))
end

"The calls of `functions` on `inputs` for which the device and the host disagree. One kernel makes them all."
function disagreements(functions::Tuple, inputs::Vector{<:Tuple})::Vector{String}
    all_of = @eval @inline (arguments...) -> ($((:($f(arguments...)) for f in functions)...),)
    T = fieldtype(eltype(inputs), 1)
    results = through_spirvgen(() -> Base.invokelatest(on_device, all_of, inputs, NTuple{length(functions),T}))
    return ["$f$arguments gives $got" for (arguments, row) in zip(inputs, results) for (f, got) in zip(functions, row) if !agrees(got, f, arguments)]
end

power_of_int32(x, n) = x^(n % Int32)
scaled(x, n) = ldexp(x, n % Int32)

@testset "math of $T" for T in FLOATS
    values = specials(T)
    @test disagreements(UNARY, combinations(values)) == []
    @test disagreements(BINARY, combinations(values, values)) == []
    @test disagreements((fma,), combinations(values, values, values[1:3:end])) == []
    exponents = [0, 1, 2, 3, 4, 7, 2049, 65537, 2^24 + 1, 2^24 + 2, 2^31 - 1, 2^53 + 1, typemax(Int)]
    @test disagreements((^, power_of_int32, scaled), combinations(values, [exponents; -exponents])) == []
end

@testset "integers" begin
    for T in (Int8, UInt16, Int32, UInt64)
        values = T[typemin(T), typemin(T) + 1, 0, 1, 5, typemax(T)]
        @test equals_host((x, low, high) -> (clamp(x, low, high), abs(x)), combinations(values, values, values))
    end
    edges = [typemin(Int), typemin(Int) + 1, -2^32, -7, -1, 1, 3, 2^32 + 1, typemax(Int)]
    @test equals_host(div, combinations(edges[2:end], Base.multiplicativeinverse.(edges)))
end

@testset "an Int128 after a smaller field" begin
    @test equals_host(i -> (i, Int128(i) << 70), combinations([1, -2, 3]))
    @test equals_host(pair -> pair[1] + pair[2], combinations([(Int8(1), Int128(3)^70), (Int8(-2), Int128(5))]))
end

@testset "Rational" begin
    fractions = [1 // 3, -2 // 7, 5 // 1, 9 // 14]
    @test equals_host((a, b) -> (a + b, a - b, a * b, a / b, -a, a^2, a < b, floor(a)), combinations(fractions, fractions))
    @test equals_host((a, b) -> (a // b, gcd(a, b), lcm(a, b)), combinations([6, -4, 0], [9, -8]))
end

@testset "SIMD.jl" begin
    values = Float32[0.5, 2.5, 3, 5]
    @test equals_host((x, y) -> Tuple(rem(SIMD.Vec(x, -x), SIMD.Vec(y, y))), combinations(values, values))
end
