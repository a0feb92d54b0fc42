; The low word of 2^32 * 2^32 is zero, and its high word is not.
;; run k
;;   buffer i64 0 0 -> 1 1
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out) {
  %product = mul i128 4294967296, 4294967296
  %shifted = lshr i128 %product, 64
  %high = trunc i128 %shifted to i64
  %checked = call { i64, i1 } @llvm.umul.with.overflow(i64 4294967296, i64 4294967296)
  %overflows = extractvalue { i64, i1 } %checked, 1
  %flag = zext i1 %overflows to i64
  call void @put_i64(ptr addrspace(1) %out, i64 0, i64 %high)
  call void @put_i64(ptr addrspace(1) %out, i64 1, i64 %flag)
  ret void
}

define internal void @put_i64(ptr addrspace(1) %array, i64 %index, i64 %value) {
  %at = getelementptr i64, ptr addrspace(1) %array, i64 %index
  store i64 %value, ptr addrspace(1) %at
  ret void
}
