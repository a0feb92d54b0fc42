; The cycle of a, b and c is entered at a or b, whose phis differ.
;; options driver=rusticl
;; has OpSwitch
;; run k 4/4
;; buffer i64 0 1 2 3 -> 49 55 46 79
declare i64 @_Z13get_global_idj(i32)

define spir_kernel void @k(ptr addrspace(1) %p) {
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %own = getelementptr i64, ptr addrspace(1) %p, i64 %id
  %x = load i64, ptr addrspace(1) %own
  %is_odd = trunc i64 %x to i1
  br i1 %is_odd, label %b, label %a
a:
  %in_a = phi i64 [ %x, %entry ], [ %from_c, %again ]
  %from_a = add i64 %in_a, 1
  %is_low = icmp ult i64 %from_a, 2
  br i1 %is_low, label %c, label %b
b:
  %in_b = phi i64 [ %x, %entry ], [ %from_a, %a ], [ %from_c, %again ]
  %factor = phi i32 [ 2, %entry ], [ 3, %a ], [ 2, %again ]
  %wide = zext i32 %factor to i64
  %from_b = mul i64 %in_b, %wide
  br label %c
c:
  %in_c = phi i64 [ %from_a, %a ], [ %from_b, %b ]
  %from_c = add i64 %in_c, 4
  %goes_on = icmp ult i64 %from_c, 40
  br i1 %goes_on, label %again, label %end
again:
  %is_long = icmp ugt i64 %from_c, 10
  br i1 %is_long, label %a, label %b
end:
  store i64 %from_c, ptr addrspace(1) %own
  ret void
}
