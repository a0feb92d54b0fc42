; A variable in device memory keeps its value from one launch to the next.
;; options
;; options feature=no-program-scope-globals
;; refused program-scope-globals
;; run k
;;   buffer i32 0 -> 5
;; run k
;;   buffer i32 0 -> 6
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@counter = internal addrspace(1) global i32 5

define spir_kernel void @k(ptr addrspace(1) %out) {
  %old = load i32, ptr addrspace(1) @counter
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(1) @counter
  store i32 %old, ptr addrspace(1) %out
  ret void
}
