; Two checks share their report. The third prints another number, and keeps its own.
;; options driver=generic
;; options driver=intel-gpu
;; run k
;; buffer i64 0 -> 1
;; value i64 2
;; run k
;; buffer i64 0
;; value i64 10
;; prints out of bounds 1
;; run k
;; buffer i64 0 -> 7
;; value i64 5
;; prints out of bounds 1
;; run k
;; buffer i64 0 -> 7
;; value i64 3
;; prints out of bounds 2
@format = private addrspace(2) constant [18 x i8] c"out of bounds %d\0A\00"
declare i32 @printf(ptr addrspace(2), ...)

define spir_kernel void @k(ptr addrspace(1) %out, i64 %n) {
  %first = icmp ult i64 %n, 10
  br i1 %first, label %a, label %fail1
a:
  store i64 7, ptr addrspace(1) %out
  %second = icmp ult i64 %n, 5
  br i1 %second, label %b, label %fail2
b:
  %third = icmp ult i64 %n, 3
  br i1 %third, label %c, label %fail3
c:
  store i64 1, ptr addrspace(1) %out
  br label %end
fail1:
  call i32 (ptr addrspace(2), ...) @printf(ptr addrspace(2) @format, i32 1)
  unreachable
fail2:
  call i32 (ptr addrspace(2), ...) @printf(ptr addrspace(2) @format, i32 1)
  br label %end
fail3:
  call i32 (ptr addrspace(2), ...) @printf(ptr addrspace(2) @format, i32 2)
  unreachable
end:
  ret void
}
