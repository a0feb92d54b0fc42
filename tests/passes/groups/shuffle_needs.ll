; A shuffle needs one of two OpenCL extensions, whatever the version. Intel's reads on into its second operand.
;; options
;; has OpGroupNonUniformShuffle
;; options extension=SPV_INTEL_subgroups feature=no-subgroup-shuffle
;; has OpSubgroupShuffleINTEL
;; lacks GroupNonUniform
;; options feature=no-subgroup-shuffle
;; refused subgroup-shuffle
;; options spirv-version=1.2
;; refused SPV_INTEL_subgroups
;; platforms Pocl Intel
;; run k 8/8
;;   buffer i32 0*16 -> 3 5  4 6  5 7  6 100  7 101  100 102  101 103  102 104
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out) !intel_reqd_sub_group_size !{i32 8} {
  %lane = call i32 @_Z22get_sub_group_local_idv()
  %high = add i32 %lane, 100
  %down = call i32 @__spirv_SubgroupShuffleDownINTEL(i32 %lane, i32 %high, i32 3)
  %up = call i32 @_Z26intel_sub_group_shuffle_upjjj(i32 %lane, i32 %high, i32 3)
  %first = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %lane, i32 0
  %second = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %lane, i32 1
  store i32 %down, ptr addrspace(1) %first
  store i32 %up, ptr addrspace(1) %second
  ret void
}

declare i32 @_Z22get_sub_group_local_idv()
declare i32 @__spirv_SubgroupShuffleDownINTEL(i32, i32, i32) convergent
declare i32 @_Z26intel_sub_group_shuffle_upjjj(i32, i32, i32) convergent
