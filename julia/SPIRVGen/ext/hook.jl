# Every use of the internals of GPUCompiler and LLVM.jl. Each extension includes this file after it
# has defined `NAME`, `Client` (the module that compiles kernels), `Params` and `config_lock`.

using .Client: GPUCompiler, LLVM
using .GPUCompiler: CompilerConfig, CompilerJob, SPIRVCompilerTarget, @unlocked
using SPIRVGen: CompileError, Inspection, Marker, Options

const Config = CompilerConfig{SPIRVCompilerTarget,Params}
const Job = CompilerJob{SPIRVCompilerTarget,Params}
const Format = LLVM.API.LLVMCodeGenFileType

reconfigure() = @lock config_lock() empty!(Client._compiler_configs)

__init__() = SPIRVGen.register!(SPIRVGen.Client(NAME, nothing, Base.get_world_counter(), reconfigure, GPUCompiler.compile_hook))

# GPUCompiler 1 has a vector of names, and GPUCompiler 2 a string like "+A,+B".
extensions(target::SPIRVCompilerTarget)::Vector{String} =
    target.extensions isa String ? [name[2:end] for name in split(target.extensions, ',') if startswith(name, '+')] : target.extensions

function with_extensions(config::Config, names::Vector{String})::Config
    spelled = config.target.extensions isa String ? join(("+" * name for name in names), ',') : names
    fields = map(field -> field === :extensions ? spelled : getfield(config.target, field), fieldnames(SPIRVCompilerTarget))
    return CompilerConfig(config; target=SPIRVCompilerTarget(fields...))
end

"What a device takes, beyond what the client has put into the target."
struct Device
    driver::String
    spirv_version::VersionNumber
    features::Vector{Pair{String,Bool}}
end

"`config`, for jobs that spirvgen compiles."
function for_spirvgen(config::Config, device::Device, library::String=SPIRVGen.library_version())::Config
    target, settings = config.target, SPIRVGen.settings[]
    version = min(device.spirv_version, something(target.version, v"1.4"))
    options = ["driver" => device.driver, "spirv-version" => SPIRVGen.option_value(version)]
    for (feature, present) in append!(["fp16" => target.supports_fp16, "fp64" => target.supports_fp64], device.features)
        push!(options, "feature" => present ? feature : "no-" * feature)
    end
    names = extensions(target)
    for name in names
        push!(options, "extension" => name)
    end
    marker = Marker(settings.fallback, append!(options, settings.options))
    return with_extensions(config, push!(copy(names), SPIRVGen.encode(marker, library)))
end

function GPUCompiler.mcgen(job::Job, mod::LLVM.Module, format::Format)
    names = extensions(job.config.target)
    index = findfirst(SPIRVGen.is_marker, names)
    # Reflection also asks for functions that are not kernels, which no driver could be given.
    if index === nothing || !job.config.kernel
        job.config.kernel && warn_of_stock()
        return stock_mcgen(job, mod, format)
    end
    marker = SPIRVGen.decode(names[index])

    # Reflection has emptied the functions that the kernel calls.
    whole = job.config.only_entry ? regenerate(job) : mod
    # Debug information is slow to write and read, and only a refusal needs it.
    ("line-info" => "true") in marker.options || LLVM.strip_debuginfo!(whole)
    spirv = call_library(bitcode(whole), marker.options)
    if spirv isa CompileError
        throw_or_warn(spirv, bitcode(regenerate(job)), marker)
        return stock_mcgen(job, mod, format)
    end
    Threads.atomic_add!(SPIRVGen.compilation_count, 1)
    return format == LLVM.API.LLVMObjectFile ? spirv : disassemble(spirv)
end

bitcode(mod::LLVM.Module)::Vector{UInt8} = convert(Vector{UInt8}, mod)

# On Julia 1.10 `mcgen` is entered with the lock that all type inference needs.
@unlocked function call_library(input::Vector{UInt8}, options::Options)
    output = SPIRVGen.call_library(:spirvgen_compile, input, options)
    inspection = get(task_local_storage(), Inspection, nothing)
    if inspection isa Inspection && !(output isa CompileError)
        push!(inspection.reports, String(SPIRVGen.apply(:spirvgen_inspect, input, [options; "json" => string(inspection.json)])))
    end
    return output
end

"The job's module once more, whole and with its debug information."
function regenerate(job::Job)::LLVM.Module
    whole = CompilerJob(job.source, CompilerConfig(job.config; only_entry=false, strip=false), job.world)
    mod, _ = GPUCompiler.compile_unhooked(:llvm, whole)
    GPUCompiler.prepare_execution!(whole, mod)
    return mod
end

# Reports the refusal of a stripped module, with the source lines that `input` still has.
@unlocked function throw_or_warn(stripped::CompileError, input::Vector{UInt8}, marker::Marker)
    located = SPIRVGen.call_library(:spirvgen_compile, input, marker.options)
    refusal = located isa CompileError ? located : stripped
    file = tempname(; cleanup=false) * ".bc"
    write(file, input)
    error = CompileError(refusal.message, file, SPIRVGen.as_flags(marker.options))
    marker.fallback || throw(error)
    @warn "Falling back to the stock SPIR-V back end.\n" * sprint(showerror, error)
end

@unlocked function warn_of_stock()
    SPIRVGen.is_active(NAME) || return
    @warn """The stock SPIR-V back end is compiling a kernel of $NAME.jl, because its configuration did not pass through \
             SPIRVGen: the kernel is going to the device as OpenCL C, or the configuration was built by hand or in an \
             older world age. `SPIRVGen.enable!()` renews the configurations.""" maxlog = 1
end

function stock_mcgen(job::Job, mod::LLVM.Module, format::Format)
    config = with_extensions(job.config, filter(!SPIRVGen.is_marker, extensions(job.config.target)))
    stock = Tuple{CompilerJob{SPIRVCompilerTarget},LLVM.Module,Any}
    return invoke(GPUCompiler.mcgen, stock, CompilerJob(job.source, config, job.world), mod, format)
end

@unlocked function disassemble(spirv::Vector{UInt8})
    mktemp() do path, io
        write(io, spirv)
        close(io)
        read(`$(GPUCompiler.SPIRV_Tools_jll.spirv_dis()) $path`, String)
    end
end

include("warm_up.jl")
