# oneAPI.jl's own mapreduce kernels, compiled with no device and built for an Intel GPU by `ocloc`.
# Run it with and without ONEAPI_LTS=1; the two differ in their triple and in their kernels.

include("common.jl")

using oneAPI
using oneAPI: AS, GPUArrays, GPUCompiler, oneDeviceArray
using Base: OneTo, add_sum

const Extension = Base.get_extension(SPIRVGen, :SPIRVGenOneAPIExt)
const LTS = oneL0.LTS[]

"What `oneAPI.compiler_config` gives for a Ponte Vecchio."
function config()::GPUCompiler.CompilerConfig
    extensions = "+SPV_EXT_relaxed_printf_string_address_space,+SPV_EXT_shader_atomic_float_add"
    target = GPUCompiler.SPIRVCompilerTarget(; backend=LTS ? :khronos : :llvm, extensions)
    stock = GPUCompiler.CompilerConfig(target, oneAPI.oneAPICompilerParams())
    return SPIRVGen.configure(() -> Extension.intel_gpu(v"1.4", true, SPIRVGen.FloatAtomics(0, SPIRVGen.GLOBAL_ADD, SPIRVGen.GLOBAL_ADD)), "oneAPI", stock)
end

function builds_for_pvc(kernel::Function, types::Type...)::Bool
    job = GPUCompiler.CompilerJob(GPUCompiler.methodinstance(typeof(kernel), Tuple{types...}), config())
    spirv = through_spirvgen(() -> oneAPI.compile_or_lookup(job).image)
    mktempdir() do dir
        write(joinpath(dir, "kernel.spv"), spirv)
        success(run(ignorestatus(Cmd(`ocloc compile -q -spirv_input -file kernel.spv -device pvc`; dir))))
    end
end

Device{T,N} = oneDeviceArray{T,N,AS.CrossWorkgroup}
Indices{N} = CartesianIndices{N,NTuple{N,OneTo{Int}}}

"The closure with which GPUArrays' `findmax` reduces pairs of a value and its index."
function findmax_operator()::Type
    types = (getfield(GPUArrays, name) for name in names(GPUArrays; all=true) if startswith(string(name), "#reduction#"))
    return only(type for type in types if type isa Type && fieldnames(type) == (:binop,)){typeof(isless)}
end

@testset "oneAPI.jl, LTS $LTS" begin
    reduction = oneAPI.partial_mapreduce_device
    @test occursin("oneAPI.jl: on", sprint(SPIRVGen.versioninfo))
    @test parentmodule(which(oneAPI._compiler_config, (oneL0.ZeDevice,))) === Extension

    @testset "the query for float atomics" begin
        chained(properties) = unsafe_load(Ptr{oneL0.ze_float_atomic_ext_properties_t}(properties[].pNext)).stype
        floats = Extension.float_atomics(properties -> @test chained(properties) == oneL0.ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES)
        @test floats == SPIRVGen.FloatAtomics(0, 0, 0)
        @test "SPV_INTEL_subgroups" in SPIRVGen.extensions(Extension.intel_gpu(v"1.4", true, floats))
    end

    @testset "sum" begin
        @test builds_for_pvc(reduction, typeof(identity), typeof(add_sum), Float32, Val{1024}, Indices{1}, Indices{1},
                             Device{Float32,2}, Device{Float32,1})
    end

    @testset "findmax" begin
        positions = GPUArrays.EachIndex{Int,1,OneTo{Int}}
        pairs = Broadcast.Broadcasted{oneAPI.oneArrayStyle{1,oneL0.DeviceBuffer},Tuple{OneTo{Int}},typeof(tuple),Tuple{Device{Float32,1},positions}}
        @test builds_for_pvc(reduction, typeof(identity), findmax_operator(), Tuple{Float32,Int}, Val{1024}, Indices{1}, Indices{1},
                             Device{Tuple{Float32,Int},2}, pairs)
    end

    @testset "sum! over the interior of a halo-padded field" begin
        interior = SubArray{Float64,3,Device{Float64,3},NTuple{3,UnitRange{Int}},false}
        arguments = (Indices{3}, Indices{3}, Device{Float64,4}, interior)
        @test builds_for_pvc(reduction, typeof(identity), typeof(add_sum), Nothing, Val{256}, arguments...)
        LTS && @test builds_for_pvc(oneAPI.coalesced_mapreduce_device, typeof(identity), typeof(add_sum), Nothing, arguments...)
    end
end

print_versions(oneAPI, GPUCompiler, GPUArrays)
