; The corpus's Float32 sum with a bounds check on every index, written out so that the cost of checks can be
; measured without GPUCompiler.jl.
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

%Array = type { ptr addrspace(1), i64 }

@shared = internal addrspace(3) global [256 x float] zeroinitializer
@message = private addrspace(2) constant [28 x i8] c"ERROR: index out of bounds\0A\00"

define spir_kernel void @mapreduce_sum_f32(ptr byval({ i32 }) %state, float %neutral, ptr byval(%Array) %partials, ptr byval(%Array) %xs) {
entry:
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %stride = call spir_func i64 @_Z15get_global_sizej(i32 0)
  %local = call spir_func i64 @_Z12get_local_idj(i32 0)
  %size = call spir_func i64 @_Z14get_local_sizej(i32 0)
  %data = load ptr addrspace(1), ptr %xs
  %length.at = getelementptr inbounds i8, ptr %xs, i64 8
  %length = load i64, ptr %length.at
  %first = add i64 %id, 1
  %is_idle = icmp sgt i64 %first, %length
  br i1 %is_idle, label %gathered, label %gather
gather:
  %i = phi i64 [ %first, %entry ], [ %next, %add ]
  %before = phi float [ %neutral, %entry ], [ %after, %add ]
  %offset = add i64 %i, -1
  %is_inside = icmp ult i64 %offset, %length
  br i1 %is_inside, label %add, label %fail
add:
  %from = getelementptr inbounds float, ptr addrspace(1) %data, i64 %offset
  %x = load float, ptr addrspace(1) %from
  %after = fadd float %before, %x
  %next = add i64 %i, %stride
  %is_done = icmp sgt i64 %next, %length
  br i1 %is_done, label %gathered, label %gather
gathered:
  %own = phi float [ %neutral, %entry ], [ %after, %add ]
  %has_slot = icmp ult i64 %local, 256
  br i1 %has_slot, label %share, label %fail
share:
  %mine = getelementptr inbounds float, ptr addrspace(3) @shared, i64 %local
  store float %own, ptr addrspace(3) %mine
  %half = lshr i64 %size, 1
  %is_alone = icmp eq i64 %half, 0
  br i1 %is_alone, label %reduced, label %round
round:
  %distance = phi i64 [ %half, %share ], [ %closer, %halve ]
  call spir_func void @_Z7barrierj(i32 1)
  %is_active = icmp ult i64 %local, %distance
  br i1 %is_active, label %check, label %halve
check:
  %partner = add i64 %local, %distance
  %has_partner = icmp ult i64 %partner, 256
  br i1 %has_partner, label %combine, label %fail
combine:
  %theirs = getelementptr inbounds float, ptr addrspace(3) @shared, i64 %partner
  %left = load float, ptr addrspace(3) %mine
  %right = load float, ptr addrspace(3) %theirs
  %both = fadd float %left, %right
  store float %both, ptr addrspace(3) %mine
  br label %halve
halve:
  %closer = lshr i64 %distance, 1
  %is_last = icmp ult i64 %distance, 2
  br i1 %is_last, label %reduced, label %round
reduced:
  call spir_func void @_Z7barrierj(i32 1)
  %is_first = icmp eq i64 %local, 0
  br i1 %is_first, label %publish, label %return
publish:
  %group = call spir_func i64 @_Z12get_group_idj(i32 0)
  %count.at = getelementptr inbounds i8, ptr %partials, i64 8
  %count = load i64, ptr %count.at
  %has_place = icmp ult i64 %group, %count
  br i1 %has_place, label %write, label %fail
write:
  %results = load ptr addrspace(1), ptr %partials
  %to = getelementptr inbounds float, ptr addrspace(1) %results, i64 %group
  %total = load float, ptr addrspace(3) @shared
  store float %total, ptr addrspace(1) %to
  br label %return
fail:
  call spir_func i32 (ptr addrspace(2), ...) @printf(ptr addrspace(2) @message)
  br label %return
return:
  ret void
}

declare spir_func i64 @_Z13get_global_idj(i32)
declare spir_func i64 @_Z15get_global_sizej(i32)
declare spir_func i64 @_Z12get_local_idj(i32)
declare spir_func i64 @_Z14get_local_sizej(i32)
declare spir_func i64 @_Z12get_group_idj(i32)
declare spir_func void @_Z7barrierj(i32) convergent
declare spir_func i32 @printf(ptr addrspace(2), ...)
