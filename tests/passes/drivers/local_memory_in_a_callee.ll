; PoCL also gives all groups one copy of a local variable that only a called function names.
;; run k 16/1
;;   buffer i32 0*16 -> 4000000*16
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@down = internal addrspace(3) global i32 zeroinitializer

define internal i32 @count_down() noinline {
start:
  store volatile i32 4000000, ptr addrspace(3) @down
  br label %again
again:
  %steps = phi i32 [ 0, %start ], [ %more, %again ]
  %left = load volatile i32, ptr addrspace(3) @down
  %less = sub i32 %left, 1
  store volatile i32 %less, ptr addrspace(3) @down
  %more = add i32 %steps, 1
  %goes_on = icmp sgt i32 %less, 0
  br i1 %goes_on, label %again, label %finish
finish:
  ret i32 %more
}

define spir_kernel void @k(ptr addrspace(1) %out) {
  %steps = call i32 @count_down()
  %id = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %steps, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z13get_global_idj(i32)
