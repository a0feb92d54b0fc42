# Most of the time of a process's first kernel is Julia compiling GPUCompiler. This does it ahead of time.

using .GPUCompiler: @compile_workload

# Before Julia 1.12, and on Windows, device code that is compiled now can leak into the host's cache.
# GPUCompiler 1 would save this target's runtime in the one file that all SPIR-V clients of a depot share.
const WITH_RUNTIME = VERSION >= v"1.12" && !Sys.iswindows() && pkgversion(GPUCompiler) >= v"2"

function sample_kernel(array)
    for index in eachindex(array)
        array[index + 1] += 1
    end
    return
end

"""
Takes a kernel on the device array type `array` through GPUCompiler, and calls `client_workload`.
Touches neither a device nor the library, and does nothing unless the extension is being precompiled.
"""
function warm_up(client_workload::Function, params::Params, array::Type)
    @compile_workload begin
        stock = CompilerConfig(SPIRVCompilerTarget(; version=v"1.4", supports_fp16=false), params; libraries=WITH_RUNTIME, validate=WITH_RUNTIME)
        config = for_spirvgen(stock, Device("generic", v"1.4", ["generic" => true]), "none")
        job = CompilerJob(GPUCompiler.methodinstance(typeof(sample_kernel), Tuple{array}), config)
        GPUCompiler.JuliaContext() do _
            mod = regenerate(job)
            LLVM.strip_debuginfo!(mod)
            bitcode(mod)
        end
        precompile(GPUCompiler.mcgen, (Job, LLVM.Module, Format))
        precompile(GPUCompiler.compile, (Symbol, Job))
        precompile(__init__, ())
        precompile(reconfigure, ())
        client_workload()
    end
end
