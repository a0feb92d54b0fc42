; A work-item reads one field of its pair, overwrites either, and reads the other.
;; options
;; options driver=pocl
;; run k 16/16
;;   buffer i32 1*32 -> 7 1 1 7 7 1 1 7 7 1 1 7 7 1 1 7 7 1 1 7 7 1 1 7 7 1 1 7 7 1 1 7
;;   buffer i32 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 -> 2 8 2 8 2 8 2 8 2 8 2 8 2 8 2 8
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %pairs, ptr addrspace(1) %words) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %word = getelementptr inbounds i32, ptr addrspace(1) %words, i64 %id
  %choice = load i32, ptr addrspace(1) %word
  %pair = getelementptr inbounds [2 x i32], ptr addrspace(1) %pairs, i64 %id
  %first = load i32, ptr addrspace(1) %pair
  %chosen = getelementptr inbounds i32, ptr addrspace(1) %pair, i32 %choice
  store i32 7, ptr addrspace(1) %chosen
  %other = getelementptr inbounds i32, ptr addrspace(1) %pair, i64 1
  %second = load i32, ptr addrspace(1) %other
  %sum = add i32 %first, %second
  store i32 %sum, ptr addrspace(1) %word
  ret void
}

declare i64 @_Z13get_global_idj(i32)
