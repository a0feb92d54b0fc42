; By compare-and-swap, or by the instruction where its extension is allowed. A NaN in memory must not spin for ever.
;; options
;; lacks OpAtomicFAddEXT
;; options extension=SPV_EXT_shader_atomic_float_add extension=SPV_EXT_shader_atomic_float_min_max
;; has OpAtomicFAddEXT
;; run k 16/4
;;   buffer float 0 0 3 nan -> 120 -120 15 nan
;;   buffer double 0.5 3 -> 120.5 0
;;   buffer half 0 7 -> 120 7
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %floats, ptr addrspace(1) %doubles, ptr addrspace(1) %halves) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %f = uitofp i64 %id to float
  %d = uitofp i64 %id to double
  %h = uitofp i64 %id to half
  atomicrmw fadd ptr addrspace(1) %floats, float %f monotonic
  %f1 = getelementptr float, ptr addrspace(1) %floats, i64 1
  atomicrmw fsub ptr addrspace(1) %f1, float %f monotonic
  %f2 = getelementptr float, ptr addrspace(1) %floats, i64 2
  atomicrmw fmax ptr addrspace(1) %f2, float %f monotonic
  %f3 = getelementptr float, ptr addrspace(1) %floats, i64 3
  atomicrmw fadd ptr addrspace(1) %f3, float %f monotonic
  atomicrmw fadd ptr addrspace(1) %doubles, double %d monotonic
  %d1 = getelementptr double, ptr addrspace(1) %doubles, i64 1
  atomicrmw fmin ptr addrspace(1) %d1, double %d monotonic
  atomicrmw fadd ptr addrspace(1) %halves, half %h monotonic
  ret void
}

declare i64 @_Z13get_global_idj(i32)
