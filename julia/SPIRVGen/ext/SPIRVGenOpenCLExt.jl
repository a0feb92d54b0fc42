module SPIRVGenOpenCLExt

import OpenCL as Client
import SPIRVGen

const NAME = "OpenCL"
const PROBLEM = SPIRVGen.client_problem(Client, :OpenCLCompilerParams, :clfunction_lock)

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

    precompile(Client.compiler_config, (cl.Device,))
    warm_up(Params(), CLDeviceArray{Float32,1,AS.CrossWorkgroup})
end

end
