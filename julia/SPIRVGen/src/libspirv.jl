# GPUCompiler 2.7 and later open the library that SPIRV_LLVM_Backend_jll names, at each compilation.
# That name is a variable, so even a frozen world age sees it change to ours. Our library then hands
# each call to `intercept`, which keeps the marked jobs and passes on the others.

const LIBSPIRV_JLL = Base.PkgId(Base.UUID("4376b9bf-cff8-51b6-bb48-39421dff0d0c"), "SPIRV_LLVM_Backend_jll")

"`SPIRVCompileOptions` of include/libspirv.h."
struct LibspirvOptions
    is_64_bit::Cint
    major::Cuint
    minor::Cuint
    extensions::Ptr{UInt8}
    level::Cint
end

"The path that the JLL had."
const stock_libspirv = Ref("")

"The JLL, if it is loaded and has a library whose path can be set."
function libspirv_jll()::Union{Nothing,Module}
    jll = get(Base.loaded_modules, LIBSPIRV_JLL, nothing)
    return jll !== nothing && Base.invokelatest(has_variable, jll, :libspirv) ? jll : nothing
end

has_variable(owner::Module, name::Symbol)::Bool = isdefined(owner, name) && !isconst(owner, name)

"A call of `SPIRVCompile`. `handler` and `context` are the caller's, for diagnostics."
struct LibspirvCall
    input::Vector{UInt8}
    options::LibspirvOptions
    handler::Ptr{Cvoid}
    context::Ptr{Cvoid}
end

"Gives a `SpirvgenResult`, or `C_NULL` to leave the call to the library. No exception may pass through its caller."
function intercept(input::Ptr{UInt8}, size::Csize_t, options::Ptr{LibspirvOptions}, handler::Ptr{Cvoid}, context::Ptr{Cvoid})::Ptr{Cvoid}
    spirv, status, message = try
        Base.invokelatest(serve, LibspirvCall(copy(unsafe_wrap(Array, input, size)), unsafe_load(options), handler, context)), STATUS_DONE, ""
    catch error
        UInt8[], STATUS_REFUSED, Base.invokelatest(sprint, showerror, error)
    end
    spirv === nothing && return C_NULL
    return ccall(entry_point(:spirvgen_result_new), Ptr{Cvoid}, (Int32, Ptr{UInt8}, Csize_t, Ptr{UInt8}), status, spirv, length(spirv), message)
end

function stand_in_for_libspirv!(on::Bool)::Nothing
    jll = libspirv_jll()
    (jll === nothing || is_precompiling()) && return
    isempty(stock_libspirv[]) && (stock_libspirv[] = Base.invokelatest(getglobal, jll, :libspirv))
    if on
        interceptor = @cfunction(intercept, Ptr{Cvoid}, (Ptr{UInt8}, Csize_t, Ptr{LibspirvOptions}, Ptr{Cvoid}, Ptr{Cvoid}))
        ccall(entry_point(:spirvgen_intercept), Cvoid, (Ptr{Cvoid},), interceptor)
    end
    Base.invokelatest(setglobal!, jll, :libspirv, on ? SPIRVGen_jll.libspirvgen : stock_libspirv[])
    return
end

function serve(call::LibspirvCall)::Union{Nothing,Vector{UInt8}}
    extensions = call.options.extensions == C_NULL ? "" : unsafe_string(call.options.extensions)
    marker = find_marker(extensions)
    marker === nothing && return call_stock(call, extensions)
    warn_once(Symbol(:libspirv, marker.client), """
        This version of $(marker.client).jl does not see SPIRVGen's methods, so its kernels reach spirvgen through libspirv. \
        A refusal has no source line, and what SPIRVGen mends before the back end is not mended.""")
    # GPUCompiler has added the extensions of the atomics that it has lowered.
    options = [["extension" => name for name in enabled_names(extensions) if startswith(name, "SPV_")]; marker.options]
    spirv = call_library(:spirvgen_compile, call.input, options)
    if spirv isa CompileError
        throw_or_warn(spirv, call.input, Marker(marker.client, marker.library, marker.fallback && has_stock_libspirv(), options))
        return call_stock(call, without_marker(extensions))
    end
    record!(marker, LIBSPIRV)
    return spirv
end

"False if the JLL's preference `libspirv_path` names our library."
has_stock_libspirv()::Bool = dlopen(stock_libspirv[]) != SPIRVGen_jll.libspirvgen_handle

function call_stock(call::LibspirvCall, extensions::String)::Union{Nothing,Vector{UInt8}}
    has_stock_libspirv() || return nothing
    stock(name::Symbol) = dlsym(dlopen(stock_libspirv[]), name)
    (; input, handler, context) = call
    (; is_64_bit, major, minor, level) = call.options
    buffer, message = Ref(C_NULL), Ref{Ptr{UInt8}}(C_NULL)
    status = GC.@preserve extensions @ccall $(stock(:SPIRVCompile))(
        input::Ptr{UInt8}, length(input)::Csize_t, LibspirvOptions(is_64_bit, major, minor, pointer(extensions), level)::Ref{LibspirvOptions},
        handler::Ptr{Cvoid}, context::Ptr{Cvoid}, buffer::Ref{Ptr{Cvoid}}, message::Ref{Ptr{UInt8}})::Cint
    if status != 0
        text = message[] == C_NULL ? "libspirv failed" : unsafe_string(message[])
        @ccall $(stock(:SPIRVDisposeMessage))(message[]::Ptr{UInt8})::Cvoid
        error(text)
    end
    start = @ccall $(stock(:SPIRVGetBufferStart))(buffer[]::Ptr{Cvoid})::Ptr{UInt8}
    size = @ccall $(stock(:SPIRVGetBufferSize))(buffer[]::Ptr{Cvoid})::Csize_t
    spirv = copy(unsafe_wrap(Array, start, size))
    @ccall $(stock(:SPIRVDisposeMemoryBuffer))(buffer[]::Ptr{Cvoid})::Cvoid
    return spirv
end
