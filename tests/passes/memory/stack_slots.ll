; An `alloca` may stand in any block, have a count, and keeps its alignment. `align` may be 2^32.
;; run k
;;   buffer i64 5 1 1 -> 5 0 5
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
entry:
  %pad = alloca i8
  store volatile i8 1, ptr %pad
  %a = load i64, ptr addrspace(1) %x
  %never = icmp eq i64 %a, 0
  br i1 %never, label %error, label %later
later:
  %slots = alloca i64, i32 6, align 64
  call void @llvm.lifetime.start(ptr %slots)
  %last = getelementptr i64, ptr %slots, i64 %a
  store volatile i64 %a, ptr %last
  %address = ptrtoint ptr %slots to i64
  %b = and i64 %address, 63
  %c = load volatile i64, ptr %last
  call void @llvm.lifetime.end(ptr %slots)
  call void @put_i64(ptr addrspace(1) %x, i64 0, i64 %a)
  call void @put_i64(ptr addrspace(1) %x, i64 1, i64 %b)
  call void @put_i64(ptr addrspace(1) %x, i64 2, i64 %c)
  ret void
error:
  store i64 1, ptr null, align 4294967296
  unreachable
}

define internal void @put_i64(ptr addrspace(1) %array, i64 %index, i64 %value) {
  %at = getelementptr i64, ptr addrspace(1) %array, i64 %index
  store i64 %value, ptr addrspace(1) %at
  ret void
}
