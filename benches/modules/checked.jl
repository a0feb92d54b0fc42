# The corpus's reductions with every `@inbounds` taken out.
#
#     GROUP=256 julia tests/corpus/source/generate.jl benches/modules/checked.jl benches/modules/checked \
#         '^mapreduce_(sum_(f32|f64|i128)|maxabs|extrema|findmax|moments|field_dims)$'

for file in ("kernels.jl", "cases.jl")
    source = read(joinpath("tests/corpus/source", file), String)
    include_string(Main, replace(source, "@inbounds" => "", "items=6GROUP" => "items=6GROUP, group=GROUP"), file)
end
