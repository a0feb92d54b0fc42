; The whole group does some work and returns, at one of two places before a barrier.
;; run k 4/4
;;   buffer i32 0*5 -> 1 1 1 1 0
;;   value i32 1
;; run k 4/4
;;   buffer i32 0*5 -> 1 1 1 1 0
;;   value i32 20
;; run k 4/4
;;   buffer i32 0*5
;;   value i32 5
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define internal void @report(ptr addrspace(1) %counts) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(1) %counts, i64 %id
  %old = load i32, ptr addrspace(1) %at
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(1) %at
  ret void
}

define spir_kernel void @k(ptr addrspace(1) %counts, i32 %n) {
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  %few = icmp ult i32 %n, 2
  br i1 %few, label %too_few, label %enough
too_few:
  call void @report(ptr addrspace(1) %counts)
  ret void
enough:
  %many = icmp ugt i32 %n, 9
  br i1 %many, label %too_many, label %fine
too_many:
  call void @report(ptr addrspace(1) %counts)
  ret void
fine:
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
