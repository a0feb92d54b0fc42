# The C ABI, as include/spirvgen.h declares it.

const ABI_VERSION = 1
const NEWEST_FUNCTION = :spirvgen_intercept
const STATUS_DONE = 0
const STATUS_REFUSED = 1
const STATUS_USAGE = 2

"Options by their names in the C ABI, in the order that they are set."
const Options = Vector{Pair{String,String}}

entry_point(name::Symbol)::Ptr{Cvoid} = dlsym(SPIRVGen_jll.libspirvgen_handle, name)

"Why the library cannot be used and what mends it, or `nothing`."
function library_problem()::Union{Nothing,String}
    # A generated JLL has no products on a platform that it was not built for.
    path = isdefined(SPIRVGen_jll, :libspirvgen) ? SPIRVGen_jll.libspirvgen : ""
    mend = "Run `make install` in a clone of spirvgen $(pkgversion(@__MODULE__)), and restart Julia."
    isempty(path) && return "libspirvgen is not installed. $mend"
    if haskey(Base.get_preferences(Base.PkgId(SPIRVGen_jll).uuid), "libspirvgen_path")
        mend = "The preference `libspirvgen_path` of SPIRVGen_jll names that file: correct or remove it. $mend"
    end
    SPIRVGen_jll.is_available() || return "$path cannot be loaded. $mend"
    getter = dlsym(SPIRVGen_jll.libspirvgen_handle, :spirvgen_abi_version; throw_error=false)
    getter === nothing && return "$path is not libspirvgen. $mend"
    version = @ccall $getter()::UInt32
    version == ABI_VERSION || return "$path has ABI version $version, and this package needs $ABI_VERSION. $mend"
    is_current = dlsym(SPIRVGen_jll.libspirvgen_handle, NEWEST_FUNCTION; throw_error=false) !== nothing
    return is_current ? nothing : "$path is older than this package. $mend"
end

const library_checked = Ref(false)

function check_library()::Nothing
    library_checked[] && return
    problem = library_problem()
    problem === nothing || error(problem)
    library_checked[] = true
    return
end

static_string(getter::Symbol)::String = unsafe_string(ccall(entry_point(getter), Cstring, ()))

"The version with the digest of the source: it differs between any two libraries that compile differently."
library_version()::String = static_string(:spirvgen_version) * "+" * static_string(:spirvgen_build_id)

"Calls `action` in a state in which other threads can collect garbage without waiting for it."
function call_gc_safe(action::Ptr{Cvoid}, input::Vector{UInt8}, options::Ptr{Cvoid})::Ptr{Cvoid}
    GC.@preserve input begin
        data, size = pointer(input), length(input) % Csize_t
        state = @ccall jl_gc_safe_enter()::Int8
        result = @ccall $action(data::Ptr{UInt8}, size::Csize_t, options::Ptr{Cvoid})::Ptr{Cvoid}
        @ccall jl_gc_safe_leave(state::Int8)::Cvoid
    end
    return result
end

"Runs `spirvgen_compile` or one of its siblings, and gives its data or its refusal."
function call_library(action::Symbol, input::Vector{UInt8}, options::Options)::Union{Vector{UInt8},CompileError}
    check_library()
    handle = ccall(entry_point(:spirvgen_options_new), Ptr{Cvoid}, ())
    result = C_NULL
    try
        # The library remembers a bad option, and reports it as the result.
        for (name, value) in options
            ccall(entry_point(:spirvgen_options_set), Int32, (Ptr{Cvoid}, Cstring, Cstring), handle, name, value)
        end
        result = call_gc_safe(entry_point(action), input, handle)
        status = ccall(entry_point(:spirvgen_result_status), Int32, (Ptr{Cvoid},), result)
        message = unsafe_string(ccall(entry_point(:spirvgen_result_message), Cstring, (Ptr{Cvoid},), result))
        status == STATUS_USAGE && throw(ArgumentError(message))
        status == STATUS_DONE || return CompileError(message)
        size = Ref{Csize_t}(0)
        data = ccall(entry_point(:spirvgen_result_data), Ptr{UInt8}, (Ptr{Cvoid}, Ref{Csize_t}), result, size)
        show_message(message, options)
        return copy(unsafe_wrap(Array, data, size[]))
    finally
        ccall(entry_point(:spirvgen_result_free), Cvoid, (Ptr{Cvoid},), result)
        ccall(entry_point(:spirvgen_options_free), Cvoid, (Ptr{Cvoid},), handle)
    end
end

function show_message(message::String, options::Options)::Nothing
    if any(option -> option.first == "print-after", options)
        print(stderr, message)
    elseif !isempty(message)
        @warn "spirvgen: $(rstrip(message))"
    end
    return
end
