# Julia code means on the device what it means on the host. The file that includes this defines `BACKEND` and `CLIENT`.

using KernelAbstractions, StaticArrays
import Atomix, SIMD

to_device(array::Array) = copyto!(allocate(BACKEND, eltype(array), size(array)), array)

function launch(kernel, arrays::Array...; ndrange=length(first(arrays)))
    copies = map(to_device, arrays)
    through_spirvgen(() -> kernel(BACKEND, min(ndrange, 64))(copies...; ndrange))
    synchronize(BACKEND)
    return map(Array, copies)
end

@kernel function map_kernel!(out, f, @Const(arguments))
    i = @index(Global)
    @inbounds out[i] = f(arguments[i]...)
end

"`f(arguments...)` for each tuple of `inputs`, on the device."
function on_device(f::Function, inputs::Vector{<:Tuple}, result::Type=Base.promote_op(f, fieldtypes(eltype(inputs))...))::Vector
    out = allocate(BACKEND, result, length(inputs))
    map_kernel!(BACKEND, 64)(out, f, to_device(inputs); ndrange=length(inputs))
    synchronize(BACKEND)
    return Array(out)
end

combinations(values::Vector...) = vec(collect(Iterators.product(values...)))

equals_host(f::Function, inputs::Vector{<:Tuple})::Bool =
    isequal(through_spirvgen(() -> on_device(f, inputs)), map(Base.splat(f), inputs))

include("answers/math.jl")
include("answers/objects.jl")
include("answers/atomics.jl")
include("answers/exceptions.jl")
