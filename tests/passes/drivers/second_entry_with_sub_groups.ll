; Odd work-items enter the cycle in its middle. Each pass adds the sub-group's size, which must be the required one.
;; run k 8/8
;;   buffer i32 0*8 -> 9 9 54 135 21 13 90 171
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out) !intel_reqd_sub_group_size !{i32 8} {
entry:
  %wide = call i64 @_Z12get_local_idj(i32 0)
  %id = trunc i64 %wide to i32
  %size = call i32 @_Z18get_sub_group_sizev()
  %passes = and i32 %id, 3
  %is_odd = trunc i32 %id to i1
  br i1 %is_odd, label %second, label %first
first:
  %x = phi i32 [ %id, %entry ], [ %sum, %second ]
  %k = phi i32 [ 0, %entry ], [ %next, %second ]
  %triple = mul i32 %x, 3
  %odd = add i32 %triple, 1
  br label %second
second:
  %y = phi i32 [ %id, %entry ], [ %odd, %first ]
  %done = phi i32 [ 0, %entry ], [ %k, %first ]
  %sum = add i32 %y, %size
  %next = add i32 %done, 1
  %more = icmp ult i32 %next, %passes
  br i1 %more, label %first, label %end
end:
  %to = getelementptr i32, ptr addrspace(1) %out, i64 %wide
  store i32 %sum, ptr addrspace(1) %to
  ret void
}

declare i64 @_Z12get_local_idj(i32)
declare i32 @_Z18get_sub_group_sizev()
