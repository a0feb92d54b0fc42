# Which packages compile with spirvgen, and with which options.

Base.@kwdef struct Settings
    enabled::Bool = true
    kernel_abstractions::Bool = true
    fallback::Bool = false
    options::Options = Options()
end

const settings = Ref(Settings())
const compilation_count = Threads.Atomic{Int}(0)

is_wanted(name::String)::Bool = settings[].enabled && (name != "KernelAbstractions" || settings[].kernel_abstractions)
is_active(name::String)::Bool = is_wanted(name) && library_problem() === nothing

function read_preferences!()::Nothing
    preferences = Base.get_preferences(Base.PkgId(@__MODULE__).uuid)
    function flag(name::String, default::Bool)::Bool
        value = get(preferences, name, default)
        value isa Bool && return value
        @warn "The preference `$name` of SPIRVGen must be true or false, and is $(repr(value)). Taking $default."
        return default
    end
    settings[] = Settings(flag("enabled", true), flag("kernel_abstractions", true), flag("fallback", false), Options())
    return
end

function switch!(new::Settings)::Nothing
    @lock switch_lock begin
        settings[] = new
        refresh(clients)
    end
end

"""
    enable!(; kernel_abstractions, fallback, options...)

Compile the kernels of OpenCL.jl, oneAPI.jl and KernelAbstractions with spirvgen from now on. Loading
SPIRVGen does this, unless its preference `enabled` is `false`.

- `kernel_abstractions=false` leaves the `CPU()` kernels of KernelAbstractions 0.10 to the stock back end.
- `fallback=true` hands a kernel that spirvgen refuses to the stock back end, with a warning.
- `options` are those of [`compile`](@ref), and override what the device reports.

The two flags start as the preferences of the same names, by default `true` and `false`, and keep
their value until they are given again. `options` last until the next call.
"""
function enable!(; kernel_abstractions::Bool=settings[].kernel_abstractions, fallback::Bool=settings[].fallback, options...)::Nothing
    named = named_options(options)
    call_library(:spirvgen_compile, UInt8[], named)  # Throws for a missing library or a bad option.
    switch!(Settings(true, kernel_abstractions, fallback, named))
end

"""
    disable!()

Compile kernels with the stock back end from now on. A kernel object that you already hold, as from
`@opencl launch=false`, stays what it is.
"""
disable!()::Nothing = switch!(Settings(; enabled=false, settings[].kernel_abstractions, settings[].fallback))

"""
    compilations() -> Int

How many kernels spirvgen has compiled for OpenCL.jl, oneAPI.jl and KernelAbstractions in this process.
"""
compilations()::Int = compilation_count[]

"""
    versioninfo(io=stdout)

Print the library's version and path, and which of the loaded packages compile with it, by which route.
"""
function versioninfo(io::IO=stdout)::Nothing
    println(io, "SPIRVGen ", pkgversion(@__MODULE__), " on Julia ", VERSION)
    problem = library_problem()
    if problem === nothing
        println(io, "Library: ", library_version(), " with LLVM ", static_string(:spirvgen_llvm_version))
        println(io, "Path: ", SPIRVGen_jll.libspirvgen_path)
    else
        println(io, "Library: ", problem)
    end
    for client in @lock(switch_lock, copy(clients))
        println(io, client.name, ".jl: ", state(client))
    end
    gpucompiler = compiler[]
    if gpucompiler !== nothing
        println(io, "GPUCompiler: ", gpucompiler.version)
        foreach(loss -> println(io, "  ", loss), gpucompiler.losses)
    end
    println(io, "Fallback: ", settings[].fallback ? "on" : "off")
    isempty(settings[].options) || println(io, "Options: ", as_flags(settings[].options))
    println(io, "Kernels compiled: ", compilations())
end

"""
    inspect(f::Function; json=false) -> Vector{String}

Call `f`, and describe each kernel that it launches through spirvgen, as `inspect` does for a module.

    foreach(print, SPIRVGen.inspect(() -> sum(A)))
"""
function inspect(f::Function; json::Bool=false)::Vector{String}
    any(is_served, clients) || error("No loaded package compiles its kernels with SPIRVGen; see `SPIRVGen.versioninfo()`.")
    return inspect_launches(f, json)
end
