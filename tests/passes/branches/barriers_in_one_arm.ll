; Only the second group meets two of the barriers, and between them each work-item decides whether to store.
;; run k 8/4
;;   buffer i32 9*8 -> 9*4 4 9 6 9
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out) {
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %group = call i64 @_Z12get_group_idj(i32 0)
  %second = trunc i64 %group to i1
  %odd = trunc i64 %id to i1
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  br i1 %second, label %arm, label %merge
arm:
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  br i1 %odd, label %joined, label %store
store:
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %id
  %value = trunc i64 %id to i32
  store i32 %value, ptr addrspace(1) %at
  br label %joined
joined:
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  br label %merge
merge:
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  ret void
}

declare i64 @_Z12get_group_idj(i32)

declare i64 @_Z13get_global_idj(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
