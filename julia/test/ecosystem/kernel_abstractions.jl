# The PoCL back end of KernelAbstractions 0.10.

include("common.jl")

using KernelAbstractions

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

@testset "KernelAbstractions" begin
    small, large = Int16[-300, 7, 20_000], [typemin(Int), 3^39, -1]
    @test without_spirvgen(() -> products(small, small)) == widemul.(small, small)
    SPIRVGen.enable!(; kernel_abstractions=true)
    @test through_spirvgen(() -> products(small, small)) == widemul.(small, small)
    @test through_spirvgen(() -> products(large, reverse(large))) == widemul.(large, reverse(large))
    print_versions(KernelAbstractions, KernelAbstractions.POCL.GPUCompiler)
    SPIRVGen.enable!(; kernel_abstractions=false)
    @test without_spirvgen(() -> products(Int8[-100], Int8[100])) == [-10_000]
end
