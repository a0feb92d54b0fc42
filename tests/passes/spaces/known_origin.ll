; A generic pointer whose origin is known is narrowed, through a phi, a call and a return.
;; options
;; lacks Generic
;; run k
;;   buffer i32 1 2 3 -> 0 0 0
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define internal ptr addrspace(4) @clear(ptr addrspace(4) %at) noinline {
  store i32 0, ptr addrspace(4) %at
  %next = getelementptr i32, ptr addrspace(4) %at, i64 1
  ret ptr addrspace(4) %next
}

define spir_kernel void @k(ptr addrspace(1) %x) {
entry:
  %start = addrspacecast ptr addrspace(1) %x to ptr addrspace(4)
  %end = getelementptr i32, ptr addrspace(4) %start, i64 3
  br label %loop
loop:
  %at = phi ptr addrspace(4) [ %start, %entry ], [ %next, %loop ]
  %next = call ptr addrspace(4) @clear(ptr addrspace(4) %at)
  %more = icmp ult ptr addrspace(4) %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}
