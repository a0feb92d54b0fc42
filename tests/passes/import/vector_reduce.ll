; Reductions. Without `reassoc`, floats are added in order: 1 is lost beside 2^24, and then 2^24 cancels.
;; run integers
;;   buffer i8 -3 5 6 0*6 -> 8 -90 4 -1 -2 -3 6 5 -3
;; run floats
;;   buffer float 16777216 1 -16777216 nan 0*2 -> 0 -562949953421312 -16777216 16777216 nan nan
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @integers(ptr addrspace(1) %x) {
  %v = load <3 x i8>, ptr addrspace(1) %x, align 1
  %add = call i8 @llvm.vector.reduce.add(<3 x i8> %v)
  %mul = call i8 @llvm.vector.reduce.mul(<3 x i8> %v)
  %and = call i8 @llvm.vector.reduce.and(<3 x i8> %v)
  %or = call i8 @llvm.vector.reduce.or(<3 x i8> %v)
  %xor = call i8 @llvm.vector.reduce.xor(<3 x i8> %v)
  %smin = call i8 @llvm.vector.reduce.smin(<3 x i8> %v)
  %smax = call i8 @llvm.vector.reduce.smax(<3 x i8> %v)
  %umin = call i8 @llvm.vector.reduce.umin(<3 x i8> %v)
  %umax = call i8 @llvm.vector.reduce.umax(<3 x i8> %v)
  call void @put_i8(ptr addrspace(1) %x, i64 0, i8 %add)
  call void @put_i8(ptr addrspace(1) %x, i64 1, i8 %mul)
  call void @put_i8(ptr addrspace(1) %x, i64 2, i8 %and)
  call void @put_i8(ptr addrspace(1) %x, i64 3, i8 %or)
  call void @put_i8(ptr addrspace(1) %x, i64 4, i8 %xor)
  call void @put_i8(ptr addrspace(1) %x, i64 5, i8 %smin)
  call void @put_i8(ptr addrspace(1) %x, i64 6, i8 %smax)
  call void @put_i8(ptr addrspace(1) %x, i64 7, i8 %umin)
  call void @put_i8(ptr addrspace(1) %x, i64 8, i8 %umax)
  ret void
}

define spir_kernel void @floats(ptr addrspace(1) %x) {
  %v = load <3 x float>, ptr addrspace(1) %x, align 4
  %with_nan = load <4 x float>, ptr addrspace(1) %x, align 4
  %add = call float @llvm.vector.reduce.fadd(float 1.0, <3 x float> %v)
  %mul = call float @llvm.vector.reduce.fmul(float 2.0, <3 x float> %v)
  %min = call float @llvm.vector.reduce.fmin(<4 x float> %with_nan)
  %max = call float @llvm.vector.reduce.fmax(<4 x float> %with_nan)
  %minimum = call float @llvm.vector.reduce.fminimum(<4 x float> %with_nan)
  %maximum = call float @llvm.vector.reduce.fmaximum(<4 x float> %with_nan)
  call void @put_float(ptr addrspace(1) %x, i64 0, float %add)
  call void @put_float(ptr addrspace(1) %x, i64 1, float %mul)
  call void @put_float(ptr addrspace(1) %x, i64 2, float %min)
  call void @put_float(ptr addrspace(1) %x, i64 3, float %max)
  call void @put_float(ptr addrspace(1) %x, i64 4, float %minimum)
  call void @put_float(ptr addrspace(1) %x, i64 5, float %maximum)
  ret void
}

define internal void @put_i8(ptr addrspace(1) %array, i64 %index, i8 %value) {
  %at = getelementptr i8, ptr addrspace(1) %array, i64 %index
  store i8 %value, ptr addrspace(1) %at
  ret void
}

define internal void @put_float(ptr addrspace(1) %array, i64 %index, float %value) {
  %at = getelementptr float, ptr addrspace(1) %array, i64 %index
  store float %value, ptr addrspace(1) %at
  ret void
}
