; `fmax` drops a NaN and `fmaximum` keeps it; `fminimum` puts -0 below 0.
;; run k
;;   buffer float nan 1 0 2 -> 1 nan -0 5
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
  atomicrmw fmax ptr addrspace(1) %x, float 1.0 monotonic
  %x1 = getelementptr float, ptr addrspace(1) %x, i64 1
  atomicrmw fmaximum ptr addrspace(1) %x1, float 0x7FF8000000000000 monotonic
  %x2 = getelementptr float, ptr addrspace(1) %x, i64 2
  atomicrmw fminimum ptr addrspace(1) %x2, float -0.0 monotonic
  %x3 = getelementptr float, ptr addrspace(1) %x, i64 3
  atomicrmw xchg ptr addrspace(1) %x3, float 5.0 monotonic
  ret void
}
