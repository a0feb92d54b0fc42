; A trap or `unreachable` in a callee ends the work-item: its callers do nothing more.
;; run k 3/1
;;   buffer i32 0*3 -> 2 1 1
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define internal void @check(i64 %id) noinline {
  switch i64 %id, label %throw [ i64 0, label %fine
                                 i64 1, label %trap ]
fine:
  ret void
trap:
  call void @llvm.trap()
  unreachable
throw:
  unreachable
}

define internal void @between(ptr addrspace(1) %at, i64 %id) noinline {
  store i32 1, ptr addrspace(1) %at
  call void @check(i64 %id)
  ret void
}

define spir_kernel void @k(ptr addrspace(1) %out) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %id
  call void @between(ptr addrspace(1) %at, i64 %id)
  store i32 2, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z13get_global_idj(i32)
