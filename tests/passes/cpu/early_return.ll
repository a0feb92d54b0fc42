; The loop gains barriers, so the branches after it no longer share their way to the return with the early one.
;; options driver=pocl
;; run k 16/8
;;   buffer i32 1*16 -> 1 32 1 32 1 31 7 31 7 31 7 31 7 31 7 31
;;   buffer i32 1*500
;;   value i64 500
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %n) {
  %is_empty = icmp eq i64 %n, 0
  br i1 %is_empty, label %return, label %start
start:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %stride = call i64 @_Z15get_global_sizej(i32 0)
  %has_work = icmp slt i64 %id, %n
  br i1 %has_work, label %loop, label %done
loop:
  %i = phi i64 [ %id, %start ], [ %next, %loop ]
  %before = phi i32 [ 0, %start ], [ %after, %loop ]
  %from = getelementptr i32, ptr addrspace(1) %in, i64 %i
  %value = load i32, ptr addrspace(1) %from
  %after = add i32 %before, %value
  %next = add i64 %i, %stride
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %sum = phi i32 [ 0, %start ], [ %after, %loop ]
  %to = getelementptr i32, ptr addrspace(1) %out, i64 %id
  %is_odd = trunc i64 %id to i1
  br i1 %is_odd, label %odd, label %even
odd:
  store i32 %sum, ptr addrspace(1) %to
  br label %return
even:
  %is_late = icmp ugt i64 %id, 5
  br i1 %is_late, label %late, label %return
late:
  store volatile i32 7, ptr addrspace(1) %to
  br label %return
return:
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z15get_global_sizej(i32)
