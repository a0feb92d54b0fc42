; There is no barrier, and none may be added: the first load would be repeated after the loop.
;; options
;; lacks OpControlBarrier
;; options driver=pocl
;; run k 2/2
;;   buffer i32 10 20 -> 1 1
;;   buffer i32 0 0 -> 10 20
;;   value i64 2
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %data, ptr addrspace(1) %old, i64 %n) {
entry:
  %id = call i64 @_Z12get_local_idj(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %data, i64 %id
  %first = load i32, ptr addrspace(1) %own
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %loop ]
  %row = lshr i64 %k, 3
  %at = getelementptr i32, ptr addrspace(1) %own, i64 %row
  %narrow = trunc i64 %k to i32
  store volatile i32 %narrow, ptr addrspace(1) %at
  %next = add i64 %k, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  %to = getelementptr i32, ptr addrspace(1) %old, i64 %id
  store i32 %first, ptr addrspace(1) %to
  ret void
}

declare i64 @_Z12get_local_idj(i32)
