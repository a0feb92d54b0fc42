; An index is signed, whatever its width, and a vector of indices gives a vector of pointers.
;; run k
;;   buffer i32 10 11 12 13 14 -> 11 10 13 14 14
;;   value i8 -1
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x, i8 %minus_one) {
  %middle = getelementptr i32, ptr addrspace(1) %x, i64 2
  %bit = trunc i8 %minus_one to i1
  %at.a = getelementptr i32, ptr addrspace(1) %middle, i1 %bit
  %wide = sext i8 %minus_one to i128
  %at.b = getelementptr [2 x i32], ptr addrspace(1) %middle, i128 %wide
  %indices = insertelement <2 x i8> <i8 1, i8 poison>, i8 %minus_one, i32 1
  %both = getelementptr i32, ptr addrspace(1) %middle, <2 x i8> %indices
  %at.c = extractelement <2 x ptr addrspace(1)> %both, i32 0
  %before = extractelement <2 x ptr addrspace(1)> %both, i32 1
  %at.d = getelementptr i32, ptr addrspace(1) %before, i7 3
  %a = load i32, ptr addrspace(1) %at.a
  %b = load i32, ptr addrspace(1) %at.b
  %c = load i32, ptr addrspace(1) %at.c
  %d = load i32, ptr addrspace(1) %at.d
  call void @put_i32(ptr addrspace(1) %x, i64 0, i32 %a)
  call void @put_i32(ptr addrspace(1) %x, i64 1, i32 %b)
  call void @put_i32(ptr addrspace(1) %x, i64 2, i32 %c)
  call void @put_i32(ptr addrspace(1) %x, i64 3, i32 %d)
  ret void
}

define internal void @put_i32(ptr addrspace(1) %array, i64 %index, i32 %value) {
  %at = getelementptr i32, ptr addrspace(1) %array, i64 %index
  store i32 %value, ptr addrspace(1) %at
  ret void
}
