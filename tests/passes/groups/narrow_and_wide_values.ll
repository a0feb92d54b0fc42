; Shuffles move whole words, so a byte is widened and a Float64 goes as its bits. Up and down become plain shuffles.
;; platforms Pocl Intel
;; run k 4/4
;;   buffer i8 1 2 3 -4 -> 2 3 -4 _
;;   buffer double 0.5 1.5 2.5 -0 -> _ 0.5 1.5 2.5
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %bytes, ptr addrspace(1) %doubles) !intel_reqd_sub_group_size !{i32 4} {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %at.byte = getelementptr i8, ptr addrspace(1) %bytes, i64 %id
  %byte = load i8, ptr addrspace(1) %at.byte
  %at.double = getelementptr double, ptr addrspace(1) %doubles, i64 %id
  %double = load double, ptr addrspace(1) %at.double
  %next = call i8 @_Z22sub_group_shuffle_downcj(i8 %byte, i32 1)
  %previous = call double @_Z20sub_group_shuffle_updj(double %double, i32 1)
  store i8 %next, ptr addrspace(1) %at.byte
  store double %previous, ptr addrspace(1) %at.double
  ret void
}

declare i8 @_Z22sub_group_shuffle_downcj(i8, i32) convergent
declare double @_Z20sub_group_shuffle_updj(double, i32) convergent

declare i64 @_Z13get_global_idj(i32)
