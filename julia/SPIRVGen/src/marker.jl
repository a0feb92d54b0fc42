# No cache of GPUCompiler has the back end in its key, but all have the target's extensions. So a job
# for spirvgen carries a marker among them, with all that decides its output. A kernel is then never
# served across back ends, libraries or options, and a stock back end refuses the job.

const MARKER_PREFIX = "needs-SPIRVGen;"

struct Marker
    fallback::Bool
    options::Options
end

function encode(marker::Marker, library::String)::String
    fields = [library, string(marker.fallback)]
    for (name, value) in marker.options
        push!(fields, name * "=" * value)
    end
    return MARKER_PREFIX * join(fields, ';')
end

is_marker(extension::String)::Bool = startswith(extension, MARKER_PREFIX)

function decode(extension::String)::Marker
    _, _, fallback, fields... = split(extension, ';')
    options = Options()
    for field in fields
        name, value = split(field, '=')
        push!(options, name => value)
    end
    return Marker(fallback == "true", options)
end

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
