; Fields of a packed struct are under-aligned, and OpenCL takes only aligned accesses.
;; options
;; lacks OpLoad %double
;; run k
;;   buffer i8 1 double 1.5 i32 7 i16 -1 -> i8 1 double 3 i32 8 i16 -1
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

%Packed = type <{ i8, double, i32 }>

define spir_kernel void @k(ptr addrspace(1) %x) {
  %old = load %Packed, ptr addrspace(1) %x, align 1
  %float = extractvalue %Packed %old, 1
  %doubled = fadd double %float, %float
  %new = insertvalue %Packed %old, double %doubled, 1
  store %Packed %new, ptr addrspace(1) %x, align 1
  %at = getelementptr %Packed, ptr addrspace(1) %x, i64 0, i32 2
  %count = load i32, ptr addrspace(1) %at, align 1
  %more = add i32 %count, 1
  store i32 %more, ptr addrspace(1) %at, align 1
  ret void
}
