; The second id is read after a branch. From the second vector of work-items on, it shows whether the sum took the right step.
;; options
;; options driver=intel-cpu
;; run k 48/48
;;   buffer i32 7*48 -> 1005 1007 1001 1003 1013 7 1009 7 1021 1023 1017 1019 1029 7 1025 7 1037 1039 1033 1035 1045 7 1041 7 1053 1055 1049 1051 1061 7 1057 7 1069 1071 1065 1067 1077 7 1073 7 1085 1087 1081 1083 1093 7 1089 7
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out) {
  %global = call i64 @_Z13get_global_idj(i32 0)
  %offset = call i64 @_Z17get_global_offsetj(i32 0)
  %index = sub i64 %global, %offset
  %narrow = trunc i64 %index to i32
  %first = add i32 %narrow, 1000
  %mixed = xor i64 %global, 77
  %bits = and i64 %mixed, 5
  %skips = icmp eq i64 %bits, 0
  br i1 %skips, label %end, label %work
work:
  %local = call i64 @_Z12get_local_idj(i32 0)
  %second = trunc i64 %local to i32
  %sum = add i32 %first, %second
  %result = xor i32 %sum, 5
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %global
  store i32 %result, ptr addrspace(1) %at
  br label %end
end:
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z17get_global_offsetj(i32)
declare i64 @_Z12get_local_idj(i32)
