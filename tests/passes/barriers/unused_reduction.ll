; Only the short sub-group reaches the reduction, whose result nobody uses. It must not reach PoCL as it stands.
;; options
;; lacks OpGroupUMax
;; run k 36/18
;;   buffer i32 0*36 -> 16*16 2 2 16*16 2 2
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out) !intel_reqd_sub_group_size !0 {
  %slot = alloca i32
  %id = call i64 @_Z13get_global_idj(i32 0)
  %size = call i32 @_Z18get_sub_group_sizev()
  %to = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %size, ptr addrspace(1) %to
  %is_short = icmp ult i32 %size, 16
  br i1 %is_short, label %reduce, label %done
reduce:
  %lane = call i32 @_Z22get_sub_group_local_idv()
  %most = call i32 @_Z20sub_group_reduce_maxj(i32 %lane)
  store i32 %most, ptr %slot
  br label %done
done:
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare i32 @_Z18get_sub_group_sizev()
declare i32 @_Z22get_sub_group_local_idv()
declare i32 @_Z20sub_group_reduce_maxj(i32)

!0 = !{i32 16}
