; Formats with each kind of argument that SPIRVIntrinsics.jl passes. A Bool comes as `i1`.
;; platforms Pocl Intel
;; run k
;;   value i32 -7
;;   prints -7 0x123456789 1.50 1 yes
;;   prints 100%
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@format = private addrspace(2) constant [20 x i8] c"%d %#lx %.2f %d %s\0A\00"
@word = private addrspace(2) constant [4 x i8] c"yes\00"
@plain = private addrspace(2) constant [7 x i8] c"100%%\0A\00"

define spir_kernel void @k(i32 %x) {
  %negative = icmp slt i32 %x, 0
  call i32 (ptr addrspace(2), ...) @printf(ptr addrspace(2) @format, i32 %x, i64 4886718345, double 1.5, i1 %negative, ptr addrspace(2) @word)
  call i32 (ptr addrspace(2), ...) @printf(ptr addrspace(2) @plain)
  ret void
}

declare i32 @printf(ptr addrspace(2), ...)
