; An index steps by the size of its element, also backwards, and also for sizes that no scalar has.
;; options
;; lacks OpIMul
;; options optimize=false
;; has OpIMul
;; run k
;;   buffer i8 0*26 -> 0 0 2 0 0 0 3 0  4 0 0 0 0 0 0 0  8 0 0 0 0 0 0 0  12 0
;;   value i64 2
;;   value i32 -1
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, i64 %two, i32 %back) {
  %third = getelementptr i16, ptr addrspace(1) %out, i64 %two
  %short = getelementptr inbounds i16, ptr addrspace(1) %third, i32 %back
  store i8 2, ptr addrspace(1) %short
  %odd = getelementptr inbounds [3 x i8], ptr addrspace(1) %out, i64 %two
  store i8 3, ptr addrspace(1) %odd
  %float = getelementptr inbounds float, ptr addrspace(1) %out, i64 %two
  store i8 4, ptr addrspace(1) %float
  %long = getelementptr i64, ptr addrspace(1) %out, i64 %two
  store i8 8, ptr addrspace(1) %long
  %triple = getelementptr inbounds [3 x float], ptr addrspace(1) %out, i64 %two
  store i8 12, ptr addrspace(1) %triple
  ret void
}
