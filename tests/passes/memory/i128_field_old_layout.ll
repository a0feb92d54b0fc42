; Without `i128:128`, the field is at 8 and the struct takes 32 bytes.
;; run k
;;   buffer i64 0*6 -> i64 0*4 i128 0x30000000000000013
;;   value i8 5 0*7 i128 0x30000000000000007 i8 7 0*7
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "spir64-unknown-unknown"

%Mixed = type { i8, i128, i8 }

define spir_kernel void @k(ptr addrspace(1) %out, ptr byval(%Mixed) %argument) {
  %s = load %Mixed, ptr %argument
  %at = getelementptr %Mixed, ptr %argument, i64 0, i32 1
  %wide = load i128, ptr %at
  %last = extractvalue %Mixed %s, 2
  %first = extractvalue %Mixed %s, 0
  %small = add i8 %last, %first
  %extended = sext i8 %small to i128
  %after = getelementptr %Mixed, ptr addrspace(1) %out, i64 1
  %sum = add i128 %extended, %wide
  store i128 %sum, ptr addrspace(1) %after
  ret void
}
