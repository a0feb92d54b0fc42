; All that get through the loop agree on its count. The last work-item of each group leaves earlier, with a lower one.
; In `rounds` the count also decides how often the group meets at a barrier.
;; options driver=pocl
;; options driver=pocl optimize=false
;; options driver=intel-cpu
;; options
;; options error-exits=general
;; run after 20/10
;;   buffer i64 0*20 -> 15*9 0 15*9 0
;;   buffer i64 9*9 2 9*9 3
;;   value i64 5
;; run rounds 20/10
;;   buffer i64 0*20 -> 5*9 0 5*9 0
;;   buffer i64 9*9 2 9*9 3
;;   value i64 5
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @after(ptr addrspace(1) %out, ptr addrspace(1) %limits, i64 %n) {
start:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %from = getelementptr i64, ptr addrspace(1) %limits, i64 %id
  %limit = load i64, ptr addrspace(1) %from
  br label %loop
loop:
  %i = phi i64 [ 1, %start ], [ %next, %checked ]
  %before = phi i64 [ 0, %start ], [ %sum, %checked ]
  %sum = add i64 %before, %i
  %is_inside = icmp ult i64 %i, %limit
  br i1 %is_inside, label %checked, label %fail
checked:
  %next = add i64 %i, 1
  %more = icmp ult i64 %i, %n
  br i1 %more, label %loop, label %done
done:
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  %to = getelementptr i64, ptr addrspace(1) %out, i64 %id
  store i64 %sum, ptr addrspace(1) %to
  ret void
fail:
  call void @llvm.trap()
  unreachable
}

define spir_kernel void @rounds(ptr addrspace(1) %out, ptr addrspace(1) %limits, i64 %n) {
start:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %from = getelementptr i64, ptr addrspace(1) %limits, i64 %id
  %limit = load i64, ptr addrspace(1) %from
  %to = getelementptr i64, ptr addrspace(1) %out, i64 %id
  br label %loop
loop:
  %i = phi i64 [ 1, %start ], [ %next, %checked ]
  %is_inside = icmp ult i64 %i, %limit
  br i1 %is_inside, label %checked, label %fail
checked:
  %next = add i64 %i, 1
  %more = icmp ult i64 %i, %n
  br i1 %more, label %loop, label %meet
meet:
  %round = phi i64 [ 1, %checked ], [ %next_round, %meet ]
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  store i64 %round, ptr addrspace(1) %to
  %next_round = add i64 %round, 1
  %again = icmp ult i64 %round, %i
  br i1 %again, label %meet, label %done
done:
  ret void
fail:
  call void @llvm.trap()
  unreachable
}

declare i64 @_Z13get_global_idj(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32)
declare void @llvm.trap()
