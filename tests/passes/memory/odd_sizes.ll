; `i24` takes three bytes and `i72` nine, and their neighbours stay. A Bool in memory is a byte.
;; run k
;;   buffer i24 0xFFFFFF i8 0x55 i72 0x00FFFFFFFFFFFFFFFF i8 0x66 1 0x77 -> i24 0 i8 0x55 i72 0x010000000000000000 i8 0x66 0 0x77
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
  %a = load i24, ptr addrspace(1) %x, align 4
  %a1 = add i24 %a, 1
  store i24 %a1, ptr addrspace(1) %x, align 4
  %at.b = getelementptr i8, ptr addrspace(1) %x, i64 4
  %b = load i72, ptr addrspace(1) %at.b, align 4
  %b1 = add i72 %b, 1
  store i72 %b1, ptr addrspace(1) %at.b, align 4
  %at.c = getelementptr i8, ptr addrspace(1) %x, i64 14
  %c = load i1, ptr addrspace(1) %at.c
  %c1 = add i1 %c, true
  store i1 %c1, ptr addrspace(1) %at.c
  ret void
}
