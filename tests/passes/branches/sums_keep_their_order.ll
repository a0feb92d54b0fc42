; In this order each 1 is rounded away. One sum is kept in a value, the other in memory.
;; options
;; options driver=intel-cpu
;; run k
;;   buffer float 16777216 1*63
;;   buffer float 0 0 -> 16777216 16777216
;;   value i64 64
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) noalias %terms, ptr addrspace(1) noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %new, %loop ]
  %at = getelementptr float, ptr addrspace(1) %terms, i64 %k
  %term = load float, ptr addrspace(1) %at
  %new = fadd float %sum, %term
  %next = add i64 %k, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %between
between:
  %second = getelementptr float, ptr addrspace(1) %out, i64 1
  store float %new, ptr addrspace(1) %second
  br label %again
again:
  %j = phi i64 [ 0, %between ], [ %after, %again ]
  %from = getelementptr float, ptr addrspace(1) %terms, i64 %j
  %x = load float, ptr addrspace(1) %from
  %old = load float, ptr addrspace(1) %out
  %total = fadd float %old, %x
  store float %total, ptr addrspace(1) %out
  %after = add i64 %j, 1
  %goes_on = icmp slt i64 %after, %n
  br i1 %goes_on, label %again, label %end
end:
  ret void
}
