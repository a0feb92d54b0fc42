; The selector's high bits must not reach the switch: 0x83 is 3 in seven bits.
;; run k 3/1
;;   buffer i8 0x83 0x7F 4 -> 30 10 0
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %x) {
entry:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr i8, ptr addrspace(1) %x, i64 %id
  %byte = load i8, ptr addrspace(1) %at
  %selector = trunc i8 %byte to i7
  switch i7 %selector, label %end [ i7 3, label %three
                                    i7 -1, label %minus_one ]
three:
  br label %end
minus_one:
  br label %end
end:
  %r = phi i8 [ 0, %entry ], [ 30, %three ], [ 10, %minus_one ]
  store i8 %r, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z13get_global_idj(i32)
