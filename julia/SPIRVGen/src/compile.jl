"LLVM bitcode or text."
const Input = Union{AbstractVector{UInt8},AbstractString}

"""
    compile(input; options...) -> Vector{UInt8}

Compile an LLVM module, given as bitcode or as text, to SPIR-V. Throws a [`CompileError`](@ref) if
the module is refused, and an `ArgumentError` for a bad option.

| option | example | default |
|:--|:--|:--|
| `spirv_version` | `v"1.2"` | `v"1.4"` |
| `extensions` | `["SPV_EXT_shader_atomic_float_add"]` | none |
| `features` | `["fp16", "no-fp64"]` | by driver |
| `driver` | `"pocl"`, `"pocl-cuda"`, `"intel-cpu"`, `"intel-gpu"`, `"rusticl"` | `"generic"` |
| `optimize` | `false` | `true` |
| `error_exits` | `"general"` | `"auto"` |
| `line_info` | `true` | `false` |
| `print_after` | `["integers"]` | none |
"""
compile(input::Input; options...)::Vector{UInt8} = apply(:spirvgen_compile, input, named_options(options))

"""
    legalize(input; options...) -> String

The module as LLVM text, with everything that SPIR-V lacks rewritten. See [`compile`](@ref).
"""
legalize(input::Input; options...)::String = String(apply(:spirvgen_legalize, input, named_options(options)))

"""
    inspect(input; json=false, options...) -> String

Describe a module: each kernel with its arguments and local memory, what it needs from a device, and
what each pass changed. See [`compile`](@ref).
"""
inspect(input::Input; json::Bool=false, options...)::String =
    String(apply(:spirvgen_inspect, input, named_options((; json, options...))))

function apply(action::Symbol, input::Input, options::Options)::Vector{UInt8}
    output = call_library(action, input isa AbstractString ? collect(codeunits(String(input))) : collect(input), options)
    output isa CompileError && throw(output)
    return output
end

function named_options(keywords)::Options
    options = Options()
    for (keyword, values) in pairs(keywords)
        name = keyword === :extensions ? "extension" : keyword === :features ? "feature" : replace(String(keyword), '_' => '-')
        for value in (values isa Union{AbstractVector,Tuple} ? values : (values,))
            push!(options, name => option_value(value))
        end
    end
    return options
end

option_value(version::VersionNumber)::String = "$(version.major).$(version.minor)"
option_value(value)::String = string(value)
