# Everyday GPU Julia on an OpenCL CPU device: spirvgen, the stock back end, and a plain Julia loop.
#
#     julia --project=PROJECT speed.jl [REGEX [CHART.svg]]
#
# Times are processor time of the whole process, so the driver's threads count and a busy machine matters less.
# Every result is compared with the loop's before it is timed.

using OpenCL, SPIRVGen, KernelAbstractions, LinearAlgebra, Printf, Random

const ROUNDS = 7

"`device()` and `host()` do the same work and return what is compared."
struct Workload
    name::String
    device::Function
    host::Function
end

"The best times of a workload, in milliseconds. `stock` is `NaN` if that back end fails or is wrong."
struct Row
    name::String
    ours::Float64
    stock::Float64
    loop::Float64
end

include("workloads.jl")
include("chart.jl")

processor_time()::Float64 = @ccall(clock()::Clong) / 1e3

function timed(f::Function)::Float64
    start = processor_time()
    Base.donotdelete(f())
    cl.finish(cl.queue())
    return processor_time() - start
end

on_host(x) = x isa AbstractArray ? Array(x) : x
agree(got, want)::Bool = eltype(want) <: AbstractFloat ? isapprox(got, want; rtol=1e-3) : got == want

"Whether `f` gives `want`. Its output is spoiled first, so that what another back end left there does not count."
function is_right(f::Function, want)::Bool
    output = f()
    output isa AbstractArray && copyto!(output, fill(-one(eltype(output)), size(output)))
    return agree(on_host(f()), want)
end

function measure(workload::Workload)::Row
    (; name, device, host) = workload
    want = deepcopy(host())
    SPIRVGen.enable!()
    is_right(device, want) || error("spirvgen gives a wrong result for $name")
    SPIRVGen.disable!()
    stock_works = try
        is_right(device, want)
    catch error
        error isa InterruptException && rethrow()
        false
    end
    after(switch) = (switch(); device(); timed(device))
    rounds = [(after(SPIRVGen.enable!), stock_works ? after(SPIRVGen.disable!) : NaN, timed(host)) for _ in 1:ROUNDS]
    return Row(name, reduce((a, b) -> min.(a, b), rounds)...)
end

function summarize(what::String, ratios::Vector{Float64})::Nothing
    known = filter(!isnan, ratios)
    isempty(known) || @printf "%.2f of %s (worst %.2f)\n" exp(sum(log, known) / length(known)) what maximum(known)
    return
end

function main(only::String="", chart::String="")::Nothing
    @printf "%-22s %9s %9s %9s %9s %9s\n" "ms" "spirvgen" "stock" "loop" "/ stock" "/ loop"
    rows = map(filter(workload -> occursin(Regex(only), workload.name), workloads())) do workload
        (; name, ours, stock, loop) = row = measure(workload)
        @printf "%-22s %9.2f %9.2f %9.2f %9.2f %9.2f\n" name ours stock loop ours / stock ours / loop
        flush(stdout)
        row
    end
    isempty(rows) && error("no workload matches `$only`")
    summarize("stock", [row.ours / row.stock for row in rows])
    summarize("the loop", [row.ours / row.loop for row in rows])
    summarize("the loop without the reductions", Float64[row.ours / row.loop for row in rows if !startswith(row.name, "reduce")])
    isempty(chart) || open(io -> draw(io, rows, cl.platform().name), chart, "w")
    return
end

main(ARGS...)
