# The route through `GPUCompiler.compile`: GPUCompiler makes the LLVM module, and spirvgen the SPIR-V.

const NO_LINES = "kernels can reach spirvgen only through libspirv, where a refusal has no source line"
const HAS_COMPILE = has_method(:compile, Tuple{Symbol,Job}; loss=NO_LINES) &&
                    has_method(:prepare_execution!, Tuple{Job,LLVM.Module}; loss=NO_LINES)

stock_compile(output::Symbol, @nospecialize(job::CompilerJob)) = invoke(GPUCompiler.compile, Tuple{Symbol,CompilerJob}, output, job)

@static if HAS_COMPILE
    function GPUCompiler.compile(output::Symbol, @nospecialize(job::Job))
        output in (:obj, :asm) || return stock_compile(output, job)
        marker = find_marker(job)
        # Reflection also asks for functions that are not kernels, which no driver could be given.
        if marker === nothing || !job.config.kernel
            job.config.kernel && warn_of_stock(job)
            return stock_compile(output, unmarked(job))
        end

        mod, meta = whole_module(job)
        # Debug information is slow to write and read, and only a refusal needs it.
        ("line-info" => "true") in marker.options || API.LLVMStripModuleDebugInfo(mod)
        spirv = SPIRVGen.call_library(:spirvgen_compile, bitcode(mod), marker.options)
        if spirv isa CompileError
            input = bitcode(first(whole_module(job)))
            located = SPIRVGen.call_library(:spirvgen_compile, input, marker.options)
            SPIRVGen.throw_or_warn(located isa CompileError ? located : spirv, input, marker)
            return stock_compile(output, unmarked(job))
        end
        SPIRVGen.record!(marker, SPIRVGen.COMPILE)
        return output === :obj ? spirv : disassemble(spirv), meta
    end
end

"The job's module and what GPUCompiler says of it, with the callees and source lines that reflection would drop."
function whole_module(@nospecialize(job::Job))
    if job.config.only_entry || job.config.strip
        job = CompilerJob(job.source, CompilerConfig(job.config; only_entry=false, strip=false), job.world)
    end
    mod, meta = stock_compile(:llvm, job)
    relocations = hasproperty(meta, :relocations) ? (meta.relocations,) : ()
    isdefined(GPUCompiler, :prepare_execution!) && GPUCompiler.prepare_execution!(job, mod, relocations...)
    return mod::LLVM.Module, (; meta..., ir=mod)
end

function warn_of_stock(@nospecialize(job::Job))::Nothing
    params = job.config.params
    client = SPIRVGen.find_client(client -> params isa client.params && SPIRVGen.is_served(client))
    client === nothing || SPIRVGen.warn_once(Symbol(:stock, client.name), """
        The stock SPIR-V back end is compiling a kernel of $(client.name).jl, because its configuration did not pass through \
        SPIRVGen: the kernel is going to the device as OpenCL C, or the configuration was built by hand or in an \
        older world age. `SPIRVGen.enable!()` renews the configurations.""")
    return
end

function disassemble(spirv::Vector{UInt8})::String
    isdefined(GPUCompiler, :spirv_disassemble) && return GPUCompiler.spirv_disassemble(spirv)
    mktemp() do path, io
        write(io, spirv)
        close(io)
        read(`$(GPUCompiler.SPIRV_Tools_jll.spirv_dis()) $path`, String)
    end
end

function SPIRVGen.inspect_launches(f::Function, json::Bool)::Vector{String}
    jobs, guard = Job[], ReentrantLock()
    with_compile_hook(f, job -> job isa Job && job.config.kernel && is_marked(job) && @lock(guard, push!(jobs, job)))
    reports = map(unique(job -> (job.source, job.config), jobs)) do job
        input = GPUCompiler.JuliaContext(_ -> bitcode(first(whole_module(job))))
        SPIRVGen.call_library(:spirvgen_inspect, input, [find_marker(job).options; "json" => string(json)])
    end
    # A refused kernel has gone to the stock back end.
    return String[String(report) for report in reports if !(report isa CompileError)]
end

"Calls `f`, and `hook` with the job of each kernel that `f` launches."
function with_compile_hook(f::Function, hook::Function)
    isdefined(GPUCompiler, :with_compile_hook) && return GPUCompiler.with_compile_hook(f, hook)
    slot = GPUCompiler.compile_hook
    slot isa Ref || return parentmodule(typeof(slot)).with(f, slot => hook)
    previous = slot[]
    slot[] = hook
    try
        return f()
    finally
        slot[] = previous
    end
end
