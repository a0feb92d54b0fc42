; Each group has local memory of its own. Under `OpSource OpenCL_CPP`, PoCL gives all groups one copy, and this
; kernel runs long enough for two of them to meet there. The atomic is what Intel's CPU runtime wants that language for.
;; options
;; options extension=SPV_EXT_shader_atomic_float_min_max
;; run k 16/1
;;   buffer i32 0*16 -> 4000000*16
;;   buffer float 0 -> 1
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@count = internal addrspace(3) global i32 zeroinitializer
@spare = internal addrspace(3) global float zeroinitializer

define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %largest) {
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  store volatile i32 0, ptr addrspace(3) @count
  store float 0.0, ptr addrspace(3) @spare
  br label %loop
loop:
  %round = phi i32 [ 1, %entry ], [ %next, %loop ]
  %old = load volatile i32, ptr addrspace(3) @count
  %new = add i32 %old, 1
  store volatile i32 %new, ptr addrspace(3) @count
  %next = add i32 %round, 1
  %done = icmp eq i32 %round, 4000000
  br i1 %done, label %end, label %loop
end:
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 %new, ptr addrspace(1) %at
  %odd = trunc i64 %id to i1
  %global = addrspacecast ptr addrspace(1) %largest to ptr addrspace(4)
  %either = select i1 %odd, ptr addrspace(4) addrspacecast (ptr addrspace(3) @spare to ptr addrspace(4)), ptr addrspace(4) %global
  atomicrmw fmax ptr addrspace(4) %either, float 1.0 monotonic
  ret void
}

declare i64 @_Z13get_global_idj(i32)
