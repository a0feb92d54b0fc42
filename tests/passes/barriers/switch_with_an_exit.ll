; Work-item 0 has left when the others take the switch's exit together, so it must not run that exit's store.
;; options
;; run k 4/4
;;   buffer i32 0*4 -> 0 9 9 9
;;   value i32 2
;; run k 4/4
;;   buffer i32 0*4 -> 0 5 5 5
;;   value i32 0
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, i32 %mode) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %id
  %is_first = icmp eq i64 %id, 0
  br i1 %is_first, label %return, label %choose
choose:
  switch i32 %mode, label %give_up [ i32 0, label %twice
                                     i32 1, label %once ]
give_up:
  store i32 9, ptr addrspace(1) %at
  ret void
twice:
  call void @_Z7barrierj(i32 1)
  br label %once
once:
  call void @_Z7barrierj(i32 1)
  store i32 5, ptr addrspace(1) %at
  br label %return
return:
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare void @_Z7barrierj(i32) convergent
