# OpenCL.jl's own mapreduce with the hook on and off, interleaved in one process.
#
#     julia --project=PROJECT benches/opencl_mapreduce.jl [--cpu-clock] [NAME_REGEX]
#
# --cpu-clock counts the process's CPU time, for a CPU device on a machine that has other work.
# PROJECT has SPIRVGen and OpenCL.jl. The device is OpenCL.jl's default; pocl_jll is loaded if PROJECT has it.

using OpenCL, Printf, Random, SPIRVGen

Base.find_package("pocl_jll") === nothing || @eval using pocl_jll

const ROUNDS = 21
const HALO = 3
const CPU_CLOCK = "--cpu-clock" in ARGS
const SELECTION = Regex(get(filter(!=("--cpu-clock"), ARGS), 1, ""))

now()::Float64 = CPU_CLOCK ? @ccall(clock()::Clong) / 1e6 : time_ns() / 1e9

struct Case
    name::String
    reduce::Function
    "The host's input, for a number of elements."
    input::Function
end

# Small whole numbers, so that the sums are exact in any order.
values_of(T::Type) = count -> rand(T.(-1:1), count)

function field(count::Int)::Array{Float32,3}
    side = round(Int, cbrt(count))
    return rand(Float32.(-1:1), ntuple(_ -> side + 2HALO, 3))
end
interior(array::AbstractArray) = view(array, map(length -> (1 + HALO):(length - HALO), size(array))...)

matrix(count::Int)::Matrix{Float32} = reshape(values_of(Float32)(count), isqrt(count), :)

const CASES = [
    Case("sum Float32", sum, values_of(Float32)),
    Case("sum Float64", sum, values_of(Float64)),
    Case("sum Int128", sum, values_of(Int128)),
    Case("maximum", maximum, values_of(Float32)),
    Case("extrema", extrema, values_of(Float32)),
    Case("findmax", findmax, values_of(Float32)),
    Case("moments", array -> mapreduce(x -> (1, x, x^2), .+, array; init=(0, 0.0, 0.0)), values_of(Float64)),
    [Case("sum dims=$dims", array -> sum(array; dims), matrix) for dims in 1:2]...,
    [Case("halo sum dims=$dims", array -> sum(interior(array); dims), field) for dims in 1:3]...,
]

to_host(value) = value isa CLArray ? Array(value) : value
switch(hook::Bool) = hook ? SPIRVGen.enable!() : SPIRVGen.disable!()

"`nothing` if the result is right, or what is wrong."
function fault(case::Case, array::CLArray, expected, hook::Bool)::Union{Nothing,String}
    switch(hook)
    try
        return to_host(redirect_stderr(() -> case.reduce(array), devnull)) == expected ? nothing : "wrong result"
    catch error
        hook && rethrow()
        return "throws $(nameof(typeof(error)))"
    end
end

function seconds(case::Case, array::CLArray, hook::Bool)::Float64
    switch(hook)
    # The first launch after a switch configures the compiler, and may link the kernel again.
    to_host(case.reduce(array))
    start = now()
    to_host(case.reduce(array))
    return now() - start
end

"The lower quartile, the median and the upper quartile."
quartiles(samples::Vector{Float64}) = sort(samples)[[1 + (length(samples) - 1) * quarter ÷ 4 for quarter in 1:3]]

function measure(case::Case, power::Int)::Nothing
    input = case.input(2^power)
    array, expected = CLArray(input), case.reduce(input)
    fault(case, array, expected, true) === nothing || error("$(case.name) is wrong with spirvgen")
    stock_fault = fault(case, array, expected, false)
    ours, stock = Float64[], Float64[]
    for round in 1:ROUNDS, hook in (isodd(round), iseven(round))
        hook || stock_fault === nothing || continue
        push!(hook ? ours : stock, seconds(case, array, hook))
    end
    @printf("| %s | 2^%d | %.3f | ", case.name, power, 1000quartiles(ours)[2])
    if stock_fault === nothing
        low, median, high = quartiles(ours ./ stock)
        @printf("%.3f | %.2f (%.2f to %.2f) |\n", 1000quartiles(stock)[2], median, low, high)
    else
        println(stock_fault, " | |")
    end
    flush(stdout)
end

Random.seed!(1)
println(cl.device().name, ", ", cl.platform().name, ", OpenCL.jl ", pkgversion(OpenCL), "; medians of $ROUNDS rounds, ", CPU_CLOCK ? "CPU time\n" : "wall time\n")
println("| reduction | elements | spirvgen, ms | stock, ms | ratio (quartiles) |\n|---|---|---|---|---|")
for case in CASES, power in (10, 20, 24)
    occursin(SELECTION, "$(case.name) 2^$power") && measure(case, power)
end
