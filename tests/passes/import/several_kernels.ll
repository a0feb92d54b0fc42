; Kernels share a function.
;; run once
;;   buffer i32 3 -> 9
;; run twice
;;   buffer i32 3 -> 81
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define internal void @square(ptr addrspace(1) %x) {
  %v = load i32, ptr addrspace(1) %x
  %r = mul i32 %v, %v
  store i32 %r, ptr addrspace(1) %x
  ret void
}

define spir_kernel void @once(ptr addrspace(1) %x) {
  call void @square(ptr addrspace(1) %x)
  ret void
}

define spir_kernel void @twice(ptr addrspace(1) %x) {
  call void @square(ptr addrspace(1) %x)
  call void @square(ptr addrspace(1) %x)
  ret void
}
