; A frozen value is one value at every use, even that of an over-wide shift or of undefined memory.
;; run k
;;   buffer i32 9*4 -> 0*4
;;   value i32 40
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, i32 %by) {
  %slot = alloca i32
  %undefined = load i32, ptr %slot
  %shifted = shl i32 1, 40
  %overflowed = add nuw i32 %by, -1
  %a = call i32 @twice(i32 poison)
  %b = call i32 @twice(i32 %undefined)
  %c = call i32 @twice(i32 %shifted)
  %d = call i32 @twice(i32 %overflowed)
  call void @put_i32(ptr addrspace(1) %out, i64 0, i32 %a)
  call void @put_i32(ptr addrspace(1) %out, i64 1, i32 %b)
  call void @put_i32(ptr addrspace(1) %out, i64 2, i32 %c)
  call void @put_i32(ptr addrspace(1) %out, i64 3, i32 %d)
  ret void
}

define internal i32 @twice(i32 %maybe_poison) {
  %x = freeze i32 %maybe_poison
  %sum = add i32 %x, 5
  %difference = sub i32 %sum, %x
  %r = sub i32 %difference, 5
  ret i32 %r
}

define internal void @put_i32(ptr addrspace(1) %array, i64 %index, i32 %value) {
  %at = getelementptr i32, ptr addrspace(1) %array, i64 %index
  store i32 %value, ptr addrspace(1) %at
  ret void
}
