; After each kind of call of the group, all read one word that was written before. It is needed behind the next call.
;; options
;; options driver=intel-cpu
;; run k 4/4
;;   buffer i32 0*4 -> 1000 2000 3000 4000
;;   buffer i32 0*4 -> 10005 10006 10008 10011
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %words, ptr addrspace(1) %out) {
  %wide = call i64 @_Z12get_local_idj(i32 0)
  %id = trunc i64 %wide to i32
  %own = getelementptr i32, ptr addrspace(1) %words, i64 %wide
  %count = add i32 %id, 1
  %word = mul i32 %count, 1000
  store i32 %word, ptr addrspace(1) %own
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)

  %greatest = call i32 @_Z21work_group_reduce_maxi(i32 %id)
  %first = load i32, ptr addrspace(1) %words
  %so_far = call i32 @_Z29work_group_scan_inclusive_addi(i32 %id)
  %at1 = getelementptr i32, ptr addrspace(1) %words, i64 1
  %second = load i32, ptr addrspace(1) %at1
  %vote = call i32 @_Z14work_group_anyi(i32 %id)
  %at2 = getelementptr i32, ptr addrspace(1) %words, i64 2
  %third = load i32, ptr addrspace(1) %at2
  %one = call i32 @_Z20work_group_broadcastim(i32 %id, i64 1)
  %at3 = getelementptr i32, ptr addrspace(1) %words, i64 3
  %fourth = load i32, ptr addrspace(1) %at3
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)

  %holds = icmp ne i32 %vote, 0
  %any = zext i1 %holds to i32
  %a = add i32 %greatest, %first
  %b = add i32 %a, %so_far
  %c = add i32 %b, %second
  %d = add i32 %c, %any
  %e = add i32 %d, %third
  %f = add i32 %e, %one
  %sum = add i32 %f, %fourth
  %result = getelementptr i32, ptr addrspace(1) %out, i64 %wide
  store i32 %sum, ptr addrspace(1) %result
  ret void
}

declare i64 @_Z12get_local_idj(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32) convergent
declare i32 @_Z21work_group_reduce_maxi(i32) convergent
declare i32 @_Z29work_group_scan_inclusive_addi(i32) convergent
declare i32 @_Z14work_group_anyi(i32) convergent
declare i32 @_Z20work_group_broadcastim(i32, i64) convergent
