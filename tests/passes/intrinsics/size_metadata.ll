; The required sizes of work-groups and sub-groups reach the driver.
;; options
;; has LocalSize 8 2 1
;; has SubgroupSize 8
;; platforms Pocl Intel
;; run k 8x2/8x2
;;   buffer i32 0 0 -> 8 2
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@__spirv_BuiltInSubgroupSize = external addrspace(7) global i32
@__spirv_BuiltInNumSubgroups = external addrspace(7) global i32

define spir_kernel void @k(ptr addrspace(1) %out) !reqd_work_group_size !0 !intel_reqd_sub_group_size !1 {
  %size = load i32, ptr addrspace(7) @__spirv_BuiltInSubgroupSize
  %count = load i32, ptr addrspace(7) @__spirv_BuiltInNumSubgroups
  call void @put_i32(ptr addrspace(1) %out, i64 0, i32 %size)
  call void @put_i32(ptr addrspace(1) %out, i64 1, i32 %count)
  ret void
}

!0 = !{i32 8, i32 2, i32 1}
!1 = !{i32 8}

define internal void @put_i32(ptr addrspace(1) %array, i64 %index, i32 %value) {
  %at = getelementptr i32, ptr addrspace(1) %array, i64 %index
  store i32 %value, ptr addrspace(1) %at
  ret void
}
