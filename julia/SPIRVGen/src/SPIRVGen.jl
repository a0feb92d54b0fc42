"""
A SPIR-V back end for Julia's GPU compiler.

Loading it makes OpenCL.jl and oneAPI.jl compile their kernels with spirvgen: see [`enable!`](@ref),
[`disable!`](@ref) and [`versioninfo`](@ref). [`compile`](@ref), [`legalize`](@ref) and
[`inspect`](@ref) work on any LLVM module.
"""
module SPIRVGen

using Libdl: dlopen, dlsym
import SPIRVGen_jll

include("error.jl")
include("library.jl")
include("compile.jl")
include("marker.jl")
include("device.jl")
include("clients.jl")
include("switch.jl")
include("libspirv.jl")
include("overlays.jl")

@static if VERSION >= v"1.11"
    eval(Expr(:public, :CompileError, :compile, :legalize, :inspect, :enable!, :disable!, :compilations, :versioninfo))
end

function __init__()
    read_preferences!()
    problem = library_problem()
    problem === nothing || warn("SPIRVGen is not active: $problem")
end

precompile(__init__, ())
precompile(register!, (Client,))
precompile(register!, (Compiler,))

end
