; The loop ends by its count, so the first slot is read. Unrolled, its four ways out become a switch.
;; options
;; run k
;;   buffer i16 11 12 13 14 15 16 17 18 1 1 0*22
;;   buffer i16 0 0 -> 15 11
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

@slots = internal addrspace(3) global [64 x i8] undef, align 8

define spir_kernel void @k(ptr addrspace(1) %data, ptr addrspace(1) %out) {
entry:
  %count.at = getelementptr i16, ptr addrspace(1) %data, i64 8
  %flag.at = getelementptr i16, ptr addrspace(1) %data, i64 9
  %result.at = getelementptr i16, ptr addrspace(1) %out, i64 1
  call void @llvm.memcpy(ptr addrspace(3) align 8 @slots, ptr addrspace(1) align 8 %data, i64 64, i1 false)
  %word = load i16, ptr addrspace(1) %count.at
  %low = urem i16 %word, 4
  %count = zext i16 %low to i64
  %own = getelementptr inbounds i64, ptr addrspace(3) @slots, i64 %count
  %spare = getelementptr inbounds i8, ptr addrspace(3) %own, i64 26
  store i16 1, ptr addrspace(3) %spare
  br label %loop
loop:
  %left = phi i64 [ %count, %entry ], [ %fewer, %latch ]
  %flag = load i16, ptr addrspace(1) %flag.at
  %seen = load i16, ptr addrspace(3) %own
  store i16 %seen, ptr addrspace(1) %out
  %stops = icmp eq i16 %flag, 0
  br i1 %stops, label %end, label %latch
latch:
  %fewer = sub i64 %left, 1
  %done = icmp eq i64 %left, 0
  br i1 %done, label %end, label %loop
end:
  %chosen = phi ptr addrspace(3) [ %own, %loop ], [ @slots, %latch ]
  %result = load i16, ptr addrspace(3) %chosen
  store i16 %result, ptr addrspace(1) %result.at
  ret void
}
