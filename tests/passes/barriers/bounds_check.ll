; Work-items past the end fail before the barrier. They add nothing and store nothing, and the others finish.
;; options
;; options error-exits=general
;; run k 4/4
;;   buffer i32 0*5 -> 6 6 6 0 6
;;   array i32 1 2 3
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, ptr byval({ ptr addrspace(1), i64 }) %array) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %fields = load { ptr addrspace(1), i64 }, ptr %array
  %length = extractvalue { ptr addrspace(1), i64 } %fields, 1
  %inside = icmp ult i64 %id, %length
  br i1 %inside, label %add, label %fail
fail:
  ret void
add:
  %data = extractvalue { ptr addrspace(1), i64 } %fields, 0
  %from = getelementptr i32, ptr addrspace(1) %data, i64 %id
  %v = load i32, ptr addrspace(1) %from
  %total = getelementptr i32, ptr addrspace(1) %out, i64 4
  atomicrmw add ptr addrspace(1) %total, i32 %v monotonic
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  %sum = load i32, ptr addrspace(1) %total
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %sum, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
