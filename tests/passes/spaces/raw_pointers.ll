; `Ptr{T}` is in space 0 wherever it points. An address from the host is never private memory.
;; options
;; options feature=no-generic
;; run k
;;   array i32 5 0 -> 5 6
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@shared = internal addrspace(3) global [2 x i32] zeroinitializer

define spir_kernel void @k(ptr byval({ i64, i64 }) %array) {
  %address = load i64, ptr %array
  %device = inttoptr i64 %address to ptr
  %v = load i32, ptr %device
  %base = ptrtoint ptr addrspace(3) @shared to i64
  %second = add i64 %base, 4
  %local = inttoptr i64 %second to ptr
  store i32 %v, ptr %local
  %back = load i32, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @shared, i64 1)
  %r = add i32 %back, 1
  %at = getelementptr i32, ptr %device, i64 1
  store i32 %r, ptr %at
  ret void
}
