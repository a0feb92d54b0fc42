; SIMD.jl's masked loads and stores touch only the lanes that are on.
;; run k
;;   buffer i32 1 2 3 0 0 -> 1 5 3 9 3
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
  %v = call <4 x i32> @llvm.masked.load.v4i32.p1(ptr addrspace(1) align 4 %x, <4 x i1> <i1 1, i1 0, i1 1, i1 0>, <4 x i32> splat (i32 9))
  %third = getelementptr i32, ptr addrspace(1) %x, i64 2
  call void @llvm.masked.store.v4i32.p1(<4 x i32> %v, ptr addrspace(1) align 4 %third, <4 x i1> <i1 0, i1 1, i1 1, i1 0>)
  %places = getelementptr i32, ptr addrspace(1) %x, <2 x i64> <i64 1, i64 100000000000>
  %gathered = call <2 x i32> @llvm.masked.gather.v2i32.v2p1(<2 x ptr addrspace(1)> align 4 %places, <2 x i1> <i1 1, i1 0>, <2 x i32> zeroinitializer)
  %more = add <2 x i32> %gathered, splat (i32 3)
  call void @llvm.masked.scatter.v2i32.v2p1(<2 x i32> %more, <2 x ptr addrspace(1)> align 4 %places, <2 x i1> <i1 1, i1 0>)
  ret void
}
