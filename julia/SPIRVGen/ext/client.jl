# Every use of a client's internals. Each extension includes this file after it has defined `NAME`,
# `Client` (the module that compiles kernels), `NEEDS` (the names in it that the extension uses),
# `LOCK` and `ARRAY` (the names of its configurations' lock and of its device array), `device_type()`,
# `describe(device, config)` and `precompile_launch()`.
#
# An extension imports its client before SPIRVGen. Otherwise a process that loads them in that order
# discards a part of what is precompiled here.

using Base.Experimental: @overlay
using SPIRVGen: OVERLAYS

const GLOBAL_SPACE = 1

"The client's own `_compiler_config(device, ...)`, if ours can be more specific."
function stock_configurer()::Union{Nothing,Method}
    found = methods(Client._compiler_config)
    length(found) == 1 || return nothing
    method = only(found)
    return method.sig isa DataType && !method.isva && method.nargs >= 2 && method.sig.parameters[2] === Any ? method : nothing
end

function has_typed_configs()::Bool
    configs = Client._compiler_configs
    return configs isa AbstractDict && valtype(configs) <: GPUCompiler.CompilerConfig && isconcretetype(valtype(configs))
end

const PROBLEM = let absent = filter(name -> !isdefined(Client, name), [:_compiler_config, :_compiler_configs, LOCK, NEEDS...])
    if !isempty(absent)
        "it does not know this version, which has no `$Client.$(first(absent))`"
    elseif stock_configurer() === nothing || !has_typed_configs()
        "it does not know this version, whose `$Client._compiler_config` has changed"
    end
end

@static if PROBLEM !== nothing
    __init__() = SPIRVGen.register!(SPIRVGen.Client(; name=NAME, problem=PROBLEM))
else
    const Config = valtype(Client._compiler_configs)
    const Params = fieldtype(Config, :params)

    let types = stock_configurer().sig.parameters[2:end]
        others = [Symbol(:argument, index) for index in 2:length(types)]
        typed = [:($name::$type) for (name, type) in zip(others, types[2:end])]
        @eval function Client._compiler_config(device::$(device_type()), $(typed...); keywords...)
            config = invoke(Client._compiler_config, $(Tuple{types...}), device, $(others...); keywords...)
            return SPIRVGen.configure(() -> describe(device, config), NAME, config)::Config
        end
    end

    reconfigure() = @lock getglobal(Client, LOCK) empty!(Client._compiler_configs)

    function frozen_world()::Union{Nothing,SPIRVGen.FrozenWorld}
        for name in (:initialization_world, :_initialization_world)
            age = isdefined(Client, name) ? getglobal(Client, name) : nothing
            age isa Base.RefValue{UInt} && return SPIRVGen.FrozenWorld(age, age[])
        end
        return nothing
    end

    __init__() = SPIRVGen.register!(SPIRVGen.Client(; name=NAME, params=Params, reconfigure, frozen_world=frozen_world()))

    @static if isdefined(Client, ARRAY)
        const DeviceArray = getglobal(Client, ARRAY)
        include("device_array.jl")
    end

    @static if isdefined(GPUCompiler, Symbol("@compile_workload"))
        GPUCompiler.@compile_workload try
            precompile(__init__, ())
            precompile(reconfigure, ())
            precompile(describe, (device_type(), Config))
            precompile(Client.compiler_config, (device_type(),))
            SPIRVGen.warm_up(NAME, Params(), Client.get_global_id, DeviceArray{Float32,1,GLOBAL_SPACE})
            precompile_launch()
        catch error
            # The first kernel is slower, and that is all.
            @debug "SPIRVGen's workload for $NAME.jl failed" exception = (error, catch_backtrace())
        end
    end
end
