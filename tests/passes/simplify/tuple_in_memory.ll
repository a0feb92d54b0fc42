; These arrays stay: one is read between its elements, one is written at a run-time index, and one is lent.
;; options driver=pocl
;; lacks OpSelect
;; run k
;;   buffer i16 0 0 0 -> 0x0302 7 9
;;   value i64 1
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, i64 %i) {
  %straddled = alloca [2 x i16], align 2
  %written = alloca [2 x i16], align 2
  %lent = alloca [2 x i16], align 2
  store [2 x i16] [i16 u0x0201, i16 u0x0403], ptr %straddled
  store [2 x i16] zeroinitializer, ptr %written
  store [2 x i16] zeroinitializer, ptr %lent
  %a.at = getelementptr i8, ptr %straddled, i64 %i
  %a = load i16, ptr %a.at, align 1
  %b.at = getelementptr i16, ptr %written, i64 %i
  store i16 7, ptr %b.at
  %b = load i16, ptr %b.at
  %c.at = getelementptr i16, ptr %lent, i64 %i
  call void @set(ptr %c.at)
  %c = load i16, ptr %c.at
  %r0 = insertvalue [3 x i16] poison, i16 %a, 0
  %r1 = insertvalue [3 x i16] %r0, i16 %b, 1
  %r2 = insertvalue [3 x i16] %r1, i16 %c, 2
  store [3 x i16] %r2, ptr addrspace(1) %out
  ret void
}

define void @set(ptr %at) noinline {
  store i16 9, ptr %at
  ret void
}
