; LLVM's closed form for a sum, n * (n - 1) / 2, needs one bit more than the product has.
;; run k
;;   buffer i64 0x100000001 -> 0x8000000080000000
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
  %n = load i64, ptr addrspace(1) %x
  %wide = zext i64 %n to i65
  %less = add i65 %wide, -1
  %product = mul i65 %wide, %less
  %half = lshr i65 %product, 1
  %r = trunc i65 %half to i64
  store i64 %r, ptr addrspace(1) %x
  ret void
}
