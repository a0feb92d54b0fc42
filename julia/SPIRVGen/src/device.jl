# What a device takes, in the terms of docs/options.md.

"The bits of `cl_ext_float_atomics` for each width. Level Zero has the same."
struct FloatAtomics
    fp16::UInt64
    fp32::UInt64
    fp64::UInt64
end

const GLOBAL_ADD, GLOBAL_MIN_MAX, LOCAL_ADD, LOCAL_MIN_MAX = 1 << 1, 1 << 2, 1 << 17, 1 << 18

"What a device takes, beyond what the client has put into the target."
struct Device
    driver::String
    spirv_version::VersionNumber
    features::Vector{Pair{String,Bool}}
    float_atomics::FloatAtomics
    has_intel_subgroups::Bool
end

function features(device::Device)::Vector{Pair{String,Bool}}
    found = copy(device.features)
    for width in fieldnames(FloatAtomics)
        bits = getfield(device.float_atomics, width)
        push!(found, "$width-global-atomic-add" => bits & GLOBAL_ADD != 0, "$width-global-atomic-min-max" => bits & GLOBAL_MIN_MAX != 0,
                     "$width-local-atomic-add" => bits & LOCAL_ADD != 0, "$width-local-atomic-min-max" => bits & LOCAL_MIN_MAX != 0)
    end
    return found
end

function extensions(device::Device)::Vector{String}
    (; fp16, fp32, fp64) = device.float_atomics
    names = String[]
    (fp16 | fp32 | fp64) & (GLOBAL_ADD | LOCAL_ADD) != 0 && push!(names, "SPV_EXT_shader_atomic_float_add")
    fp16 & (GLOBAL_ADD | LOCAL_ADD) != 0 && push!(names, "SPV_EXT_shader_atomic_float16_add")
    (fp16 | fp32 | fp64) & (GLOBAL_MIN_MAX | LOCAL_MIN_MAX) != 0 && push!(names, "SPV_EXT_shader_atomic_float_min_max")
    device.has_intel_subgroups && push!(names, "SPV_INTEL_subgroups")
    return names
end
