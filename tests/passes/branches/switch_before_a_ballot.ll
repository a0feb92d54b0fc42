; The sub-groups must keep their size. Lanes 2, 3, 6 and 7 count in the first round, and with 3 x + 255 the others in
; the second.
;; options
;; run k 8/8
;;   buffer i32 0*8 -> 8*8
;;   buffer i32 4 0 -> 4 8
;;   value i64 2
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %sizes, ptr addrspace(1) %words, i64 %rounds) !intel_reqd_sub_group_size !{i32 8} {
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %size = call i32 @_Z18get_sub_group_sizev()
  %at = getelementptr i32, ptr addrspace(1) %sizes, i64 %id
  store i32 %size, ptr addrspace(1) %at
  %start = trunc i64 %id to i32
  %counter = getelementptr i32, ptr addrspace(1) %words, i64 1
  br label %loop
loop:
  %round = phi i64 [ 0, %entry ], [ %next, %latch ]
  %x = phi i32 [ %start, %entry ], [ %new, %latch ]
  %case = and i32 %x, 3
  switch i32 %case, label %count [ i32 0, label %counted
                                   i32 1, label %counted ]
count:
  %four = load i32, ptr addrspace(1) %words
  %one = sub i32 5, %four
  %old = atomicrmw add ptr addrspace(1) %counter, i32 %one monotonic
  br label %counted
counted:
  %word = load i32, ptr addrspace(1) %words
  %low = and i32 %word, 3
  %votes = icmp eq i32 %low, 0
  br i1 %votes, label %vote, label %latch
vote:
  %ballot = call <4 x i32> @_Z16sub_group_balloti(i32 %word)
  %lanes = extractelement <4 x i32> %ballot, i64 0
  %triple = mul i32 %x, 3
  %sum = add i32 %triple, %lanes
  br label %latch
latch:
  %new = phi i32 [ %sum, %vote ], [ %x, %counted ]
  %next = add i64 %round, 1
  %more = icmp ult i64 %next, %rounds
  br i1 %more, label %loop, label %end
end:
  ret void
}

declare i64 @_Z13get_global_idj(i32)
declare i32 @_Z18get_sub_group_sizev()
declare <4 x i32> @_Z16sub_group_balloti(i32) convergent
