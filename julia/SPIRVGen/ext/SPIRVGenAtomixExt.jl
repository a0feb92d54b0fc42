# Atomix sends the atomics of device arrays to a few built-ins, and has none for a load, a store, a
# float or a narrow integer. spirvgen takes all of LLVM's atomics, which UnsafeAtomics emits.
module SPIRVGenAtomixExt

import Atomix, UnsafeAtomics
using Base.Experimental: @overlay
using SPIRVGen: OVERLAYS

const Element = Atomix.IndexableRef{<:Union{DenseArray,SubArray}}

"`operator`, but unknown to UnsafeAtomics for floats if LLVM's instruction for it would drop a NaN."
exact(operator, ::Type) = operator
exact(operator::Union{typeof(min),typeof(max)}, ::Type{<:AbstractFloat}) = (old, value) -> operator(old, value)

# The clients that use UnsafeAtomics 0.4 do this themselves.
@static if pkgversion(UnsafeAtomics) < v"0.4"
    @overlay OVERLAYS @inline Atomix.get(ref::Element, order) = UnsafeAtomics.load(Atomix.pointer(ref), order)

    @overlay OVERLAYS @inline Atomix.set!(ref::Element, value, order) =
        UnsafeAtomics.store!(Atomix.pointer(ref), convert(eltype(ref), value), order)

    @overlay OVERLAYS @inline Atomix.replace!(ref::Element, expected, desired, success, failure) =
        UnsafeAtomics.cas!(Atomix.pointer(ref), convert(eltype(ref), expected), convert(eltype(ref), desired), success, failure)

    @overlay OVERLAYS @inline Atomix.modify!(ref::Element, operator::F, value, order) where {F} =
        UnsafeAtomics.modify!(Atomix.pointer(ref), exact(operator, eltype(ref)), convert(eltype(ref), value), order)
end

end
