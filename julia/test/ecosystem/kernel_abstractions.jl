# The PoCL back end of KernelAbstractions 0.10.

using KernelAbstractions

include("common.jl")

const BACKEND, CLIENT = CPU(), KernelAbstractions.POCL
const FLOATS = (Float32, Float64)

@kernel function multiply!(out, @Const(a), @Const(b))
    i = @index(Global)
    out[i] = widemul(a[i], b[i])
end

function products(a::Vector{T}, b::Vector{T}) where {T}
    out = zeros(widen(T), length(a))
    multiply!(CPU(), 2)(out, a, b; ndrange=length(a))
    synchronize(CPU())
    return out
end

half(x) = x / 2
const HALVE_LINE = @__LINE__() - 1

@kernel halve!(array) = array[1] = half(array[1])

halved(array::Vector)::Vector = (halve!(CPU(), 1)(array; ndrange=1); synchronize(CPU()); array)

state() = sprint(SPIRVGen.versioninfo)

@testset verbose = true "KernelAbstractions" begin
    small, large = Int16[-300, 7, 20_000], [typemin(Int), 3^39, -1]
    @test through_spirvgen(() -> products(small, small)) == widemul.(small, small)
    @test through_spirvgen(() -> products(large, reverse(large))) == widemul.(large, reverse(large))
    @test occursin("KernelAbstractions.jl: on, through GPUCompiler.compile", state())
    @test occursin("multiply", only(SPIRVGen.inspect(() -> products(small, small))))

    SPIRVGen.enable!(; features=["no-fp64"])
    @test_throws "kernel_abstractions.jl:$HALVE_LINE" halved([3.0])
    SPIRVGen.enable!()

    include("answers.jl")

    frozen = SPIRVGen.find_client(client -> client.name == "KernelAbstractions").frozen_world
    frozen === nothing || @testset "through libspirv, in the world age in which it was loaded" begin
        enable_frozen!(; keywords...) = (SPIRVGen.enable!(; keywords...); frozen.age[] = frozen.original)
        enable_frozen!()
        unsigned = large .% UInt
        @test (@test_logs (:warn, r"through libspirv") through_spirvgen(() -> products(unsigned, unsigned))) == widemul.(unsigned, unsigned)
        @test occursin("KernelAbstractions.jl: on, through libspirv", state())
        @test occursin("multiply", only(SPIRVGen.inspect(() -> products(unsigned, unsigned))))
        @test reports(() -> launch(rotate_kernel!, zeros(Int32, 8), collect(1:8), [1, 2, 3, 99, 5, 6, 7, 8]), CLIENT, "Out-of-bounds")

        enable_frozen!(; features=["no-fp64"])
        @test_throws r"Float64.*kernel gpu_halve"s halved([3.0])
        enable_frozen!(; features=["no-fp64"], fallback=true)
        @test without_spirvgen(() -> @test_logs (:warn, r"Falling back") match_mode = :any halved([3.0])) == [1.5]

        # Our library is still in libspirv's place, and this job is not marked.
        SPIRVGen.enable!(; fallback=false, kernel_abstractions=false)
        SPIRVGen.stand_in_for_libspirv!(true)
        @test without_spirvgen(() -> halved([3f0])) == [1.5f0]
    end

    print_versions(KernelAbstractions, CLIENT.GPUCompiler)
    SPIRVGen.enable!(; kernel_abstractions=false)
    @test without_spirvgen(() -> products(Int8[-100], Int8[100])) == [-10_000]
end
