# No cache of GPUCompiler has the back end in its key, but all have the target's extensions. So a job
# for spirvgen carries a marker among them, with all that decides its output. A kernel is then never
# served across back ends, libraries or options, and a stock back end refuses the job.

const MARKER_PREFIX = "needs-SPIRVGen;"

struct Marker
    client::String
    library::String
    fallback::Bool
    options::Options
end

function encode(marker::Marker)::String
    fields = [marker.client, marker.library, string(marker.fallback)]
    for (name, value) in marker.options
        push!(fields, name * "=" * value)
    end
    return MARKER_PREFIX * join(fields, ';')
end

function decode(extension::String)::Marker
    _, client, library, fallback, fields... = split(extension, ';')
    options = Options()
    for field in fields
        name, value = split(field, '=')
        push!(options, name => value)
    end
    return Marker(client, library, fallback == "true", options)
end

# GPUCompiler 1 has a vector of names, and GPUCompiler 2 a string like "+A,+B".
const Extensions = Union{String,Vector{String}}

is_marker(item::AbstractString)::Bool = occursin(MARKER_PREFIX, item)

"The names that `extensions` turns on."
enabled_names(extensions::Vector{String})::Vector{String} = extensions
enabled_names(extensions::String)::Vector{String} = [item[2:end] for item in split(extensions, ',') if startswith(item, '+')]

function find_marker(extensions::Extensions)::Union{Nothing,Marker}
    names = enabled_names(extensions)
    index = findfirst(is_marker, names)
    return index === nothing ? nothing : decode(names[index])
end

with_marker(extensions::Vector{String}, marker::Marker)::Vector{String} = [extensions; encode(marker)]
with_marker(extensions::String, marker::Marker)::String = lstrip(extensions * ",+" * encode(marker), ',')

without_marker(extensions::Vector{String})::Vector{String} = filter(!is_marker, extensions)
without_marker(extensions::String)::String = join(filter(!is_marker, split(extensions, ',')), ',')

"The options as the command-line tool takes them."
function as_flags(options::Options)::String
    flags = String[]
    for (name, value) in options
        if name == "optimize"
            value == "false" && push!(flags, "--no-optimize")
        elseif name == "line-info"
            value == "true" && push!(flags, "--line-info")
        else
            push!(flags, "--$name $value")
        end
    end
    return join(flags, ' ')
end
