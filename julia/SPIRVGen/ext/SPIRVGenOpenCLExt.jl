module SPIRVGenOpenCLExt

import OpenCL as Client
import SPIRVGen

const NAME = "OpenCL"
const PROBLEM = SPIRVGen.client_problem(Client, :OpenCLCompilerParams, :clfunction_lock, :FEATURES)

@static if PROBLEM !== nothing
    __init__() = SPIRVGen.register!(SPIRVGen.Client(NAME, PROBLEM))
else
    using .Client: cl, CLDeviceArray, AS

    const Params = Client.OpenCLCompilerParams
    config_lock() = Client.clfunction_lock

    include("hook.jl")
    include("opencl_device.jl")

    function Client._compiler_config(device::cl.Device, backend::Symbol; keywords...)
        config = invoke(Client._compiler_config, Tuple{Any,Any}, device, backend; keywords...)::Config
        # Otherwise OpenCL.jl translates the SPIR-V to OpenCL C, with a tool that is made for the stock output.
        takes_spirv = backend !== :opencl && "cl_khr_il_program" in device.extensions
        return takes_spirv && SPIRVGen.is_active(NAME) ? for_spirvgen(config, describe(device)) : config
    end

    warm_up(Params(), CLDeviceArray{Float32,1,AS.CrossWorkgroup}) do
        # OpenCL.jl has no workload, so its way to a launch is compiled too, but not run.
        launch = @eval array -> Client.@opencl global_size = 1 sample_kernel(array)
        precompile(launch, (Client.CLArray{Float32,1,cl.UnifiedDeviceMemory},))
        foreach(feature -> precompile(feature.detect, (cl.Device,)), Client.FEATURES)
    end
end

end
