; Scopes 2 and 1 are the work-group and the device. Semantics 0x2, 0x4 and 0x10 acquire, release and order fully.
;; options
;; has OpMemoryBarrier %uint_2
;; has OpMemoryBarrier %uint_1
;; has OpAtomicLoad
;; has OpAtomicStore
;; run k
;;   buffer i64 1 0 -> 1 1
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
  %v = load atomic i64, ptr addrspace(1) %x syncscope("workgroup") acquire, align 8
  fence syncscope("workgroup") release
  fence syncscope("device") seq_cst
  fence syncscope("singlethread") seq_cst
  %next = getelementptr i64, ptr addrspace(1) %x, i64 1
  store atomic i64 %v, ptr addrspace(1) %next release, align 8
  ret void
}
