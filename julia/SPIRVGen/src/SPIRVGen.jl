"""
A SPIR-V back end for Julia's GPU compiler.

Loading it makes OpenCL.jl and oneAPI.jl compile their kernels with spirvgen: see [`enable!`](@ref),
[`disable!`](@ref) and [`versioninfo`](@ref). [`compile`](@ref), [`legalize`](@ref) and
[`inspect`](@ref) work on any LLVM module.
"""
module SPIRVGen

using Libdl: dlsym
import SPIRVGen_jll

include("error.jl")
include("library.jl")
include("compile.jl")
include("switch.jl")
include("marker.jl")
include("compatibility.jl")

@static if VERSION >= v"1.11"
    eval(Expr(:public, :CompileError, :compile, :legalize, :inspect, :enable!, :disable!, :compilations, :versioninfo))
end

function __init__()
    read_preferences!()
    problem = library_problem()
    precompiling = ccall(:jl_generating_output, Cint, ()) == 1
    problem === nothing || precompiling || @warn "SPIRVGen is not active: $problem"
end

precompile(__init__, ())
precompile(register!, (Client,))

end
