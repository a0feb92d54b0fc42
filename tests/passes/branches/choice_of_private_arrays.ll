; Odd work-items read from one private array, and even ones from another.
;; options
;; options driver=intel-cpu
;; run k 4/4
;;   buffer i32 10 11 12 13 14 15 16 17
;;   buffer i32 0*4 -> 11 1 15 2003
;;   value i64 1
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i64 %shift) !intel_reqd_sub_group_size !{i32 4} {
  %own = alloca [4 x i32]
  %copy = alloca [4 x i32]
  %id = call i64 @_Z12get_local_idj(i32 0)
  %first = trunc i64 %id to i32
  %third = add i32 %first, 2000
  %at = getelementptr i32, ptr %own, i64 2
  store i32 %first, ptr %own
  store i32 %third, ptr %at
  %from = getelementptr i32, ptr addrspace(1) %in, i64 %id
  call void @llvm.memcpy.p0.p1.i64(ptr align 4 %copy, ptr addrspace(1) align 4 %from, i64 16, i1 false)
  %is_odd = trunc i64 %id to i1
  %array = select i1 %is_odd, ptr %own, ptr %copy
  %triple = mul i64 %id, 3
  %shifted = add i64 %triple, %shift
  %index = and i64 %shifted, 3
  %element = getelementptr i32, ptr %array, i64 %index
  %value = load i32, ptr %element
  %to = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %value, ptr addrspace(1) %to
  ret void
}

declare i64 @_Z12get_local_idj(i32)
