; `%s` of a string that is chosen at run time and passed to a function, as in Julia's error reports.
;; platforms Pocl Intel
;; run k
;;   value i8 1
;;   prints got 5% (3)
;; run k
;;   value i8 0
;;   prints got none (3)
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@format = private addrspace(2) constant [13 x i8] c"got %s (%d)\0A\00"
@some = private constant [3 x i8] c"5%\00"
@none = private constant [5 x i8] c"none\00"

define internal void @report(ptr %word) noinline {
  call i32 (ptr addrspace(2), ...) @printf(ptr addrspace(2) @format, ptr %word, i32 3)
  ret void
}

define spir_kernel void @k(i1 %any) {
  %word = select i1 %any, ptr @some, ptr @none
  call void @report(ptr %word)
  ret void
}

declare i32 @printf(ptr addrspace(2), ...)
