; The lane is the same for the whole sub-group, and the value comes from a load that only some need.
;; options
;; run k 4/4
;;   buffer i64 5 6 7 8 9 10 11 12 -> 5 6 7 8 5 5 5 5
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %data) !intel_reqd_sub_group_size !{i32 4} {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %from = getelementptr i64, ptr addrspace(1) %data, i64 %id
  %loaded = load i64, ptr addrspace(1) %from
  %other = add i64 %id, 3000
  %odd = trunc i64 %id to i1
  %own = select i1 %odd, i64 %other, i64 %loaded
  %row = call i64 @_Z12get_local_idj(i32 1)
  %narrow = trunc i64 %row to i32
  %size = call i32 @_Z18get_sub_group_sizev()
  %lane = urem i32 %narrow, %size
  %received = call i64 @_Z17sub_group_shufflemj(i64 %own, i32 %lane)
  %to = getelementptr i64, ptr addrspace(1) %from, i64 4
  store i64 %received, ptr addrspace(1) %to
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z12get_local_idj(i32)
declare i32 @_Z18get_sub_group_sizev()
declare i64 @_Z17sub_group_shufflemj(i64, i32) convergent
