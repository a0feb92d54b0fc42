; PoCL's CUDA device takes no UniformConstant variable, so a table moves.
;; options driver=pocl-cuda
;; lacks UniformConstant
;; lacks Generic
;; run k 2/1
;;   buffer float 0 0 -> 0.25 8
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@bases = private addrspace(2) constant [2 x float] [float 0.5, float 2.0]

define spir_kernel void @k(ptr addrspace(1) %out) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %from = getelementptr float, ptr addrspace(2) @bases, i64 %id
  %base = load float, ptr addrspace(2) %from
  %low = trunc i64 %id to i32
  %exponent = add i32 %low, 2
  %r = call float @llvm.powi(float %base, i32 %exponent)
  %at = getelementptr float, ptr addrspace(1) %out, i64 %id
  store float %r, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z13get_global_idj(i32)
