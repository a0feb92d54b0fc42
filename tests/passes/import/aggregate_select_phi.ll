; Aggregates become their scalars, through select, phi, nested insert, arguments and returns.
;; options
;; options driver=intel-gpu
;; run k 2/1
;;   buffer i32 0*6 -> 1 20 3 7 20 9
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

%Nested = type { i32, [2 x { i8, i32 }] }

define internal %Nested @with_middle(%Nested %old, i32 %middle) noinline {
  %new = insertvalue %Nested %old, i32 %middle, 1, 0, 1
  ret %Nested %new
}

define spir_kernel void @k(ptr addrspace(1) %out) {
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %first = icmp eq i64 %id, 0
  %chosen = select i1 %first, %Nested { i32 1, [2 x { i8, i32 }] [{ i8, i32 } { i8 0, i32 2 }, { i8, i32 } { i8 0, i32 3 }] }, %Nested zeroinitializer
  br i1 %first, label %end, label %other
other:
  %seven = insertvalue %Nested %chosen, i32 7, 0
  %nine = insertvalue %Nested %seven, { i8, i32 } { i8 5, i32 9 }, 1, 1
  br label %end
end:
  %joined = phi %Nested [ %chosen, %entry ], [ %nine, %other ]
  %r = call %Nested @with_middle(%Nested %joined, i32 20)
  %a = extractvalue %Nested %r, 0
  %b = extractvalue %Nested %r, 1, 0, 1
  %last = extractvalue %Nested %r, 1, 1
  %c = extractvalue { i8, i32 } %last, 1
  %row.a = insertvalue [3 x i32] poison, i32 %a, 0
  %row.b = insertvalue [3 x i32] %row.a, i32 %b, 1
  %row = insertvalue [3 x i32] %row.b, i32 %c, 2
  %at = getelementptr [3 x i32], ptr addrspace(1) %out, i64 %id
  store [3 x i32] %row, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z13get_global_idj(i32)
