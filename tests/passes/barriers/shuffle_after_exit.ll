; The first two work-items leave. The rest still shuffle and pass a sub-group barrier.
;; options
;; options error-exits=general
;; run k 8/8
;;   buffer i32 0*8 -> 0 0 3 2 5 4 7 6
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
  %theirs = call i32 @_Z33__spirv_GroupNonUniformShuffleXorjij(i32 3, i32 %mine, i32 1)
  call void @_Z22__spirv_ControlBarrierjjj(i32 3, i32 3, i32 272)
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %theirs, ptr addrspace(1) %at
  ret void
}

declare i32 @_Z33__spirv_GroupNonUniformShuffleXorjij(i32, i32, i32) convergent

declare i64 @_Z13get_global_idj(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
