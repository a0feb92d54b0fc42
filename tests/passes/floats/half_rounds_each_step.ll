; 2048 + 1 is 2048 in Float16, twice over, and 256 + 1 is 256 in BFloat16.
;; options
;; lacks OpCapability Float16
;; run k
;;   buffer half 2048 -> 2048
;;   buffer bfloat 256 -> 256
;;   value half 1
;;   value bfloat 1
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x, ptr addrspace(1) %y, half %one, bfloat %also_one) {
  %h0 = load half, ptr addrspace(1) %x
  %h1 = fadd half %h0, %one
  %h2 = fadd half %h1, %one
  store half %h2, ptr addrspace(1) %x
  %b0 = load bfloat, ptr addrspace(1) %y
  %b1 = fadd bfloat %b0, %also_one
  %b2 = fadd bfloat %b1, %also_one
  store bfloat %b2, ptr addrspace(1) %y
  ret void
}
