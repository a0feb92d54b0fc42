; Each argument matches the host byte for byte: padding, a 3-vector, a packed struct, odd integers and aggregates.
;; run k
;;   buffer i32 0*8 -> 1 4 6 0x123456 8 9 1 11
;;   value i8 1 0*15 i32 2 3 4 0
;;   value i8 5 i32 6
;;   value i24 0x123456 i8 0xFF
;;   value i128 0x80000000000000007
;;   value i8 3 0 i16 9
;;   value i8 1
;;   value i16 10 11 12
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, ptr byval({ i8, <3 x i32> }) %vector, ptr byval(<{ i8, i32 }>) %packed, i24 %odd, i128 %wide, { i8, i16 } %pair, i1 %flag, ptr byval([3 x i16]) %array) {
  %byte = load i8, ptr %vector
  %a = zext i8 %byte to i32
  %at.b = getelementptr i8, ptr %vector, i64 24
  %b = load i32, ptr %at.b
  %at.c = getelementptr i8, ptr %packed, i64 1
  %c = load i32, ptr %at.c, align 1
  %d = zext i24 %odd to i32
  %high = lshr i128 %wide, 64
  %e = trunc i128 %high to i32
  %second = extractvalue { i8, i16 } %pair, 1
  %f = zext i16 %second to i32
  %g = zext i1 %flag to i32
  %at.h = getelementptr i16, ptr %array, i1 0
  %all = load [3 x i16], ptr %at.h
  %middle = extractvalue [3 x i16] %all, 1
  %h = zext i16 %middle to i32
  call void @put_i32(ptr addrspace(1) %out, i64 0, i32 %a)
  call void @put_i32(ptr addrspace(1) %out, i64 1, i32 %b)
  call void @put_i32(ptr addrspace(1) %out, i64 2, i32 %c)
  call void @put_i32(ptr addrspace(1) %out, i64 3, i32 %d)
  call void @put_i32(ptr addrspace(1) %out, i64 4, i32 %e)
  call void @put_i32(ptr addrspace(1) %out, i64 5, i32 %f)
  call void @put_i32(ptr addrspace(1) %out, i64 6, i32 %g)
  call void @put_i32(ptr addrspace(1) %out, i64 7, i32 %h)
  ret void
}

define internal void @put_i32(ptr addrspace(1) %array, i64 %index, i32 %value) {
  %at = getelementptr i32, ptr addrspace(1) %array, i64 %index
  store i32 %value, ptr addrspace(1) %at
  ret void
}
