; Empty types take no room, but their alignment counts.
;; run k
;;   buffer i8 1 0*7 2 0*7 -> 3 0*7 2 0*7
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

%Holes = type { {}, i8, [0 x i64], i8, [3 x {}] }

@nothing = private addrspace(2) constant [0 x i32] zeroinitializer

define spir_kernel void @k(ptr addrspace(1) %x) {
  %empty = alloca {}
  %none = alloca i32, i32 0
  store {} zeroinitializer, ptr %empty
  call void @llvm.memcpy(ptr %none, ptr addrspace(2) @nothing, i64 0, i1 false)
  %s = load %Holes, ptr addrspace(1) %x
  %a = extractvalue %Holes %s, 1
  %b = extractvalue %Holes %s, 3
  %sum = add i8 %a, %b
  store i8 %sum, ptr addrspace(1) %x
  ret void
}
