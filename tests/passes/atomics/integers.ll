; Sixteen work-items apply each operation with their id plus one.
;; options
;; run k 16/4
;;   buffer i32 0 200 -1 0 0 -5 5 -5 5 0 0 0 100 100 -> 136 64 -32 31 16 16 1 -5 1 0 6 4 4 0
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %low = trunc i64 %id to i32
  %v = add i32 %low, 1
  %not = xor i32 %v, -1
  %x0 = getelementptr i32, ptr addrspace(1) %x, i64 0
  atomicrmw add ptr addrspace(1) %x0, i32 %v monotonic
  %x1 = getelementptr i32, ptr addrspace(1) %x, i64 1
  atomicrmw sub ptr addrspace(1) %x1, i32 %v monotonic
  %x2 = getelementptr i32, ptr addrspace(1) %x, i64 2
  atomicrmw and ptr addrspace(1) %x2, i32 %not monotonic
  %x3 = getelementptr i32, ptr addrspace(1) %x, i64 3
  atomicrmw or ptr addrspace(1) %x3, i32 %v monotonic
  %x4 = getelementptr i32, ptr addrspace(1) %x, i64 4
  atomicrmw xor ptr addrspace(1) %x4, i32 %v monotonic
  %x5 = getelementptr i32, ptr addrspace(1) %x, i64 5
  atomicrmw max ptr addrspace(1) %x5, i32 %v monotonic
  %x6 = getelementptr i32, ptr addrspace(1) %x, i64 6
  atomicrmw min ptr addrspace(1) %x6, i32 %v monotonic
  %x7 = getelementptr i32, ptr addrspace(1) %x, i64 7
  atomicrmw umax ptr addrspace(1) %x7, i32 %v monotonic
  %x8 = getelementptr i32, ptr addrspace(1) %x, i64 8
  atomicrmw umin ptr addrspace(1) %x8, i32 %v monotonic
  %x9 = getelementptr i32, ptr addrspace(1) %x, i64 9
  atomicrmw nand ptr addrspace(1) %x9, i32 -1 monotonic
  %x10 = getelementptr i32, ptr addrspace(1) %x, i64 10
  atomicrmw uinc_wrap ptr addrspace(1) %x10, i32 9 monotonic
  %x11 = getelementptr i32, ptr addrspace(1) %x, i64 11
  atomicrmw udec_wrap ptr addrspace(1) %x11, i32 9 monotonic
  %x12 = getelementptr i32, ptr addrspace(1) %x, i64 12
  atomicrmw usub_cond ptr addrspace(1) %x12, i32 8 monotonic
  %x13 = getelementptr i32, ptr addrspace(1) %x, i64 13
  atomicrmw usub_sat ptr addrspace(1) %x13, i32 8 monotonic
  ret void
}

declare i64 @_Z13get_global_idj(i32)
