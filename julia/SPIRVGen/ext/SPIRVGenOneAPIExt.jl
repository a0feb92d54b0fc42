module SPIRVGenOneAPIExt

import oneAPI as Client
import GPUCompiler, SPIRVGen

const NAME = "oneAPI"
const NEEDS = (:oneL0,)
const LOCK = :compiler_config_lock
const ARRAY = :oneDeviceArray

device_type()::Type = Client.oneL0.ZeDevice

# Level Zero requires sub-groups with Intel's shuffles, generic pointers and program-scope variables of every device.
intel_gpu(spirv_version::VersionNumber, int64_atomics::Bool, floats::SPIRVGen.FloatAtomics)::SPIRVGen.Device =
    SPIRVGen.Device("intel-gpu", spirv_version, ["int64-atomics" => int64_atomics], floats, true)

"`query(properties)` fills in a device's module properties. A driver that lacks ZE_extension_float_atomics leaves zeros."
function float_atomics(query::Function)::SPIRVGen.FloatAtomics
    oneL0 = Client.oneL0
    properties, floats = Ref(oneL0.ze_device_module_properties_t()), Ref(oneL0.ze_float_atomic_ext_properties_t())
    GC.@preserve properties floats begin
        oneL0.link_extensions(properties, floats)
        query(properties)
    end
    return SPIRVGen.FloatAtomics(floats[].fp16Flags, floats[].fp32Flags, floats[].fp64Flags)
end

function describe(device, config)::SPIRVGen.Device
    oneL0 = Client.oneL0
    properties = oneL0.module_properties(device)
    int64_atomics = properties.flags & oneL0.ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS != 0
    floats = float_atomics(answer -> oneL0.zeDeviceGetModuleProperties(device, answer))
    return intel_gpu(something(properties.spirvVersionSupported, v"1.0"), int64_atomics, floats)
end

precompile_launch()::Nothing = nothing

include("client.jl")

end
