# What an OpenCL device takes. OpenCL.jl and KernelAbstractions each have a module `cl` with the C API.

const CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE = 0x104d
const CL_DEVICE_IL_VERSION = 0x105b
const CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT = 0x1069
const NVIDIA = 0x10de

"The bytes of a property. A device that is older than the property gives none."
function property(device::cl.Device, name::Integer)::Vector{UInt8}
    size = Ref{Csize_t}(0)
    cl.unchecked_clGetDeviceInfo(device, name, 0, C_NULL, size) == 0 || return UInt8[]
    bytes = zeros(UInt8, size[])
    cl.clGetDeviceInfo(device, name, size[], bytes, C_NULL)
    return bytes
end

is_set(device::cl.Device, name::Integer)::Bool = any(!iszero, property(device, name))

function driver(device::cl.Device)::String
    platform, type = device.platform.name::String, device.device_type::Symbol
    if occursin("Portable Computing Language", platform)
        return type === :cpu ? "pocl" : device.vendor_id == NVIDIA ? "pocl-cuda" : "generic"
    elseif occursin("Intel", platform)
        return type === :cpu ? "intel-cpu" : type === :gpu ? "intel-gpu" : "generic"
    end
    return "generic"
end

function describe(device::cl.Device)::Device
    versions = eachmatch(r"SPIR-V_1\.(\d)", String(property(device, CL_DEVICE_IL_VERSION)))
    newest = maximum(version -> parse(Int, version[1]), versions; init=0)
    names = device.extensions::Vector{String}
    return Device(driver(device), VersionNumber(1, newest), [
        "int64-atomics" => "cl_khr_int64_base_atomics" in names,
        "subgroups" => "cl_khr_subgroups" in names || "cl_intel_subgroups" in names,
        # OpenCL 2 requires it, and OpenCL 3 made it a query.
        "generic" => device.opencl_version.major == 2 || is_set(device, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT),
        "program-scope-globals" => is_set(device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE),
    ])
end

precompile(describe, (cl.Device,))
