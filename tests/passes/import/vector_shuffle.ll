; Vectors of any length, with a shuffle and with lanes chosen at run time.
;; run k
;;   buffer i16 1 2 3 4 5 9 -> 50 1 -1 20 3 9
;;   value i32 2
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x, i32 %lane) {
  %v = load <5 x i16>, ptr addrspace(1) %x, align 2
  %tens = mul <5 x i16> %v, splat (i16 10)
  %mixed = shufflevector <5 x i16> %v, <5 x i16> %tens, <7 x i32> <i32 9, i32 0, i32 poison, i32 6, i32 poison, i32 1, i32 1>
  %third = extractelement <5 x i16> %v, i32 %lane
  %filled = insertelement <7 x i16> %mixed, i16 %third, i32 4
  %marked = insertelement <7 x i16> %filled, i16 -1, i32 %lane
  %r = shufflevector <7 x i16> %marked, <7 x i16> poison, <5 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4>
  store <5 x i16> %r, ptr addrspace(1) %x, align 2
  ret void
}
