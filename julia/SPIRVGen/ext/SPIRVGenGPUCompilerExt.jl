# Every use of GPUCompiler. Each method here acts on marked jobs only, and passes the others on.
module SPIRVGenGPUCompilerExt

import GPUCompiler, SPIRVGen
using GPUCompiler: AbstractCompilerParams, CompilerConfig, CompilerJob, LLVM, SPIRVCompilerTarget
using SPIRVGen: CompileError, Device, Marker, Options

# The bound makes it more specific than GPUCompiler's own methods for the target.
const Job = CompilerJob{SPIRVCompilerTarget,<:AbstractCompilerParams}

const LOSSES = String[]

"Whether GPUCompiler has a method of `name` for `types`. If not, the user will read of the `loss`."
function has_method(name::Symbol, types::Type; loss::String)::Bool
    found = isdefined(GPUCompiler, name) && hasmethod(getglobal(GPUCompiler, name), types)
    found || push!(LOSSES, "Its `$name` has changed: $loss.")
    return found
end

include("gpucompiler/config.jl")
include("gpucompiler/ir.jl")
include("gpucompiler/compile.jl")
include("gpucompiler/inference.jl")
include("gpucompiler/throws.jl")
include("gpucompiler/heap.jl")
include("gpucompiler/runtime.jl")
include("gpucompiler/warm_up.jl")

__init__() = SPIRVGen.register!(SPIRVGen.Compiler(pkgversion(GPUCompiler), HAS_COMPILE, LOSSES))

precompile(__init__, ())

end
