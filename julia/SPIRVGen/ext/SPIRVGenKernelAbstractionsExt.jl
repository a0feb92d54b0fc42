module SPIRVGenKernelAbstractionsExt

import KernelAbstractions, GPUCompiler, SPIRVGen

const NAME = "KernelAbstractions"

# Before version 0.10, `CPU()` runs plain Julia.
@static if isdefined(KernelAbstractions, :POCL)
    const Client = KernelAbstractions.POCL
    const NEEDS = (:cl,)
    const LOCK = :clfunction_lock
    const ARRAY = :CLDeviceArray

    include("opencl_device.jl")

    describe(device, config)::SPIRVGen.Device = describe_opencl(device)
    precompile_launch()::Nothing = nothing

    include("client.jl")
end

end
