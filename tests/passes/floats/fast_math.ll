; Flags reach the driver, and a flagged pair is fused.
;; options
;; has FPFastMathMode
;; has  fma 
;; run k
;;   buffer float 6 0 -> 42 3
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
  %v = load float, ptr addrspace(1) %x
  %product = fmul contract float %v, %v
  %sum = fadd contract float %product, %v
  %quotient = fdiv fast float %v, 2.0
  call void @put_float(ptr addrspace(1) %x, i64 0, float %sum)
  call void @put_float(ptr addrspace(1) %x, i64 1, float %quotient)
  ret void
}

define internal void @put_float(ptr addrspace(1) %array, i64 %index, float %value) {
  %at = getelementptr float, ptr addrspace(1) %array, i64 %index
  store float %value, ptr addrspace(1) %at
  ret void
}
