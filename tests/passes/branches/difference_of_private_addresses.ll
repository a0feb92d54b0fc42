; Five words into the array is 17 bytes further than three bytes into it.
;; options
;; options feature=no-generic
;; run k 8/8
;;   buffer i64 0*8 -> 17*8
;;   value i64 3
;;   value i64 5
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, i64 %bytes, i64 %words) {
  %array = alloca [64 x i8], align 8
  %near = getelementptr i8, ptr %array, i64 %bytes
  %far = getelementptr i32, ptr %array, i64 %words
  %from = ptrtoint ptr %near to i64
  %to = ptrtoint ptr %far to i64
  %low.from = and i64 %from, 65535
  %low.to = and i64 %to, 65535
  %wide = sub i64 %low.to, %low.from
  %distance = and i64 %wide, 65535
  %id = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr i64, ptr addrspace(1) %out, i64 %id
  store i64 %distance, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z13get_global_idj(i32)
