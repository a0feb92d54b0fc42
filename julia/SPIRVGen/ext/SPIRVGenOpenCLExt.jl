module SPIRVGenOpenCLExt

import OpenCL as Client
import GPUCompiler, SPIRVGen

const NAME = "OpenCL"
const NEEDS = (:cl,)
const LOCK = :clfunction_lock
const ARRAY = :CLDeviceArray

include("opencl_device.jl")

function describe(device, config)::Union{Nothing,SPIRVGen.Device}
    # Otherwise OpenCL.jl translates the SPIR-V to OpenCL C, with a tool that is made for the stock output.
    as_source = hasproperty(config.params, :program_backend) && config.params.program_backend === :opencl
    return !as_source && "cl_khr_il_program" in device.extensions ? describe_opencl(device) : nothing
end

# Julia keeps no machine code for a function that another package has only inferred, as OpenCL.jl's own workload does
# with this one. Behind a method of ours, its code is kept with that method's.
const LINKING = Tuple{GPUCompiler.CompilerJob,Vector{UInt8},String}
const Job = GPUCompiler.CompilerJob{GPUCompiler.SPIRVCompilerTarget,<:GPUCompiler.AbstractCompilerParams}

@static if isdefined(Client, :link_kernel) && hasmethod(Client.link_kernel, LINKING)
    @noinline Client.link_kernel(job::Job, spirv::Vector{UInt8}, entry::String) = invoke(Client.link_kernel, LINKING, job, spirv, entry)
end

sample_kernel(arguments...) = nothing

"Compiles the way to a launch, but does not run it."
function precompile_launch()::Nothing
    launch = @eval array -> Client.@opencl global_size = 1 sample_kernel(array)
    precompile(launch, (Client.CLArray{Float32,1,Client.cl.UnifiedDeviceMemory},))
    # Julia keeps no code for a macro that has only been run.
    precompile(Client.var"@opencl", (LineNumberNode, Module, Expr, Vararg{Expr}))
    # The code that writes a launch is compiled for each number of arguments.
    for count in 2:8
        launch = @eval () -> Client.@opencl global_size = 1 sample_kernel($(1:count...))
        precompile(launch, ())
    end
    precompile(hash, (Client.cl.Kernel, UInt))
    # OpenCL.jl searches a tuple of the sub-group sizes, and PoCL has every size up to its largest group.
    precompile(in, (Int, NTuple{4096,Int}))
    precompile(pointer, (Client.cl.UnifiedDeviceMemory,))
    foreach(feature -> precompile(feature.detect, (device_type(),)), Client.FEATURES)
end

include("client.jl")

end
