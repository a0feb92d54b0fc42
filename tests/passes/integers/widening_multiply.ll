; Julia's `widemul` is one multiply and one `mul_hi`.
;; options
;; has s_mul_hi
;; has u_mul_hi
;; run k
;;   buffer i128 0 0 -> -6 0x2FFFFFFFFFFFFFFFA
;;   value i64 -2
;;   value i64 3
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, i64 %a, i64 %b) {
  %sa = sext i64 %a to i128
  %sb = sext i64 %b to i128
  %signed = mul nsw i128 %sa, %sb
  %ua = zext i64 %a to i128
  %ub = zext i64 %b to i128
  %unsigned = mul nuw i128 %ua, %ub
  call void @put_i128(ptr addrspace(1) %out, i64 0, i128 %signed)
  call void @put_i128(ptr addrspace(1) %out, i64 1, i128 %unsigned)
  ret void
}

define internal void @put_i128(ptr addrspace(1) %array, i64 %index, i128 %value) {
  %at = getelementptr i128, ptr addrspace(1) %array, i64 %index
  store i128 %value, ptr addrspace(1) %at
  ret void
}
