; One pointer is private, global, local or constant, and it passes through memory.
;; options
;; options feature=no-generic
;; lacks Generic
;; options feature=no-program-scope-globals
;; options driver=pocl-cuda
;; lacks UniformConstant
;; run k 4/1
;;   buffer i32 0*4 -> 1 2 3 4
;;   buffer i32 2
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@shared = internal addrspace(3) global i32 zeroinitializer
@four = private addrspace(2) constant i32 4

define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %two) {
  %one = alloca i32
  store i32 1, ptr %one
  store i32 3, ptr addrspace(3) @shared
  %global = addrspacecast ptr addrspace(1) %two to ptr
  %first = insertvalue [4 x ptr] [ptr null, ptr null, ptr addrspacecast (ptr addrspace(3) @shared to ptr), ptr addrspacecast (ptr addrspace(2) @four to ptr)], ptr %one, 0
  %all = insertvalue [4 x ptr] %first, ptr %global, 1
  %table = alloca [4 x ptr]
  store [4 x ptr] %all, ptr %table
  %id = call i64 @_Z13get_global_idj(i32 0)
  %entry = getelementptr ptr, ptr %table, i64 %id
  %chosen = load ptr, ptr %entry
  %v = load i32, ptr %chosen
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %v, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z13get_global_idj(i32)
