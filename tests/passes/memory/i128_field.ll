; With `i128:128` in the data layout, the field is at 16 and the struct takes 48 bytes.
;; run k
;;   buffer i64 0*8 -> i64 0*6 i128 0x30000000000000013
;;   value i8 5 0*15 i128 0x30000000000000007 i8 7 0*15
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

%Mixed = type { i8, i128, i8 }

define spir_kernel void @k(ptr addrspace(1) %out, ptr byval(%Mixed) %argument) {
  %s = load %Mixed, ptr %argument
  %first = extractvalue %Mixed %s, 0
  %wide = extractvalue %Mixed %s, 1
  %last = extractvalue %Mixed %s, 2
  %small = add i8 %first, %last
  %extended = zext i8 %small to i128
  %sum = add i128 %wide, %extended
  %after = getelementptr %Mixed, ptr addrspace(1) %out, i64 1
  store i128 %sum, ptr addrspace(1) %after
  ret void
}
