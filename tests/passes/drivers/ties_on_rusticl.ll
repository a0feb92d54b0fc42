; A tie goes to the even number, and a zero keeps its sign.
;; options driver=rusticl
;; lacks rint
;; run k 12/1
;;   buffer double 0.5 1.5 2.5 -1.5 -0.5 -0 0.49999999999999994 2.6 4503599627370495.5 4503599627370497 -inf nan -> 0 2 2 -2 -0 -0 0 3 4503599627370496 4503599627370497 -inf nan
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %data) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr double, ptr addrspace(1) %data, i64 %id
  %x = load double, ptr addrspace(1) %at
  %rounded = call double @llvm.rint.f64(double %x)
  store double %rounded, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z13get_global_idj(i32)
