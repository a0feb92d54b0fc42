module SPIRVGenKernelAbstractionsExt

import KernelAbstractions
import SPIRVGen

const NAME = "KernelAbstractions"
const PROBLEM = if isdefined(KernelAbstractions, :POCL)
    SPIRVGen.client_problem(KernelAbstractions.POCL, :OpenCLCompilerParams, :clfunction_lock)
else
    "it has no PoCL back end before version 0.10"
end

@static if PROBLEM !== nothing
    __init__() = SPIRVGen.register!(SPIRVGen.Client(NAME, PROBLEM))
else
    import KernelAbstractions.POCL as Client
    using .Client: cl, CLDeviceArray, AS

    const Params = Client.OpenCLCompilerParams
    config_lock() = Client.clfunction_lock

    include("hook.jl")
    include("opencl_device.jl")

    function Client._compiler_config(device::cl.Device; keywords...)
        config = invoke(Client._compiler_config, Tuple{Any}, device; keywords...)::Config
        return SPIRVGen.is_active(NAME) ? for_spirvgen(config, describe(device)) : config
    end

    warm_up(Params(), CLDeviceArray{Float32,1,AS.CrossWorkgroup}) do
        precompile(Client.compiler_config, (cl.Device,))
    end
end

end
