# GPUCompiler 2 compiles its run-time library anew for each configuration. Most of it boxes and unboxes numbers, which
# is the same on every device and reaches the client only by name. That part is compiled once, by the warm-up.

const EMITTING = Tuple{Any,CompilerConfig,Core.MethodInstance,Any,UInt}

# Without this method the first kernel is slower, and that is all.
@static if isdefined(GPUCompiler, :emit_function!) && hasmethod(GPUCompiler.emit_function!, EMITTING)
    function GPUCompiler.emit_function!(mod, config::CompilerConfig{SPIRVCompilerTarget}, source::Core.MethodInstance, method, world::UInt)
        if is_marked(config.target) && parentmodule(source.def) === GPUCompiler.Runtime && applicable(typeof(config.params))
            config = for_any_device(config)
        end
        return invoke(GPUCompiler.emit_function!, EMITTING, mod, config, source, method, world)
    end
end

function for_any_device(@nospecialize(config::CompilerConfig))::CompilerConfig
    target = SPIRVCompilerTarget(; version=v"1.4")
    GPUCompiler.llvm_triple(target) == GPUCompiler.llvm_triple(config.target) || return config
    plain = CompilerConfig(config; target, params=typeof(config.params)())
    return with_extensions(plain, SPIRVGen.with_marker(target.extensions, Marker("any", "any", false, Options())))
end
