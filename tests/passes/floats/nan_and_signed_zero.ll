; `minimum` and `maximum` keep a NaN and put -0 below 0, where OpenCL's `fmin` and `fmax` do neither.
;; run k
;;   buffer double 0*4 -> nan -0 0 -0
;;   value double nan
;;   value double -0
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, double %nan, double %minus_zero) {
  %a = call double @llvm.maximum(double 1.0, double %nan)
  %b = call double @llvm.minimum(double 0.0, double %minus_zero)
  %c = fadd double %minus_zero, 0.0
  %d = fmul double %minus_zero, 0.0
  call void @put_double(ptr addrspace(1) %out, i64 0, double %a)
  call void @put_double(ptr addrspace(1) %out, i64 1, double %b)
  call void @put_double(ptr addrspace(1) %out, i64 2, double %c)
  call void @put_double(ptr addrspace(1) %out, i64 3, double %d)
  ret void
}

define internal void @put_double(ptr addrspace(1) %array, i64 %index, double %value) {
  %at = getelementptr double, ptr addrspace(1) %array, i64 %index
  store double %value, ptr addrspace(1) %at
  ret void
}
