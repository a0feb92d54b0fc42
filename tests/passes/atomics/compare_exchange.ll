; A byte's exchange succeeds or fails by that byte alone. Pointers can be exchanged too.
;; run byte
;;   buffer i8 1 2 3 4 0*4 -> 1 9 3 4 2 1 9 0
;; run pointer
;;   buffer i64 0 7 -> 0 8
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @byte(ptr addrspace(1) %x) {
  %at = getelementptr i8, ptr addrspace(1) %x, i64 1
  %first = cmpxchg ptr addrspace(1) %at, i8 2, i8 9 acq_rel acquire
  %second = cmpxchg ptr addrspace(1) %at, i8 2, i8 5 seq_cst monotonic
  %a = extractvalue { i8, i1 } %first, 0
  %first_ok = extractvalue { i8, i1 } %first, 1
  %b = zext i1 %first_ok to i8
  %c = extractvalue { i8, i1 } %second, 0
  %second_ok = extractvalue { i8, i1 } %second, 1
  %d = zext i1 %second_ok to i8
  call void @put_i8(ptr addrspace(1) %x, i64 4, i8 %a)
  call void @put_i8(ptr addrspace(1) %x, i64 5, i8 %b)
  call void @put_i8(ptr addrspace(1) %x, i64 6, i8 %c)
  call void @put_i8(ptr addrspace(1) %x, i64 7, i8 %d)
  ret void
}

define spir_kernel void @pointer(ptr addrspace(1) %x) {
  %next = getelementptr i64, ptr addrspace(1) %x, i64 1
  cmpxchg ptr addrspace(1) %x, ptr addrspace(1) null, ptr addrspace(1) %next monotonic monotonic
  %stored = atomicrmw xchg ptr addrspace(1) %x, ptr addrspace(1) null monotonic
  atomicrmw add ptr addrspace(1) %stored, i64 1 monotonic
  ret void
}

define internal void @put_i8(ptr addrspace(1) %array, i64 %index, i8 %value) {
  %at = getelementptr i8, ptr addrspace(1) %array, i64 %index
  store i8 %value, ptr addrspace(1) %at
  ret void
}
