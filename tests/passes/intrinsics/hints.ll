; What only informs an optimizer has no effect.
;; run k
;;   buffer i64 0x1234 0*3 -> 0x1234 0x1234 -1 0
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
  call void @llvm.donothing()
  call void @llvm.sideeffect()
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  call void @llvm.prefetch(ptr addrspace(1) %x, i32 0, i32 3, i32 1)
  call void @llvm.assume(i1 true) [ "align"(ptr addrspace(1) %x, i64 8) ]
  %odd = getelementptr i8, ptr addrspace(1) %x, i64 3
  %rounded = call ptr addrspace(1) @llvm.ptrmask(ptr addrspace(1) %odd, i64 -8)
  %a = load i64, ptr addrspace(1) %rounded, !range !3
  %b = call i64 @llvm.expect(i64 %a, i64 0)
  %c = call i64 @llvm.objectsize.i64(ptr addrspace(1) %x, i1 false, i1 false, i1 false)
  %known = call i1 @llvm.is.constant(i64 %a)
  %d = zext i1 %known to i64
  call void @put_i64(ptr addrspace(1) %x, i64 0, i64 %a)
  call void @put_i64(ptr addrspace(1) %x, i64 1, i64 %b)
  call void @put_i64(ptr addrspace(1) %x, i64 2, i64 %c)
  call void @put_i64(ptr addrspace(1) %x, i64 3, i64 %d)
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
!3 = !{i64 0, i64 65536}

define internal void @put_i64(ptr addrspace(1) %array, i64 %index, i64 %value) {
  %at = getelementptr i64, ptr addrspace(1) %array, i64 %index
  store i64 %value, ptr addrspace(1) %at
  ret void
}
