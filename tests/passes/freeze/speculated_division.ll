; LLVM freezes a divisor that may be poison and then makes it safe. The driver must not see poison there.
;; run k
;;   buffer i32 0 -> 7
;;   value i32 40
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, i32 %by) {
  %amount = or i32 %by, 32
  %poisoned = lshr i32 %by, %amount
  %any = freeze i32 %poisoned
  %odd = or i32 %any, 1
  %quotient = udiv i32 %odd, %odd
  %r = add i32 %quotient, 6
  store i32 %r, ptr addrspace(1) %out
  ret void
}
