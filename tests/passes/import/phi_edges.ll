; A phi may name one block twice, phis of a block change together, and a dead block may use itself.
;; run k 3/1
;;   buffer i32 0*3 -> 12 21 12
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out) {
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  switch i64 %id, label %loop [ i64 0, label %loop
                                i64 5, label %loop ]
loop:
  %a = phi i32 [ 1, %entry ], [ 1, %entry ], [ 1, %entry ], [ %b, %loop ], [ %dead, %nowhere ]
  %b = phi i32 [ 2, %entry ], [ 2, %entry ], [ 2, %entry ], [ %a, %loop ], [ 0, %nowhere ]
  %n = phi i64 [ 0, %entry ], [ 0, %entry ], [ 0, %entry ], [ %next, %loop ], [ 0, %nowhere ]
  %next = add i64 %n, 1
  %more = icmp ult i64 %n, %id
  br i1 %more, label %loop, label %end
nowhere:
  %dead = add i32 %dead, 1
  br label %loop
end:
  %tens = mul i32 %a, 10
  %r = add i32 %tens, %b
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %r, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z13get_global_idj(i32)
