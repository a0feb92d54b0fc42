; Float atomics on a pointer that is local for some work-items and global for others.
;; options
;; options extension=SPV_EXT_shader_atomic_float_add extension=SPV_EXT_shader_atomic_float_min_max
;; options feature=no-generic
;; run k 4/4
;;   buffer float -1 0 -> 2 3
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@shared = internal addrspace(3) global float undef

define spir_kernel void @k(ptr addrspace(1) %x) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  store atomic float 0.0, ptr addrspace(3) @shared monotonic, align 4
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  %odd = trunc i64 %id to i1
  %global = addrspacecast ptr addrspace(1) %x to ptr addrspace(4)
  %at = select i1 %odd, ptr addrspace(4) addrspacecast (ptr addrspace(3) @shared to ptr addrspace(4)), ptr addrspace(4) %global
  %v = uitofp i64 %id to float
  call float @_Z21__spirv_AtomicFMaxEXT(ptr addrspace(4) %at, i32 2, i32 0, float %v)
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  %largest = load float, ptr addrspace(3) @shared
  %second = getelementptr float, ptr addrspace(1) %x, i64 1
  store atomic float %largest, ptr addrspace(1) %second monotonic, align 4
  ret void
}

declare float @_Z21__spirv_AtomicFMaxEXT(ptr addrspace(4), i32, i32, float)

declare i64 @_Z13get_global_idj(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
