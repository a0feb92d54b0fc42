; A stack address leaves as an integer through device memory, and comes back as a pointer.
;; options
;; options feature=no-generic
;; run k
;;   buffer i64 0 -> 42
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
  %slot = alloca i64
  store i64 1, ptr %slot
  %address = ptrtoint ptr %slot to i64
  store volatile i64 %address, ptr addrspace(1) %x
  %again = load volatile i64, ptr addrspace(1) %x
  %pointer = inttoptr i64 %again to ptr
  store i64 42, ptr %pointer
  %r = load i64, ptr %slot
  store i64 %r, ptr addrspace(1) %x
  ret void
}
