# The hook replaces internal functions. `[compat]` binds one environment only, so each extension checks again.

const KNOWN_VERSIONS = (GPUCompiler=(v"1.23", v"3-"), LLVM=(v"9.9", v"10-"))

function version_problem(package::Symbol, version::VersionNumber)::Union{Nothing,String}
    oldest, unknown = KNOWN_VERSIONS[package]
    oldest <= version < unknown && return nothing
    return "it knows $package.jl from $oldest to $(unknown.major - 1).x, and $version is loaded"
end

"Why the hook cannot serve the module `client`, of which it uses `names`, or `nothing`."
function client_problem(client::Module, names::Symbol...)::Union{Nothing,String}
    for name in (:GPUCompiler, :LLVM, :_compiler_config, :_compiler_configs, names...)
        isdefined(client, name) || return "it does not know this version, which has no `$client.$name`"
    end
    for package in keys(KNOWN_VERSIONS)
        problem = version_problem(package, pkgversion(getfield(client, package)))
        problem === nothing || return problem
    end
    if isdefined(client, :initialization_world) || isdefined(client, :_initialization_world)
        return "this version compiles in the world age in which it was loaded, where no later method is seen"
    end
    return nothing
end
