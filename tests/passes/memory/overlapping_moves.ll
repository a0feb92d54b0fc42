; `memmove` in both directions, long and short, and a long `memset` of a computed byte.
;; run move
;;   buffer i8 1 2 3 4 5 6 -> 1 2 1 2 3 6
;;   value i64 2
;;   value i64 0
;;   value i64 3
;; run move
;;   buffer i8 1 2 3 4 5 6 -> 2 3 4 5 5 6
;;   value i64 0
;;   value i64 1
;;   value i64 4
;; run long
;;   buffer i64 1 2 0*498 3 4 -> i64 1 i8 1 0 0xAB*3997 0 i64 3
;;   value i8 0xAB
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @move(ptr addrspace(1) %x, i64 %to, i64 %from, i64 %length) {
  %target = getelementptr i8, ptr addrspace(1) %x, i64 %to
  %source = getelementptr i8, ptr addrspace(1) %x, i64 %from
  call void @llvm.memmove(ptr addrspace(1) %target, ptr addrspace(1) %source, i64 %length, i1 false)
  ret void
}

define spir_kernel void @long(ptr addrspace(1) %x, i8 %byte) {
  %next = getelementptr i8, ptr addrspace(1) %x, i64 8
  call void @llvm.memmove(ptr addrspace(1) align 8 %next, ptr addrspace(1) align 8 %x, i64 4008, i1 false)
  %odd = getelementptr i8, ptr addrspace(1) %x, i64 10
  call void @llvm.memset(ptr addrspace(1) align 2 %odd, i8 %byte, i64 3997, i1 false)
  ret void
}
