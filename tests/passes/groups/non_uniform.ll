; Only the odd lanes vote and add. Without the non-uniform instructions, ballots and shuffles serve.
;; options driver=rusticl
;; has OpGroupNonUniformBallot
;; lacks OpGroupAll
;; lacks OpGroupIAdd
;; options
;; options driver=intel-gpu
;; has OpGroupNonUniformAll
;; has OpGroupNonUniformIAdd
;; options feature=no-subgroup-ballot
;; refused subgroup-non-uniform-vote
;; refused subgroup-non-uniform-arithmetic
;; platforms Intel
;; run k 8/8
;;   buffer i32 0*32 -> 0*4 1 0 16 0  0*4 1 0 16 1  0*4 1 0 16 4  0*4 1 0 16 9
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out) !intel_reqd_sub_group_size !{i32 8} {
  %lane = call i32 @_Z22get_sub_group_local_idv()
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %some, label %done
some:
  %even = xor i1 %odd, true
  %all = call i1 @__spirv_GroupNonUniformAll(i32 3, i1 %odd)
  %any = call i1 @__spirv_GroupNonUniformAny(i32 3, i1 %even)
  %sum = call i32 @_Z32sub_group_non_uniform_reduce_addi(i32 %lane)
  %below = call i32 @__spirv_GroupNonUniformIAdd(i32 3, i32 2, i32 %lane)
  %all.int = zext i1 %all to i32
  %any.int = zext i1 %any to i32
  %r0 = insertvalue [4 x i32] poison, i32 %all.int, 0
  %r1 = insertvalue [4 x i32] %r0, i32 %any.int, 1
  %r2 = insertvalue [4 x i32] %r1, i32 %sum, 2
  %r3 = insertvalue [4 x i32] %r2, i32 %below, 3
  %at = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %lane
  store [4 x i32] %r3, ptr addrspace(1) %at
  br label %done
done:
  ret void
}

declare i32 @_Z22get_sub_group_local_idv()
declare i1 @__spirv_GroupNonUniformAll(i32, i1) convergent
declare i1 @__spirv_GroupNonUniformAny(i32, i1) convergent
declare i32 @_Z32sub_group_non_uniform_reduce_addi(i32) convergent
declare i32 @__spirv_GroupNonUniformIAdd(i32, i32, i32) convergent
