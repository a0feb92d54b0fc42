; Scopes 0 and 1 are all devices and one. Semantics 784 are sequentially consistent, 772 release and 770 acquire.
;; options feature=no-atomic-order-acq-rel feature=no-atomic-order-seq-cst feature=no-atomic-scope-all-devices
;; has OpMemoryBarrier %uint_1 %uint_772
;; has OpMemoryBarrier %uint_1 %uint_770
;; has OpMemoryBarrier %uint_1 %uint_784
;; has %uint_1 %uint_0 %uint_5
;; has %uint_1 %uint_0 %uint_7
;; options
;; has %uint_0 %uint_776 %uint_5
;; lacks OpMemoryBarrier
;; options feature=no-atomic-order-seq-cst feature=no-fence-order-seq-cst
;; refused sequential consistency
;; options feature=no-atomic-scope-all-devices feature=no-atomic-scope-device
;; refused atomic-scope-device
;; run k 64/8
;;   buffer i32 0 -> 768
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
  atomicrmw add ptr addrspace(1) %x, i32 5 acq_rel
  atomicrmw add ptr addrspace(1) %x, i32 7 seq_cst
  ret void
}
