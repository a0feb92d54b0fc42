# The corpus's reductions with every `@inbounds` taken out.
# `make bench-modules` compiles them.

for file in ("kernels.jl", "cases.jl")
    source = read(joinpath("tests/corpus/source", file), String)
    include_string(Main, replace(source, "@inbounds" => "", "items=6GROUP" => "items=6GROUP, group=GROUP"), file)
end
