module SPIRVGenOneAPIExt

import oneAPI as Client
import SPIRVGen

const NAME = "oneAPI"
const PROBLEM = SPIRVGen.client_problem(Client, :oneAPICompilerParams, :compiler_config_lock)

@static if PROBLEM !== nothing
    __init__() = SPIRVGen.register!(SPIRVGen.Client(NAME, PROBLEM))
else
    using .Client: oneL0, oneDeviceArray, AS

    const Params = Client.oneAPICompilerParams
    config_lock() = Client.compiler_config_lock

    include("hook.jl")

    # Level Zero requires sub-groups, generic pointers and program-scope variables of every device.
    intel_gpu(spirv_version::VersionNumber, int64_atomics::Bool)::Device =
        Device("intel-gpu", spirv_version, ["int64-atomics" => int64_atomics])

    function describe(device::oneL0.ZeDevice)::Device
        properties = oneL0.module_properties(device)
        int64_atomics = properties.flags & oneL0.ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS != 0
        return intel_gpu(something(properties.spirvVersionSupported, v"1.0"), int64_atomics)
    end

    function Client._compiler_config(device::oneL0.ZeDevice; keywords...)
        config = invoke(Client._compiler_config, Tuple{Any}, device; keywords...)::Config
        return SPIRVGen.is_active(NAME) ? for_spirvgen(config, describe(device)) : config
    end

    warm_up(Params(), oneDeviceArray{Float32,1,AS.CrossWorkgroup}) do
        precompile(Client.compiler_config, (oneL0.ZeDevice,))
    end
end

end
