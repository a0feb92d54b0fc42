; On a CPU one work-item sums a row's tree. A group of several rows must still run the original loop.
;; options driver=pocl
;; run k 4/4
;;   buffer i32 1 2 3 4 -> 10 6 3 4
;; run k 4x2/4x2
;;   buffer i32 1 2 3 4 10 20 30 40 -> 10 6 3 4 100 60 30 40
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %rows) {
entry:
  %column = call i64 @_Z12get_local_idj(i32 0)
  %row = call i64 @_Z12get_local_idj(i32 1)
  %mine = getelementptr [4 x i32], ptr addrspace(1) %rows, i64 %row, i64 %column
  br label %round
round:
  %half = phi i64 [ 2, %entry ], [ %quarter, %joined ]
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  %works = icmp ult i64 %column, %half
  br i1 %works, label %add, label %joined
add:
  %theirs = getelementptr i32, ptr addrspace(1) %mine, i64 %half
  %left = load i32, ptr addrspace(1) %mine
  %right = load i32, ptr addrspace(1) %theirs
  %sum = add i32 %left, %right
  store i32 %sum, ptr addrspace(1) %mine
  br label %joined
joined:
  %quarter = lshr i64 %half, 1
  %done = icmp eq i64 %quarter, 0
  br i1 %done, label %end, label %round
end:
  ret void
}

declare i64 @_Z12get_local_idj(i32)

declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
