; Null stays null from space to space, and no variable is at null.
;; options
;; options feature=no-generic
;; run k 3/1
;;   buffer i8 9*3 -> 1 0 0
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@shared = internal addrspace(3) global i32 undef

define spir_kernel void @k(ptr addrspace(1) %out) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %slot = alloca i32
  %is_first = icmp eq i64 %id, 0
  %is_second = icmp eq i64 %id, 1
  %global = select i1 %is_first, ptr addrspace(1) null, ptr addrspace(1) %out
  %from_global = addrspacecast ptr addrspace(1) %global to ptr
  %other = select i1 %is_second, ptr %slot, ptr addrspacecast (ptr addrspace(3) @shared to ptr)
  %p = select i1 %is_first, ptr %from_global, ptr %other
  %is_null = icmp eq ptr %p, null
  %r = zext i1 %is_null to i8
  %at = getelementptr i8, ptr addrspace(1) %out, i64 %id
  store i8 %r, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z13get_global_idj(i32)
