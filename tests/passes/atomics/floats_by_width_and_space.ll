; A device has float atomics for each width and space apart. These are the calls that GPUCompiler selects.
;; options extension=SPV_EXT_shader_atomic_float_add feature=no-fp64-global-atomic-add
;; has OpAtomicFAddEXT %float
;; lacks AtomicFloat64AddEXT
;; options extension=SPV_EXT_shader_atomic_float_add feature=no-fp32-local-atomic-add feature=no-int64-atomics
;; has OpAtomicFAddEXT %double
;; lacks AtomicFloat32AddEXT
;; options extension=SPV_EXT_shader_atomic_float_add feature=no-fp32-global-atomic-add feature=no-fp64-local-atomic-add
;; lacks OpAtomicCompareExchange
;; options feature=no-int64-atomics
;; refused int64-atomics
;; run k 16/8
;;   buffer double 0 -> 64
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@sum = internal addrspace(3) global float undef

define spir_kernel void @k(ptr addrspace(1) %total) {
  call void @_Z19__spirv_AtomicStorePU3AS3Vijji(ptr addrspace(3) @sum, i32 2, i32 896, i32 0)
  call void @_Z7barrierj(i32 1)
  call float @_Z21__spirv_AtomicFAddEXTPU3AS3Vfjjf(ptr addrspace(3) @sum, i32 2, i32 896, float 0.5)
  call void @_Z7barrierj(i32 1)
  %bits = call i32 @_Z18__spirv_AtomicLoadPU3AS3Vijj(ptr addrspace(3) @sum, i32 2, i32 898)
  %sum = bitcast i32 %bits to float
  %wide = fpext float %sum to double
  call double @_Z21__spirv_AtomicFAddEXTPU3AS1Vdjjd(ptr addrspace(1) %total, i32 1, i32 896, double %wide)
  ret void
}

declare void @_Z7barrierj(i32) convergent
declare void @_Z19__spirv_AtomicStorePU3AS3Vijji(ptr addrspace(3), i32, i32, i32)
declare i32 @_Z18__spirv_AtomicLoadPU3AS3Vijj(ptr addrspace(3), i32, i32)
declare float @_Z21__spirv_AtomicFAddEXTPU3AS3Vfjjf(ptr addrspace(3), i32, i32, float)
declare double @_Z21__spirv_AtomicFAddEXTPU3AS1Vdjjd(ptr addrspace(1), i32, i32, double)
