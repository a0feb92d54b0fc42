; Constant expressions in operands, in a phi and in another constant.
;; options
;; options feature=no-generic
;; run k
;;   buffer i64 0*3 -> 30 16 20
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@table = private constant [3 x i64] [i64 10, i64 20, i64 30]
@middle = private constant { i8, ptr } { i8 1, ptr getelementptr (i64, ptr @table, i64 1) }

define spir_kernel void @k(ptr addrspace(1) %out) {
entry:
  br label %next
next:
  %last = phi ptr [ getelementptr ([3 x i64], ptr @table, i64 0, i64 2), %entry ]
  %a = load i64, ptr %last
  %b = add i64 0, sub (i64 ptrtoint (ptr getelementptr (i8, ptr @table, i64 16) to i64), i64 ptrtoint (ptr @table to i64))
  %inner = load ptr, ptr getelementptr ({ i8, ptr }, ptr @middle, i64 0, i32 1)
  %c = load i64, ptr %inner
  call void @put_i64(ptr addrspace(1) %out, i64 0, i64 %a)
  call void @put_i64(ptr addrspace(1) %out, i64 1, i64 %b)
  call void @put_i64(ptr addrspace(1) %out, i64 2, i64 %c)
  ret void
}

define internal void @put_i64(ptr addrspace(1) %array, i64 %index, i64 %value) {
  %at = getelementptr i64, ptr addrspace(1) %array, i64 %index
  store i64 %value, ptr addrspace(1) %at
  ret void
}
