; Constant and local pointers as arguments, and a pointer in space 0 inside a by-value struct.
;; options
;; run k 2/2
;;   array i32 0 0 -> 8 7
;;   buffer i32 7 8
;;   local 8
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr byval({ ptr, i64 }) %array, ptr addrspace(2) %table, ptr addrspace(3) %shared) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %from = getelementptr i32, ptr addrspace(2) %table, i64 %id
  %v = load i32, ptr addrspace(2) %from
  %mine = getelementptr i32, ptr addrspace(3) %shared, i64 %id
  store i32 %v, ptr addrspace(3) %mine
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  %other = xor i64 %id, 1
  %theirs = getelementptr i32, ptr addrspace(3) %shared, i64 %other
  %r = load i32, ptr addrspace(3) %theirs
  %out = load ptr, ptr %array
  %at = getelementptr i32, ptr %out, i64 %id
  store i32 %r, ptr %at
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
