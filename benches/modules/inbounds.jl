# The corpus's field with no bounds check on its cells.
# `make bench-modules` compiles it.

source = read("tests/corpus/source/cases.jl", String)
include_string(Main, replace(source, "items=6GROUP" => "items=6GROUP, group=GROUP"), "cases.jl")
Base.getindex(f::Field, i::Int, j::Int, k::Int) = @inbounds f.data[((i, j, k) .+ f.halo)...]
