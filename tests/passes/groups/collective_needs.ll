; Broadcasts need no shuffle, and a work-group's collectives are optional.
;; options
;; lacks GroupNonUniform
;; options feature=no-work-group-collectives
;; refused work-group-collectives
;; platforms Pocl Intel
;; run k 8/8
;;   buffer i32 1 2 3 4 5 6 7 8 -> 39*8
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) !intel_reqd_sub_group_size !{i32 8} {
  %lane = call i32 @_Z22get_sub_group_local_idv()
  %at = getelementptr i32, ptr addrspace(1) %x, i32 %lane
  %own = load i32, ptr addrspace(1) %at
  %third = call i32 @_Z19sub_group_broadcastij(i32 %own, i32 2)
  %all = call i32 @_Z21work_group_reduce_addi(i32 %own)
  %sum = add i32 %third, %all
  store i32 %sum, ptr addrspace(1) %at
  ret void
}

declare i32 @_Z22get_sub_group_local_idv()
declare i32 @_Z19sub_group_broadcastij(i32, i32) convergent
declare i32 @_Z21work_group_reduce_addi(i32) convergent
