# Puts the marker into a configuration, and takes it out.

find_marker(@nospecialize(job::Job))::Union{Nothing,Marker} = SPIRVGen.find_marker(job.config.target.extensions)

is_marked(target::SPIRVCompilerTarget)::Bool = any(SPIRVGen.is_marker, SPIRVGen.enabled_names(target.extensions))
is_marked(@nospecialize(job::Job))::Bool = is_marked(job.config.target)

function with_extensions(@nospecialize(config::CompilerConfig), extensions::SPIRVGen.Extensions)::CompilerConfig
    fields = map(field -> field === :extensions ? extensions : getfield(config.target, field), fieldnames(SPIRVCompilerTarget))
    return CompilerConfig(config; target=SPIRVCompilerTarget(fields...))
end

unmarked(@nospecialize(job::Job))::CompilerJob =
    CompilerJob(job.source, with_extensions(job.config, SPIRVGen.without_marker(job.config.target.extensions)), job.world)

"The extensions that the client allows, with those that GPUCompiler adds for the target's atomics."
function allowed_extensions(target::SPIRVCompilerTarget)::Vector{String}
    extensions = isdefined(GPUCompiler, :spirv_extensions) ? GPUCompiler.spirv_extensions(target) : target.extensions
    return filter(startswith("SPV_"), SPIRVGen.enabled_names(extensions))
end

function SPIRVGen.marked(config::CompilerConfig{SPIRVCompilerTarget}, client::String, device::Device, library::String)::CompilerConfig
    target, settings = config.target, SPIRVGen.settings[]
    version = min(device.spirv_version, something(target.version, v"1.4"))
    options = ["driver" => device.driver, "spirv-version" => SPIRVGen.option_value(version)]
    for (feature, present) in append!(["fp16" => target.supports_fp16, "fp64" => target.supports_fp64], SPIRVGen.features(device))
        push!(options, "feature" => present ? feature : "no-" * feature)
    end
    for name in union(allowed_extensions(target), SPIRVGen.extensions(device))
        push!(options, "extension" => name)
    end
    marker = Marker(client, library, settings.fallback, append!(options, settings.options))
    return with_extensions(config, SPIRVGen.with_marker(target.extensions, marker))
end
