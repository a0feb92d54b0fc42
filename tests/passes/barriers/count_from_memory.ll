; The number of rounds comes from a load that a failed work-item must not make.
;; run k 4/4
;;   buffer i32 0*4 -> 0 1 2 3
;;   buffer i32 3
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %rounds) {
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %id
  %limit = trunc i64 %id to i32
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %work ]
  %fails = icmp eq i32 %round, %limit
  br i1 %fails, label %fail, label %work
fail:
  unreachable
work:
  %next = add i32 %round, 1
  store i32 %next, ptr addrspace(1) %at
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  %count = load volatile i32, ptr addrspace(1) %rounds
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %end
end:
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
