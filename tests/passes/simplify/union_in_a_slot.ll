; Julia reads a union from a box or from a slot, by a bit of its tag that is never set here.
;; options driver=generic
;; lacks OpVariable
;; run k
;; buffer double 1.5 -> 1.5
;; value i64 1
;; run k
;; buffer double 1.5 -> 4
;; value i64 4
define spir_kernel void @k(ptr addrspace(1) %p, i64 %n) {
entry:
  %slot = alloca i64, align 8
  %is_one = icmp eq i64 %n, 1
  br i1 %is_one, label %read, label %join
read:
  %bits = load i64, ptr addrspace(1) %p, align 8
  br label %join
join:
  %member = phi i64 [ %bits, %read ], [ %n, %entry ]
  %tag = phi i8 [ 1, %read ], [ 2, %entry ]
  store i64 %member, ptr %slot, align 8
  %is_boxed = icmp slt i8 %tag, 0
  %place = select i1 %is_boxed, ptr null, ptr %slot
  %is_float = icmp eq i8 %tag, 1
  br i1 %is_float, label %float, label %integer
float:
  %x = load double, ptr %place, align 8
  store double %x, ptr addrspace(1) %p, align 8
  ret void
integer:
  %i = load i64, ptr %place, align 8
  %y = sitofp i64 %i to double
  store double %y, ptr addrspace(1) %p, align 8
  ret void
}
