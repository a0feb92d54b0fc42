; On a GPU the loads of eight rounds go first. Each work-item still adds in its own order: 2^24 swallows every 1.
;; options driver=pocl-cuda
;; run k 2/2
;;   buffer float 0 0 -> 16777216 16777226
;;   buffer float 16777216 1*20 16777216
;;   value i64 22
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %data, i64 %n) {
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %stride = call i64 @_Z15get_global_sizej(i32 0)
  br label %loop
loop:
  %i = phi i64 [ %id, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %new, %loop ]
  %at = getelementptr float, ptr addrspace(1) %data, i64 %i
  %x = load float, ptr addrspace(1) %at
  %new = fadd float %sum, %x
  %next = add i64 %i, %stride
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  %mine = getelementptr float, ptr addrspace(1) %out, i64 %id
  store float %new, ptr addrspace(1) %mine
  ret void
}

declare i64 @_Z15get_global_sizej(i32)

declare i64 @_Z13get_global_idj(i32)
