; A callee asks for the local id. It is called behind so many checks that a driver takes the call for rare.
;; options
;; options driver=intel-cpu
;; run k 32/32
;;   buffer i64 0*32 -> 0 1 0 3 0 5 0 7 0 9 0 11 0 13 0 15 0 17 0 19 0 21 0 23 0 25 0 27 0 29 0 31
;;   value i64 0
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define internal { i64, i32 } @ids(ptr addrspace(1) %in, ptr byval([4 x i64]) %copy) {
  %id = call i64 @_Z12get_local_idj(i32 0)
  %read = load i64, ptr addrspace(1) %in
  %sum = add i64 %id, %read
  %narrow = trunc i64 %sum to i32
  %first = insertvalue { i64, i32 } poison, i64 %id, 0
  %both = insertvalue { i64, i32 } %first, i32 %narrow, 1
  ret { i64, i32 } %both
}

define spir_kernel void @k(ptr addrspace(1) %out, i64 %n) {
  %array = alloca [4 x i64]
  %id = call i64 @_Z12get_local_idj(i32 0)
  %at = getelementptr i64, ptr addrspace(1) %out, i64 %id
  %product0 = mul i64 %n, 3
  %fails0 = icmp ugt i64 %product0, 99
  br i1 %fails0, label %end, label %next0
next0:
  %product1 = mul i64 %n, 5
  %fails1 = icmp ugt i64 %product1, 99
  br i1 %fails1, label %end, label %next1
next1:
  %product2 = mul i64 %n, 7
  %fails2 = icmp ugt i64 %product2, 99
  br i1 %fails2, label %end, label %next2
next2:
  %product3 = mul i64 %n, 9
  %fails3 = icmp ugt i64 %product3, 99
  br i1 %fails3, label %end, label %next3
next3:
  %product4 = mul i64 %n, 11
  %fails4 = icmp ugt i64 %product4, 99
  br i1 %fails4, label %end, label %next4
next4:
  %odd = trunc i64 %id to i1
  br i1 %odd, label %work, label %end
work:
  %both = call { i64, i32 } @ids(ptr addrspace(1) %at, ptr byval([4 x i64]) %array)
  %first = extractvalue { i64, i32 } %both, 0
  %second = extractvalue { i64, i32 } %both, 1
  %large = icmp ugt i32 %second, 99
  br i1 %large, label %end, label %keep
keep:
  store i64 %first, ptr addrspace(1) %at
  br label %end
end:
  ret void
}

declare i64 @_Z12get_local_idj(i32)
