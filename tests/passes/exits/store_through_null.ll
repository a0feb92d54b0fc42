; An error path may fill the box that `gpu_malloc` failed to give, before it reports.
;; platforms Pocl Intel
;; run k 2/1
;;   buffer i32 0 0 -> 1 0
;;   prints ERROR
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@message = private addrspace(2) constant [7 x i8] c"ERROR\0A\00"

define internal ptr @gpu_malloc(i64 %size) {
  ret ptr null
}

define spir_kernel void @k(ptr addrspace(1) %out) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %fine = icmp eq i64 %id, 0
  br i1 %fine, label %work, label %fail
work:
  store i32 1, ptr addrspace(1) %out
  ret void
fail:
  %box = call ptr @gpu_malloc(i64 16)
  %field = getelementptr i8, ptr %box, i64 8
  store i64 %id, ptr %field
  call i32 (ptr addrspace(2), ...) @printf(ptr addrspace(2) @message)
  unreachable
}

declare i64 @_Z13get_global_idj(i32)
declare i32 @printf(ptr addrspace(2), ...)
