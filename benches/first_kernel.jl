# The processor time from a new process's first launch to its result, with SPIRVGen and without.
#
#     julia --project=PROJECT first_kernel.jl
#
# The driver's cache is off, and the processes that a back end starts count. The garbage of loading does not.

using Printf

const PROGRAM = raw"""
    function processor_time()
        usage = zeros(Int, 18)
        return sum((0, -1)) do self_or_children
            @ccall getrusage(self_or_children::Cint, usage::Ptr{Int})::Cint
            usage[1] + usage[3] + (usage[2] + usage[4]) / 1e6
        end
    end
    add!(c, a, b) = (i = get_global_id(); c[i] = a[i] + b[i]; nothing)
    a, b, c = CLArray(Float32[1, 2]), CLArray(Float32[3, 4]), CLArray(Float32[0, 0])
    Array(c) == [0, 0] || error("wrong copy")
    GC.gc()
    start = processor_time()
    @opencl global_size = 2 add!(c, a, b)
    Array(c) == [4, 6] || error("wrong result")
    print(processor_time() - start)
    """

function seconds(packages::String)::Float64
    command = `$(Base.julia_cmd()) --startup-file=no --project=$(Base.active_project()) -e "using $packages" -e $PROGRAM`
    return parse(Float64, read(addenv(command, "POCL_KERNEL_CACHE" => "0"), String))
end

# The best of three, since GPUCompiler 1 keeps its runtime library on disk after the first.
ours, stock = (minimum(_ -> seconds(packages), 1:3) for packages in ("OpenCL, SPIRVGen", "OpenCL"))
@printf "first kernel: %.2f s with SPIRVGen, %.2f s without: %.2f\n" ours stock ours / stock
