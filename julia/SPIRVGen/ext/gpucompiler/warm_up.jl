# Most of the time of a process's first kernel is Julia compiling GPUCompiler. This does it ahead of time.

# Before Julia 1.12, and on Windows, device code that is compiled now can leak into the host's cache.
const WITH_RUNTIME = VERSION >= v"1.12" && !Sys.iswindows()

# GPUCompiler's checks are compiled for each kind of instruction that they meet.
function sample_kernel(global_id, array, divisors, terms)
    for index in global_id():length(array)
        other = terms[index ÷ Int(divisors[1]) | index >> 3]
        bits = (index * length(array) % Int32(7)) << 2 ⊻ index & reinterpret(Int32, other)
        array[index] += max(array[index - 1] * other - index / other, 0) + ifelse(bits < 5, -other, bits % UInt16)
    end
    return
end

"Takes a kernel with a client's `global_id` and type of `array` through GPUCompiler. Touches neither a device nor the library."
function SPIRVGen.warm_up(client::String, params::AbstractCompilerParams, global_id::Function, array::Type)::Nothing
    stock = CompilerConfig(SPIRVCompilerTarget(; version=v"1.4", supports_fp16=false), params; libraries=WITH_RUNTIME, validate=WITH_RUNTIME)
    device = Device("generic", v"1.4", ["generic" => true], SPIRVGen.FloatAtomics(0, 0, 0), true)
    config = SPIRVGen.marked(stock, client, device, "none")
    job = CompilerJob(GPUCompiler.methodinstance(typeof(sample_kernel), Tuple{typeof(global_id),array,array,array}), config)
    GPUCompiler.JuliaContext() do _
        mod, meta = whole_module(job)
        LLVM.name(meta.entry), bitcode(mod)
    end
    SPIRVGen.find_client(client)
    precompile(GPUCompiler.compile, (Symbol, typeof(job)))
    return
end
