; With `both` set, the only way to the second atomic leads through the first, which a loaded value decides about.
;; options driver=pocl
;; options driver=intel-cpu
;; run k 16/16
;;   buffer i32 0 0 -> 4 4
;;   buffer i32 1 0 0 0 1 0 0 0 1 0 0 0 1 0 0 0 -> 7 5 5 5 7 5 5 5 7 5 5 5 7 5 5 5
;;   value i32 1
;;   value i32 1
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %counts, ptr addrspace(1) %data, i32 %both, i32 %second) {
start:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %own = getelementptr i32, ptr addrspace(1) %data, i64 %id
  %x = load i32, ptr addrspace(1) %own
  %twice = mul i32 %x, 2
  %y = add i32 %twice, 5
  store i32 %y, ptr addrspace(1) %own
  %wants_both = icmp ne i32 %both, 0
  br i1 %wants_both, label %test, label %join
test:
  %is_set = icmp ne i32 %x, 0
  br i1 %is_set, label %count_first, label %done
count_first:
  %first = atomicrmw add ptr addrspace(1) %counts, i32 1 monotonic
  br label %join
join:
  %wants_second = icmp ne i32 %second, 0
  br i1 %wants_second, label %count_second, label %done
count_second:
  %other = getelementptr i32, ptr addrspace(1) %counts, i64 1
  %last = atomicrmw add ptr addrspace(1) %other, i32 1 monotonic
  br label %done
done:
  ret void
}

declare i64 @_Z13get_global_idj(i32)
