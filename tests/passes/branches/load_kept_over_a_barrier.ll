; Each work-item reads its neighbour's slot, waits, and overwrites its own. The read must not be repeated.
;; options
;; run k 4/4
;;   buffer i32 10 20 30 40 -> 20 30 40 10
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %data) {
  %id = call i64 @_Z12get_local_idj(i32 0)
  %next = add i64 %id, 1
  %neighbour = and i64 %next, 3
  %from = getelementptr i32, ptr addrspace(1) %data, i64 %neighbour
  %value = load i32, ptr addrspace(1) %from
  call void @_Z7barrierj(i32 3)
  %to = getelementptr i32, ptr addrspace(1) %data, i64 %id
  store i32 %value, ptr addrspace(1) %to
  ret void
}

declare i64 @_Z12get_local_idj(i32)
declare void @_Z7barrierj(i32) convergent
