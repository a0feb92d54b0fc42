; Neighbours within one word are changed at once, and none loses an update. The local array ends mid-word.
;; options
;; lacks OpAtomicIAdd %uchar
;; run global 64/8
;;   buffer i8 0 0 0 250 -> 16 16 16 10
;;   buffer i16 -3 9 -> 63 9
;; run local 6/6
;;   buffer i8 0*6 -> 2*6
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@bytes = internal addrspace(3) global [3 x i8] undef, align 1

define spir_kernel void @global(ptr addrspace(1) %bytes, ptr addrspace(1) %shorts) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %index = and i64 %id, 3
  %at = getelementptr i8, ptr addrspace(1) %bytes, i64 %index
  atomicrmw add ptr addrspace(1) %at, i8 1 monotonic
  %short = trunc i64 %id to i16
  atomicrmw max ptr addrspace(1) %shorts, i16 %short seq_cst
  ret void
}

define spir_kernel void @local(ptr addrspace(1) %out) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %index = urem i64 %id, 3
  %at = getelementptr i8, ptr addrspace(3) @bytes, i64 %index
  store atomic i8 0, ptr addrspace(3) %at monotonic, align 1
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  atomicrmw add ptr addrspace(3) %at, i8 1 syncscope("workgroup") acq_rel
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  %count = load atomic i8, ptr addrspace(3) %at acquire, align 1
  %result = getelementptr i8, ptr addrspace(1) %out, i64 %id
  store i8 %count, ptr addrspace(1) %result
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
