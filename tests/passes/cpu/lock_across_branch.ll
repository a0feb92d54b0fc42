; A lock is held at a uniform branch that decides about a barrier. No other work-item may start before it is released.
;; options driver=pocl
;; options driver=intel-cpu
;; run k 20/20
;;   buffer i64 0 0 -> 0 40
;;   value i64 1
;; run k 20/20
;;   buffer i64 0 0 -> 0 20
;;   value i64 0
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %lock, i64 %n) {
  %count = getelementptr i64, ptr addrspace(1) %lock, i64 1
  br label %spin
spin:
  %old = atomicrmw xchg ptr addrspace(1) %lock, i64 1 acquire
  %is.taken = icmp ne i64 %old, 0
  br i1 %is.taken, label %spin, label %held
held:
  %before = load i64, ptr addrspace(1) %count
  %ends = icmp eq i64 %n, 0
  br i1 %ends, label %end, label %wait
end:
  %one.more = add i64 %before, 1
  store i64 %one.more, ptr addrspace(1) %count
  br label %release
release:
  %is.held = icmp ne i64 %one.more, 0
  br i1 %is.held, label %unlock, label %done
unlock:
  store atomic i64 0, ptr addrspace(1) %lock release, align 8
  br label %done
done:
  ret void
wait:
  %two.more = add i64 %before, 2
  store i64 %two.more, ptr addrspace(1) %count
  store atomic i64 0, ptr addrspace(1) %lock release, align 8
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  ret void
}

declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
