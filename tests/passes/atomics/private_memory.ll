; OpenCL leaves atomics on private memory undefined, so they become plain accesses.
;; options
;; lacks OpAtomic
;; run k
;;   buffer i32 5 0 -> 5 8
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
  %slot = alloca i32
  %v = load i32, ptr addrspace(1) %x
  store atomic i32 %v, ptr %slot seq_cst, align 4
  %old = atomicrmw add ptr %slot, i32 3 seq_cst
  %new = load atomic i32, ptr %slot seq_cst, align 4
  call void @put_i32(ptr addrspace(1) %x, i64 0, i32 %old)
  call void @put_i32(ptr addrspace(1) %x, i64 1, i32 %new)
  ret void
}

define internal void @put_i32(ptr addrspace(1) %array, i64 %index, i32 %value) {
  %at = getelementptr i32, ptr addrspace(1) %array, i64 %index
  store i32 %value, ptr addrspace(1) %at
  ret void
}
