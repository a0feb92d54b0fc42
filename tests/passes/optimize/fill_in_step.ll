; On PoCL a group pauses at a barrier after eight rounds, here with nine rounds for one work-item and eight for the other.
;; options driver=pocl
;; has OpControlBarrier
;; options driver=pocl optimize=false
;; lacks OpControlBarrier
;; run k 2/2
;;   buffer i8 9*18 -> 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 9
;;   value i64 17
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %bytes, i64 %length) {
start:
  %first = call i64 @_Z13get_global_idj(i32 0)
  %step = call i64 @_Z15get_global_sizej(i32 0)
  %mark = trunc i64 %first to i8
  br label %fill
fill:
  %index = phi i64 [ %first, %start ], [ %following, %fill ]
  %place = getelementptr i8, ptr addrspace(1) %bytes, i64 %index
  store i8 %mark, ptr addrspace(1) %place
  %following = add i64 %step, %index
  %done = icmp uge i64 %following, %length
  br i1 %done, label %finish, label %fill
finish:
  ret void
}

declare i64 @_Z15get_global_sizej(i32)

declare i64 @_Z13get_global_idj(i32)
