; Intel's optimizer would not end on the low bits of `low - id`.
;; options
;; options driver=intel-cpu
;; run k 4/4
;;   buffer i32 0*4 -> 1 3 3 4
;;   value i64 0
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define internal i32 @sum(i32 %id, i1 %low, i1 %small) noinline {
  %a = zext i1 %low to i32
  %b = zext i1 %small to i32
  %both = add i32 %a, %b
  %all = add i32 %both, %id
  ret i32 %all
}

define spir_kernel void @k(ptr addrspace(1) %out, i64 %choice) {
  %y = call i64 @_Z13get_global_idj(i32 1)
  %width = call i64 @_Z15get_global_sizej(i32 0)
  %x = call i64 @_Z13get_global_idj(i32 0)
  %row = mul i64 %y, %width
  %index = add i64 %row, %x
  %id = trunc i64 %index to i32
  %narrow = trunc i64 %choice to i32
  %mixed = xor i32 %id, %narrow
  %bits = and i32 %mixed, 3
  %low = icmp slt i32 %bits, 2
  %mask = sext i1 %low to i32
  %difference = sub i32 %mask, %id
  %rest = and i32 %difference, 3
  %small = icmp sle i32 %rest, 2
  %result = call i32 @sum(i32 %id, i1 %low, i1 %small)
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %index
  store i32 %result, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z15get_global_sizej(i32)
