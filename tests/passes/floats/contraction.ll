; (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24 when fused, and 0 when the product is rounded first.
;; run k
;;   buffer float 0x3F800800 0x3F801000 -> 0 0x33800000
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
  %v = load <2 x float>, ptr addrspace(1) %x, align 4
  %factor = extractelement <2 x float> %v, i32 0
  %subtrahend = extractelement <2 x float> %v, i32 1
  %product = fmul float %factor, %factor
  %apart = fsub float %product, %subtrahend
  %negated = fneg float %subtrahend
  %fused = call float @llvm.fma(float %factor, float %factor, float %negated)
  call void @put_float(ptr addrspace(1) %x, i64 0, float %apart)
  call void @put_float(ptr addrspace(1) %x, i64 1, float %fused)
  ret void
}

define internal void @put_float(ptr addrspace(1) %array, i64 %index, float %value) {
  %at = getelementptr float, ptr addrspace(1) %array, i64 %index
  store float %value, ptr addrspace(1) %at
  ret void
}
