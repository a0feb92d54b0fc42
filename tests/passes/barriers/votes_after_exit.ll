; Work-items that have left take no part in votes and sums.
;; options
;; options error-exits=general
;; platforms Pocl Intel
;; run k 8/8
;;   buffer i32 0*4 -> 1 0 27 2
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out) !intel_reqd_sub_group_size !{i32 8} {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %leaves = icmp ult i64 %id, 2
  br i1 %leaves, label %leave, label %stay
leave:
  ret void
stay:
  %mine = trunc i64 %id to i32
  %left = zext i1 %leaves to i32
  %all = call i32 @_Z13sub_group_alli(i32 %mine)
  %any = call i32 @_Z13sub_group_anyi(i32 %left)
  %sum = call i32 @_Z20sub_group_reduce_addi(i32 %mine)
  %least = call i32 @_Z20sub_group_reduce_mini(i32 %mine)
  %every = call i32 @llvm.umin(i32 %all, i32 1)
  call void @put_i32(ptr addrspace(1) %out, i64 0, i32 %every)
  call void @put_i32(ptr addrspace(1) %out, i64 1, i32 %any)
  call void @put_i32(ptr addrspace(1) %out, i64 2, i32 %sum)
  call void @put_i32(ptr addrspace(1) %out, i64 3, i32 %least)
  ret void
}

declare i32 @_Z13sub_group_alli(i32) convergent
declare i32 @_Z13sub_group_anyi(i32) convergent
declare i32 @_Z20sub_group_reduce_addi(i32) convergent
declare i32 @_Z20sub_group_reduce_mini(i32) convergent

define internal void @put_i32(ptr addrspace(1) %array, i64 %index, i32 %value) {
  %at = getelementptr i32, ptr addrspace(1) %array, i64 %index
  store i32 %value, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z13get_global_idj(i32)
