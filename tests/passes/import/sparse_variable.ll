; Long stretches of zeros between the bytes that are set.
;; options driver=generic
;; has OpConstantNull
;; run k 6/6
;; buffer i64 0 1 1000 1001 1002 3002 -> 5 0 0 7 0 9
@sparse = private addrspace(2) constant { i64, [1000 x i64], i8, [2000 x i64], i64 }
  { i64 5, [1000 x i64] zeroinitializer, i8 7, [2000 x i64] zeroinitializer, i64 9 }
declare i64 @_Z13get_global_idj(i32)

define spir_kernel void @k(ptr addrspace(1) %p) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %own = getelementptr i64, ptr addrspace(1) %p, i64 %id
  %index = load i64, ptr addrspace(1) %own
  %place = getelementptr i64, ptr addrspace(2) @sparse, i64 %index
  %x = load i64, ptr addrspace(2) %place
  store i64 %x, ptr addrspace(1) %own
  ret void
}
