; A callee may write to a `byval` parameter, and neither its caller nor another work-item sees that.
;; run k 2/2
;;   buffer i32 0*2 -> 607 607
;;   value i32 5
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define internal i32 @bump(ptr byval({ i32 }) %copy) noinline {
  %old = load i32, ptr %copy
  %new = add i32 %old, 1
  store volatile i32 %new, ptr %copy
  ret i32 %new
}

define spir_kernel void @k(ptr addrspace(1) %out, ptr byval({ i32 }) %argument) {
  %six = call i32 @bump(ptr byval({ i32 }) %argument)
  store i32 %six, ptr %argument
  %seven = call i32 @bump(ptr byval({ i32 }) %argument)
  %still_six = load i32, ptr %argument
  %hundreds = mul i32 %still_six, 100
  %r = add i32 %hundreds, %seven
  %id = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %r, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z13get_global_idj(i32)
