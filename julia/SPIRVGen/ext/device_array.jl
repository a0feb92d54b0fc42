# Overlays for a client's device array, whose own checks let through a linear index below 1, and
# any indices that add up to a place inside the array.

const Index = Union{Integer,CartesianIndex}

Base.@propagate_inbounds function linear_index(array::DeviceArray, indices::Tuple)::Integer
    plain = to_indices(array, indices)
    @boundscheck checkbounds(Bool, array, plain...) || Base.throw_boundserror(array, plain)
    return plain isa Tuple{Integer} ? plain[1] : Base._to_linear_index(array, plain...)
end

@static if isdefined(Client, :arrayref) && isdefined(Client, :arrayset)
    @overlay OVERLAYS Base.@propagate_inbounds function Base.getindex(array::DeviceArray, indices::Index...)
        index = linear_index(array, indices)
        return @inbounds Client.arrayref(array, index)
    end

    @overlay OVERLAYS Base.@propagate_inbounds function Base.setindex!(array::DeviceArray{T}, value, indices::Index...) where {T}
        index, element = linear_index(array, indices), convert(T, value)::T
        return @inbounds Client.arrayset(array, element, index)
    end
end

# The loop behind SPIRVIntrinsics' `@atomic` compares with `==`: it never ends at a NaN, and loses an update between two zeros.
@static if isdefined(Client, :atomic_arrayset) && pkgversion(parentmodule(Client.atomic_arrayset)) < v"1.1"
    @overlay OVERLAYS function Client.atomic_arrayset(array::DeviceArray{T}, index::Integer, operator::Function, value) where {T<:Union{Float32,Float64}}
        place = pointer(array, index)
        old = unsafe_load(place)
        while true
            new = convert(T, operator(old, value))
            expected, old = old, Client.atomic_cmpxchg!(place, old, new)
            old === expected && return new
        end
    end
end
