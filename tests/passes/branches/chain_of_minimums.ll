; With AVX-512, Intel's CPU runtime would take another number for the -1 of a complement.
;; options
;; options driver=intel-cpu
;; run k
;;   buffer i64 5 -4 -> 5 -6
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %first) {
  %second = getelementptr i64, ptr addrspace(1) %first, i64 1
  %x = load i64, ptr addrspace(1) %first
  %y = load i64, ptr addrspace(1) %second
  %below = add i64 %y, -1
  %a = call i64 @_Z3maxll(i64 %x, i64 %below)
  %not_a = xor i64 %a, -1
  %b = call i64 @llvm.smin.i64(i64 %not_a, i64 %a)
  %c = call i64 @llvm.smax.i64(i64 %b, i64 %x)
  %not_b = xor i64 %b, -1
  %d = call i64 @llvm.smax.i64(i64 %c, i64 %not_b)
  %xa = xor i64 %x, %a
  %xab = xor i64 %xa, %b
  %xabc = xor i64 %xab, %c
  %all = xor i64 %xabc, %d
  store i64 %d, ptr addrspace(1) %first
  store i64 %all, ptr addrspace(1) %second
  ret void
}

declare i64 @_Z3maxll(i64, i64)
