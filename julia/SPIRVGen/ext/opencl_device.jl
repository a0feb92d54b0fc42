# What an OpenCL device takes. OpenCL.jl and KernelAbstractions each have a module `cl` with the C API.

const CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE = 0x104d
const CL_DEVICE_IL_VERSION = 0x105b
const CL_DEVICE_MAX_NUM_SUB_GROUPS = 0x105c
const CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES = 0x1063
const CL_DEVICE_ATOMIC_FENCE_CAPABILITIES = 0x1064
const CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT = 0x1068
const CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT = 0x1069
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT = 0x4231
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT = 0x4232
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT = 0x4233

const ORDER_ACQ_REL, ORDER_SEQ_CST, SCOPE_DEVICE, SCOPE_ALL_DEVICES = 0x02, 0x04, 0x20, 0x40
const NVIDIA = 0x10de

device_type()::Type = Client.cl.Device

"The bytes of a property. A device that is older than the property gives none."
function property(device, name::Integer)::Vector{UInt8}
    size = Ref{Csize_t}(0)
    Client.cl.unchecked_clGetDeviceInfo(device, name, 0, C_NULL, size) == 0 || return UInt8[]
    bytes = zeros(UInt8, size[])
    Client.cl.clGetDeviceInfo(device, name, size[], bytes, C_NULL)
    return bytes
end

"A property that is an integer or a set of bits, or 0."
number(device, name::Integer)::UInt64 = foldr((byte, rest) -> rest << 8 | byte, property(device, name); init=UInt64(0))

function driver(platform::String, type::Symbol, vendor::Integer)::String
    if occursin("Portable Computing Language", platform)
        return type === :cpu ? "pocl" : vendor == NVIDIA ? "pocl-cuda" : "generic"
    elseif occursin("Intel", platform)
        return type === :cpu ? "intel-cpu" : type === :gpu ? "intel-gpu" : "generic"
    end
    return occursin("rusticl", platform) ? "rusticl" : "generic"
end

"The orders and scopes of atomics, and those of fences. OpenCL 1 has few, OpenCL 2 all, and OpenCL 3 a query."
function memory_model(device, major::Integer)::NTuple{2,UInt64}
    major == 1 && return SCOPE_DEVICE, 0
    major == 2 && return typemax(UInt64), typemax(UInt64)
    return number(device, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES), number(device, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES)
end

function describe_opencl(device)::SPIRVGen.Device
    versions = eachmatch(r"SPIR-V_1\.(\d)", String(property(device, CL_DEVICE_IL_VERSION)))
    newest = maximum(version -> parse(Int, version[1]), versions; init=0)
    names, major = device.extensions::Vector{String}, (device.opencl_version::VersionNumber).major
    atomics, fences = memory_model(device, major)
    features = [
        "generic" => major == 2 || number(device, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT) != 0,
        "program-scope-globals" => number(device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE) != 0,
        "work-group-collectives" => major == 2 || number(device, CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT) != 0,
        "subgroups" => number(device, CL_DEVICE_MAX_NUM_SUB_GROUPS) != 0 || "cl_khr_subgroups" in names || "cl_intel_subgroups" in names,
        "subgroup-shuffle" => "cl_khr_subgroup_shuffle" in names,
        "subgroup-ballot" => "cl_khr_subgroup_ballot" in names,
        "subgroup-non-uniform-vote" => "cl_khr_subgroup_non_uniform_vote" in names,
        "subgroup-non-uniform-arithmetic" => "cl_khr_subgroup_non_uniform_arithmetic" in names,
        "int64-atomics" => "cl_khr_int64_base_atomics" in names && "cl_khr_int64_extended_atomics" in names,
        "atomic-order-acq-rel" => atomics & ORDER_ACQ_REL != 0,
        "atomic-order-seq-cst" => atomics & ORDER_SEQ_CST != 0,
        "atomic-scope-device" => atomics & SCOPE_DEVICE != 0,
        "atomic-scope-all-devices" => atomics & SCOPE_ALL_DEVICES != 0,
        "fence-order-seq-cst" => fences & ORDER_SEQ_CST != 0,
        "fence-scope-device" => fences & SCOPE_DEVICE != 0,
        "fence-scope-all-devices" => fences & SCOPE_ALL_DEVICES != 0,
    ]
    floats = SPIRVGen.FloatAtomics(number(device, CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT),
                                   number(device, CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT),
                                   number(device, CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT))
    name = driver(device.platform.name::String, device.device_type::Symbol, device.vendor_id)
    return SPIRVGen.Device(name, VersionNumber(1, newest), features, floats, "cl_intel_subgroups" in names)
end
