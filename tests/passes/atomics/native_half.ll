; Float16 addition needs the type, two extensions and the feature. No driver here has them all.
;; options feature=fp16 extension=SPV_EXT_shader_atomic_float_add extension=SPV_EXT_shader_atomic_float16_add
;; has OpAtomicFAddEXT %half
;; options feature=fp16 extension=SPV_EXT_shader_atomic_float_add
;; lacks OpAtomicFAddEXT
;; options extension=SPV_EXT_shader_atomic_float_add extension=SPV_EXT_shader_atomic_float16_add
;; lacks OpAtomicFAddEXT
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
  atomicrmw fadd ptr addrspace(1) %x, half 1.0 syncscope("device") monotonic
  ret void
}
