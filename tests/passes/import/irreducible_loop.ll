; A loop with two entries, in blocks that stand out of order.
;; run k 2/1
;;   buffer i32 1 1 -> 30 46
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(1) %x, i64 %id
  %start = load i32, ptr addrspace(1) %at
  %first = icmp eq i64 %id, 0
  br i1 %first, label %double, label %increment
end:
  store i32 %doubled, ptr addrspace(1) %at
  ret void
increment:
  %a = phi i32 [ %start, %entry ], [ %doubled, %check ]
  %incremented = add i32 %a, 1
  br label %double
check:
  %done = icmp ugt i32 %doubled, 25
  br i1 %done, label %end, label %increment
double:
  %b = phi i32 [ %start, %entry ], [ %incremented, %increment ]
  %doubled = shl i32 %b, 1
  br label %check
}

declare i64 @_Z13get_global_idj(i32)
