; Work-items with an odd flag enter the outer cycle in its middle. The inner loop counts to the id's last two bits.
;; run k 8/8
;;   buffer i32 0*32 -> 3 0*3 52 0*3 29 0*3 132 0*3 39 0*3 160 0*3 65 0*3 240 0*3
;;   buffer i32 0*8
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %output, ptr addrspace(1) %scratch) {
entry:
  %v1 = call i64 @_Z13get_global_idj(i32 0)
  %v2 = call i64 @_Z17get_global_offsetj(i32 0)
  %v3 = sub i64 %v1, %v2
  %v4 = trunc i64 %v3 to i32
  call void @_Z22__spirv_ControlBarrierjjj(i32 2, i32 2, i32 784)
  %v5 = call i64 @_Z12get_group_idj(i32 0)
  %v6 = call i64 @_Z14get_local_sizej(i32 0)
  %v7 = mul i64 %v5, %v6
  %v8 = call i64 @_Z12get_local_idj(i32 0)
  %v9 = add i64 %v8, 4
  %v11 = urem i64 %v9, %v6
  %row = getelementptr i32, ptr addrspace(1) %scratch, i64 %v7
  %v13 = getelementptr i32, ptr addrspace(1) %row, i64 %v11
  %v14 = load i32, ptr addrspace(1) %v13, align 4
  %v17 = trunc i64 %v1 to i32
  %v18 = mul i32 %v4, %v17
  %v19 = and i32 %v18, 3
  %v24 = trunc i32 %v14 to i1
  br i1 %v24, label %midway21, label %loop20
loop20:
  %x7.1 = phi i64 [ 0, %entry ], [ %v46, %midway21 ]
  %x0.1 = phi i32 [ %v4, %entry ], [ %x0.0, %midway21 ]
  %h = and i32 %v17, -4
  %v35 = sub i32 %v17, %h
  br label %loop27
loop27:
  %x9.0 = phi i32 [ 0, %loop20 ], [ %v32, %loop27 ]
  %v32 = add i32 %x9.0, 1
  %v36.not = icmp ugt i32 %v32, %v35
  br i1 %v36.not, label %end29, label %loop27
end29:
  %v42 = mul i32 %x0.1, 3
  %v44 = add i32 %v42, %v32
  br label %midway21
midway21:
  %x4.0 = phi i32 [ %v14, %entry ], [ %x9.0, %end29 ]
  %x7.0 = phi i64 [ 0, %entry ], [ %x7.1, %end29 ]
  %x0.0 = phi i32 [ %v4, %entry ], [ %v44, %end29 ]
  %v46 = add i64 %x7.0, 1
  %v49 = zext nneg i32 %v19 to i64
  %v50.not = icmp ugt i64 %v46, %v49
  br i1 %v50.not, label %end22, label %loop20
end22:
  %v56 = mul i32 %x0.0, 3
  %v58 = add i32 %v56, %x4.0
  %v64.idx = shl i64 %v3, 4
  %v64 = getelementptr inbounds i8, ptr addrspace(1) %output, i64 %v64.idx
  store i32 %v58, ptr addrspace(1) %v64, align 4
  ret void
}

declare i64 @_Z12get_group_idj(i32)
declare i64 @_Z12get_local_idj(i32)
declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z14get_local_sizej(i32)
declare i64 @_Z17get_global_offsetj(i32)
declare void @_Z22__spirv_ControlBarrierjjj(i32, i32, i32)
