# Compiles a kernel with the installed SPIRVGen, runs it, and prints the result. An empty depot has
# no OpenCL.jl, so this calls the ICD loader.
#
#     julia square_on_pocl.jl LIBOPENCL NUMBER

using SPIRVGen

include(joinpath(pkgdir(SPIRVGen), "test", "modules.jl"))

const OPENCL = ARGS[1]
const Handle = Ptr{Cvoid}
const CL_DEVICE_TYPE_CPU = 2
const CL_MEM_COPY_HOST_PTR = 32

check(status::Int32) = status == 0 || error("OpenCL error $status")

function create(call::Function)::Handle
    status = Ref{Int32}()
    handle = call(status)
    check(status[])
    return handle
end

function launch(spirv::Vector{UInt8}, name::String, data::Vector)
    platform, device = Ref{Handle}(), Ref{Handle}()
    check(@ccall OPENCL.clGetPlatformIDs(1::UInt32, platform::Ref{Handle}, C_NULL::Handle)::Int32)
    check(@ccall OPENCL.clGetDeviceIDs(platform[]::Handle, CL_DEVICE_TYPE_CPU::UInt64, 1::UInt32, device::Ref{Handle}, C_NULL::Handle)::Int32)
    context = create(status -> @ccall OPENCL.clCreateContext(C_NULL::Handle, 1::UInt32, device::Ref{Handle}, C_NULL::Handle, C_NULL::Handle, status::Ref{Int32})::Handle)
    queue = create(status -> @ccall OPENCL.clCreateCommandQueue(context::Handle, device[]::Handle, 0::UInt64, status::Ref{Int32})::Handle)
    program = create(status -> @ccall OPENCL.clCreateProgramWithIL(context::Handle, spirv::Ptr{UInt8}, length(spirv)::Csize_t, status::Ref{Int32})::Handle)
    check(@ccall OPENCL.clBuildProgram(program::Handle, 0::UInt32, C_NULL::Handle, ""::Cstring, C_NULL::Handle, C_NULL::Handle)::Int32)
    kernel = create(status -> @ccall OPENCL.clCreateKernel(program::Handle, name::Cstring, status::Ref{Int32})::Handle)
    buffer = create(status -> @ccall OPENCL.clCreateBuffer(context::Handle, CL_MEM_COPY_HOST_PTR::UInt64, sizeof(data)::Csize_t, data::Ptr{Cvoid}, status::Ref{Int32})::Handle)
    check(@ccall OPENCL.clSetKernelArg(kernel::Handle, 0::UInt32, sizeof(Handle)::Csize_t, buffer::Ref{Handle})::Int32)
    check(@ccall OPENCL.clEnqueueTask(queue::Handle, kernel::Handle, 0::UInt32, C_NULL::Handle, C_NULL::Handle)::Int32)
    check(@ccall OPENCL.clEnqueueReadBuffer(queue::Handle, buffer::Handle, 1::UInt32, 0::Csize_t, sizeof(data)::Csize_t, data::Ptr{Cvoid}, 0::UInt32, C_NULL::Handle, C_NULL::Handle)::Int32)
    return data
end

print(only(launch(SPIRVGen.compile(SQUARE), "square", [parse(Int128, ARGS[2])])))
