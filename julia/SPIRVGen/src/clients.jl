# A client is a package that compiles kernels to SPIR-V. Its extension registers it, and marks its
# configurations for spirvgen. A marked job then takes one of two routes: see `Route`.

"""
- `COMPILE`: a method of `GPUCompiler.compile`. It sees Julia's source lines, and the stages before the back end.
- `LIBSPIRV`: the C interface through which GPUCompiler calls its back end. It serves a client that sees no method of ours.
"""
@enum Route COMPILE LIBSPIRV

"What the extension for GPUCompiler found."
struct Compiler
    version::VersionNumber
    has_compile_hook::Bool
    "A sentence for each function that is not as SPIRVGen knows it."
    losses::Vector{String}
end

"The world age to which a client has fixed its calls of the compiler."
struct FrozenWorld
    age::Base.RefValue{UInt}
    original::UInt
end

Base.@kwdef mutable struct Client
    const name::String
    "Why its configurations cannot be marked, or `nothing`."
    const problem::Union{Nothing,String} = nothing
    "The type of its jobs' parameters."
    const params::Type = Union{}
    "Makes the package configure its compiler anew, so that it sees the settings."
    const reconfigure::Function = Returns(nothing)
    const frozen_world::Union{Nothing,FrozenWorld} = nothing
    "The route that its last kernel took."
    route::Union{Nothing,Route} = nothing
end

const clients = Client[]
const compiler = Ref{Union{Nothing,Compiler}}(nothing)
"A world age in which the methods of all loaded extensions exist."
const hook_world = Ref{UInt}(0)
const switch_lock = ReentrantLock()

# The extension for GPUCompiler defines these.
function marked end
function inspect_launches end
function warm_up end

function register!(client::Client)::Nothing
    @lock switch_lock begin
        hook_world[] = Base.get_world_counter()
        push!(clients, client)
        refresh([client])
    end
end

function register!(gpucompiler::Compiler)::Nothing
    @lock switch_lock begin
        hook_world[] = Base.get_world_counter()
        compiler[] = gpucompiler
        refresh(clients)
    end
end

function expected_route()::Union{Nothing,Route}
    gpucompiler = compiler[]
    gpucompiler === nothing && return nothing
    return gpucompiler.has_compile_hook ? COMPILE : libspirv_jll() === nothing ? nothing : LIBSPIRV
end

"Why spirvgen cannot compile the client's kernels, or `nothing`."
function obstacle(client::Client)::Union{Nothing,String}
    client.problem === nothing || return client.problem
    return expected_route() === nothing ? "it does not know this GPUCompiler, which has neither its `compile` nor libspirv" : nothing
end

is_served(client::Client)::Bool = obstacle(client) === nothing && is_active(client.name)

function state(client::Client)::String
    problem = obstacle(client)
    problem === nothing || return "off: $problem"
    is_active(client.name) || return "off"
    return something(client.route, expected_route()) == COMPILE ? "on, through GPUCompiler.compile" : "on, through libspirv"
end

function refresh(changed::Vector{Client})::Nothing
    gpucompiler = compiler[]
    gpucompiler === nothing && return
    stand_in_for_libspirv!(any(is_served, clients))
    for client in changed
        Base.invokelatest(client.reconfigure)
        frozen = client.frozen_world
        frozen === nothing || (frozen.age[] = is_served(client) ? hook_world[] : frozen.original)
        is_wanted(client.name) && warn_of_problems(client, gpucompiler)
    end
end

function warn_of_problems(client::Client, gpucompiler::Compiler)::Nothing
    problem = obstacle(client)
    if problem === nothing && ccall(:jl_get_tls_world_age, UInt, ()) < hook_world[]
        problem = "this code runs in a world age from before SPIRVGen was loaded. Load it at the top level"
    end
    if problem !== nothing
        warn("SPIRVGen cannot compile the kernels of $(client.name).jl: $problem.")
    elseif !isempty(gpucompiler.losses)
        warn_once(:losses, "SPIRVGen knows GPUCompiler $(gpucompiler.version) only in part. " * join(gpucompiler.losses, ' '))
    end
end

is_precompiling()::Bool = ccall(:jl_generating_output, Cint, ()) == 1

warn(message::String)::Nothing = is_precompiling() ? nothing : @warn message
warn_once(topic::Symbol, message::String)::Nothing = is_precompiling() ? nothing : @warn message maxlog = 1 _id = topic

function find_client(predicate::Function)::Union{Nothing,Client}
    for client in @lock(switch_lock, copy(clients))
        predicate(client) && return client
    end
    return nothing
end

find_client(name::String)::Union{Nothing,Client} = find_client(client -> client.name == name)

"""
The client's stock `config`, marked for spirvgen if the client is served. `describe()` gives the
`Device`, or `nothing` if that takes no SPIR-V.
"""
function configure(describe::Function, name::String, config)
    client = find_client(name)
    client !== nothing && is_served(client) || return config
    try
        device = describe()
        return device === nothing ? config : marked(config, name, device, library_version())
    catch error
        error isa InterruptException && rethrow()
        warn_once(Symbol(:stock, name), "SPIRVGen cannot configure this version of $name.jl, so the stock back end " *
                                        "compiles its kernels: " * sprint(showerror, error))
        return config
    end
end

"Counts a kernel that spirvgen has compiled."
function record!(marker::Marker, route::Route)::Nothing
    Threads.atomic_add!(compilation_count, 1)
    client = find_client(marker.client)
    client === nothing || (client.route = route)
    return
end

"Saves the refused module. Throws the refusal, or warns of it if the stock back end may take over."
function throw_or_warn(refusal::CompileError, input::Vector{UInt8}, marker::Marker)::Nothing
    file = tempname(; cleanup=false) * ".bc"
    write(file, input)
    error = CompileError(refusal.message, file, as_flags(marker.options))
    marker.fallback || throw(error)
    warn("Falling back to the stock SPIR-V back end.\n" * sprint(showerror, error))
end
