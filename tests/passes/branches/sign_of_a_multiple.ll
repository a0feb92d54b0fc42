; Twice the id, added to 2^31 - 5, is negative from the fourth work-item on.
;; run k 32/32
;;   buffer i64 0*32 -> 2147483643 2147483645 2147483647 -2147483647 _*12 -2147483621 _*14 -2147483591
;;   value i64 2147483643
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, i64 %long) {
  %start = trunc i64 %long to i32
  %id = call i64 @_Z12get_local_idj(i32 0)
  %low = trunc i64 %id to i32
  %twice = shl i32 %low, 1
  %sum = add i32 %twice, %start
  %wide = sext i32 %sum to i64
  %global = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr i64, ptr addrspace(1) %out, i64 %global
  store i64 %wide, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z12get_local_idj(i32)
declare i64 @_Z13get_global_idj(i32)
