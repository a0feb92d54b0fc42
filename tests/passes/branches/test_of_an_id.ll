; Added to 2^63 - 17, an id is negative from 17 on. A kernel that subtracts its id must not change the next one's bound.
;; run sum 20/20
;;   buffer i32 0*20 -> 1*7 0*10 1*3
;;   value i64 0x7fffffffffffffef
;;   value i64 0x7ffffffffffffff6
;; run sum 20/20
;;   buffer i32 0*20
;;   value i64 9
;;   value i64 3
;; run difference 20/20
;;   buffer i32 0*20 -> 0*7 1*13
;;   value i64 9
;;   value i64 3
;; run real 20/20
;;   buffer i32 0*20 -> 0*17 1*3
;;   value i64 0x7fffffffffffffef
;;   value i64 0
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @difference(ptr addrspace(1) %out, i64 %a, i64 %b) {
  %id = call i64 @_Z12get_local_idj(i32 0)
  %global = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %global
  %sum = sub i64 %a, %id
  %works = icmp slt i64 %sum, %b
  br i1 %works, label %work, label %end
work:
  store i32 1, ptr addrspace(1) %at
  br label %end
end:
  ret void
}

define spir_kernel void @sum(ptr addrspace(1) %out, i64 %a, i64 %b) {
  %id = call i64 @_Z12get_local_idj(i32 0)
  %global = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %global
  %sum = add i64 %id, %a
  %works = icmp slt i64 %sum, %b
  br i1 %works, label %work, label %end
work:
  store i32 1, ptr addrspace(1) %at
  br label %end
end:
  ret void
}

define spir_kernel void @real(ptr addrspace(1) %out, i64 %a, i64 %b) {
  %id = call i64 @_Z12get_local_idj(i32 0)
  %global = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %global
  %sum = add i64 %id, %a
  %real = sitofp i64 %sum to double
  %works = fcmp olt double %real, 0.0
  br i1 %works, label %work, label %end
work:
  store i32 1, ptr addrspace(1) %at
  br label %end
end:
  ret void
}

declare i64 @_Z12get_local_idj(i32)
declare i64 @_Z13get_global_idj(i32)
