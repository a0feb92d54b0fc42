; Older data layouts leave constants in space 0, and Julia passes them by reference like stack slots.
;; options
;; options feature=no-generic
;; options feature=no-program-scope-globals
;; run k
;;   buffer i32 4 0 -> 4 30
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@pair = private unnamed_addr constant [2 x i32] [i32 10, i32 20]

define internal i32 @sum(ptr %pair) noinline {
  %a = load i32, ptr %pair
  %at = getelementptr i32, ptr %pair, i64 1
  %b = load i32, ptr %at
  %r = add i32 %a, %b
  ret i32 %r
}

define spir_kernel void @k(ptr addrspace(1) %x) {
  %slot = alloca [2 x i32]
  call void @llvm.memcpy(ptr %slot, ptr addrspace(1) %x, i64 8, i1 false)
  %of_slot = call i32 @sum(ptr %slot)
  %of_constant = call i32 @sum(ptr @pair)
  call void @put_i32(ptr addrspace(1) %x, i64 0, i32 %of_slot)
  call void @put_i32(ptr addrspace(1) %x, i64 1, i32 %of_constant)
  ret void
}

define internal void @put_i32(ptr addrspace(1) %array, i64 %index, i32 %value) {
  %at = getelementptr i32, ptr addrspace(1) %array, i64 %index
  store i32 %value, ptr addrspace(1) %at
  ret void
}
