; Julia's `t[i]`, from 1. Work-item i reads element i + 1 of (10, 20, 30), and field 2 of pair i + 1 of three.
; The second store to the tuple comes between two reads of it.
;; options driver=pocl
;; has OpSelect
;; options driver=pocl-cuda
;; has OpSelect
;; options driver=intel-cpu
;; has OpSelect
;; options driver=pocl optimize=false
;; lacks OpSelect
;; run k 3/3
;;   buffer i64 0*9 -> 10 10 2  20 -1 4  30 30 6
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out) {
  %tuple = alloca [3 x i64], align 8
  %pairs = alloca [3 x { float, i32 }], align 4
  store [3 x i64] [i64 10, i64 20, i64 30], ptr %tuple
  store [6 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6], ptr %pairs
  %id = call i64 @_Z13get_global_idj(i32 0)
  %i = add i64 %id, 1
  %past = getelementptr i64, ptr %tuple, i64 %i
  %at = getelementptr i64, ptr %past, i64 -1
  %before = load i64, ptr %at
  %second = getelementptr i64, ptr %tuple, i64 1
  store i64 -1, ptr %second
  %after = load i64, ptr %at
  %in.pair = getelementptr { float, i32 }, ptr %pairs, i64 %id, i32 1
  %field = load i32, ptr %in.pair
  %wide = sext i32 %field to i64
  %r0 = insertvalue [3 x i64] poison, i64 %before, 0
  %r1 = insertvalue [3 x i64] %r0, i64 %after, 1
  %r2 = insertvalue [3 x i64] %r1, i64 %wide, 2
  %mine = getelementptr [3 x i64], ptr addrspace(1) %out, i64 %id
  store [3 x i64] %r2, ptr addrspace(1) %mine
  ret void
}

declare i64 @_Z13get_global_idj(i32)
