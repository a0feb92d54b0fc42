; Constant to private to local to generic to global, with lengths that are constant, computed and zero.
;; options
;; options driver=pocl-cuda
;; run k
;;   buffer i8 9*8 -> 9 2 3 4 7 7 9 9
;;   value i32 3
;; run k
;;   buffer i8 9*8 -> 9 7*5 9 9
;;   value i32 0
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@source = private addrspace(2) constant [5 x i8] c"\02\03\04\05\06"
@shared = internal addrspace(3) global [5 x i8] undef

define spir_kernel void @k(ptr addrspace(1) %out, i32 %length) {
  %stack = alloca [5 x i8]
  call void @llvm.memcpy(ptr %stack, ptr addrspace(2) @source, i64 5, i1 false)
  call void @llvm.memset(ptr addrspace(3) @shared, i8 7, i64 5, i1 false)
  call void @llvm.memcpy(ptr addrspace(3) @shared, ptr %stack, i32 %length, i1 false)
  %second = getelementptr i8, ptr addrspace(1) %out, i64 1
  %generic = addrspacecast ptr addrspace(1) %second to ptr addrspace(4)
  call void @llvm.memmove(ptr addrspace(4) %generic, ptr addrspace(3) @shared, i64 5, i1 false)
  ret void
}
