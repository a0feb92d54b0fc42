# SPIRVIntrinsics gives `rem` of vectors to OpenCL's `remainder`, which rounds the quotient where Julia truncates it.
module SPIRVGenSIMDExt

using Base.Experimental: @overlay
using SIMD: Intrinsics, Vec
using SPIRVGen: OVERLAYS

@overlay OVERLAYS @inline Base.rem(x::Vec{N,T}, y::Vec{N,T}) where {N,T<:Base.IEEEFloat} = Vec(Intrinsics.frem(x.data, y.data))

end
