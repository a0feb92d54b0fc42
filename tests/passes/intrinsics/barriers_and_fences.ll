; Every spelling of a barrier or fence. One older release gave the fence's name a wrong length.
;; run k 4/4
;;   buffer i64 0*4 -> 2 3 0 1
;;   value i32 272
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@shared = internal addrspace(3) global [4 x i64] zeroinitializer

define spir_kernel void @k(ptr addrspace(1) %out, i32 %semantics) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %mine = getelementptr i64, ptr addrspace(3) @shared, i64 %id
  %successor = add i64 %id, 1
  %wrapped = and i64 %successor, 3
  %next = getelementptr i64, ptr addrspace(3) @shared, i64 %wrapped
  store i64 %id, ptr addrspace(3) %mine
  call void @_Z21__spirv_MemoryBarrierjj(i32 2, i32 264)
  call void @_Z7barrierj(i32 1)
  %once = load i64, ptr addrspace(3) %next
  call void @_Z16__spirv_MemoryBarrierjj(i32 1, i32 514)
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 1, i32 784)
  store i64 %once, ptr addrspace(3) %mine
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 %semantics)
  %twice = load i64, ptr addrspace(3) %next
  call void @_Z7barrierj(i32 0)
  %at = getelementptr i64, ptr addrspace(1) %out, i64 %id
  store i64 %twice, ptr addrspace(1) %at
  ret void
}

declare void @_Z7barrierj(i32) convergent
declare void @_Z21__spirv_MemoryBarrierjj(i32, i32) convergent
declare void @_Z16__spirv_MemoryBarrierjj(i32, i32) convergent

declare i64 @_Z13get_global_idj(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
