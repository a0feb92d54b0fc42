; The load under the lock is in a function of its own, which the driver inlines.
;; options
;; options driver=pocl
;; options driver=intel-cpu
;; run k 4/4
;;   buffer i32 0
;;   buffer i32 0 -> 4
;;   buffer i32 0*4 -> 1*4
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define internal i32 @read(ptr addrspace(1) %counter) {
  %ticket = load i32, ptr addrspace(1) %counter
  ret i32 %ticket
}

define internal i32 @draw(ptr addrspace(1) %lock, ptr addrspace(1) %counter) {
entry:
  br label %wait
wait:
  %held = atomicrmw xchg ptr addrspace(1) %lock, i32 1 acquire
  %free = icmp eq i32 %held, 0
  br i1 %free, label %inside, label %wait
inside:
  %ticket = call i32 @read(ptr addrspace(1) %counter)
  %next = add i32 %ticket, 1
  store i32 %next, ptr addrspace(1) %counter
  store atomic i32 0, ptr addrspace(1) %lock release, align 4
  ret i32 %ticket
}

define spir_kernel void @k(ptr addrspace(1) %lock, ptr addrspace(1) %counter, ptr addrspace(1) %drawn) {
  %ticket = call i32 @draw(ptr addrspace(1) %lock, ptr addrspace(1) %counter)
  call void @_Z7barrierj(i32 3)
  %at = getelementptr i32, ptr addrspace(1) %drawn, i32 %ticket
  %before = atomicrmw add ptr addrspace(1) %at, i32 1 monotonic
  ret void
}

declare void @_Z7barrierj(i32) convergent
