; Float64 is refused where the device lacks it.
;; options
;; options feature=no-fp64
;; refused fp64
;; run k
;;   buffer double 2 -> 0.5
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
  %v = load double, ptr addrspace(1) %x
  %r = fdiv double 1.0, %v
  store double %r, ptr addrspace(1) %x
  ret void
}
