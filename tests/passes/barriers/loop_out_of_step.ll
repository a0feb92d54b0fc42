; Nobody meets the barrier, so the work-items need not make as many iterations.
;; options
;; run k 4/4
;;   buffer i32 0*4 -> 1 4 13 40
;;   value i64 0
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, i64 %waits) {
entry:
  %id = call i64 @_Z12get_local_idj(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %out, i64 %id
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr addrspace(1) %own
  %triple = mul i32 %old, 3
  %new = add i32 %triple, 1
  store i32 %new, ptr addrspace(1) %own
  %meets = icmp ult i64 %k, %waits
  br i1 %meets, label %meet, label %latch
meet:
  call void @_Z7barrierj(i32 3)
  br label %latch
latch:
  %next = add i64 %k, 1
  %more = icmp ult i64 %k, %id
  br i1 %more, label %loop, label %end
end:
  call void @_Z7barrierj(i32 3)
  ret void
}

declare i64 @_Z12get_local_idj(i32)
declare void @_Z7barrierj(i32) convergent
