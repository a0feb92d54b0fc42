; Each work-item halves a count of its own and leaves at zero. The loop must end when the last has left.
;; options
;; run k 4/4
;;   buffer i32 0*4 -> 1 1 2 2
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out) {
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %id
  br label %loop
loop:
  %count = phi i64 [ %id, %entry ], [ %half, %loop ]
  %rounds = phi i32 [ 1, %entry ], [ %next, %loop ]
  call void @_Z7barrierj(i32 1)
  store i32 %rounds, ptr addrspace(1) %at
  %next = add i32 %rounds, 1
  %half = lshr i64 %count, 1
  %more = icmp ne i64 %half, 0
  br i1 %more, label %loop, label %return
return:
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare void @_Z7barrierj(i32) convergent
