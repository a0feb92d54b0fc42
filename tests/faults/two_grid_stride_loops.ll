; one grid-stride loop after another, each of more iterations than a CPU's group makes at a time
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"
declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z15get_global_sizej(i32)

define spir_kernel void @two_grid_stride_loops(ptr byval({ ptr addrspace(1) }) %out.a, ptr byval({ i64 }) %n.a) {
entry:
  %out = load ptr addrspace(1), ptr %out.a
  %n = load i64, ptr %n.a
  %g = call i64 @_Z13get_global_idj(i32 0)
  %stride = call i64 @_Z15get_global_sizej(i32 0)
  br label %first
first:
  %i = phi i64 [ %g, %entry ], [ %i1, %first ]
  %x = phi i64 [ 0, %entry ], [ %x1, %first ]
  %x3 = mul i64 %x, 3
  %x1 = add i64 %x3, %i
  %i1 = add i64 %i, %stride
  %more = icmp slt i64 %i1, %n
  br i1 %more, label %first, label %second
second:
  %j = phi i64 [ %g, %first ], [ %j1, %second ]
  %y = phi i64 [ %x1, %first ], [ %y1, %second ]
  %y5 = mul i64 %y, 5
  %y1 = add i64 %y5, %j
  %j1 = add i64 %j, %stride
  %again = icmp slt i64 %j1, %n
  br i1 %again, label %second, label %end
end:
  %to = getelementptr i64, ptr addrspace(1) %out, i64 %g
  store i64 %y1, ptr addrspace(1) %to
  ret void
}
