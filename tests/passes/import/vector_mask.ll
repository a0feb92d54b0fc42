; Lane 0 is the lowest bit of a mask, as an integer and in memory. Odd lanes are packed with no gaps.
;; run masks
;;   buffer i32 -1 2 -3 4 5 6 7 -8 -> 0 2 0 4 5 6 0 0
;;   buffer i8 0 0 0x3A -> 0x85 0x85 0x3A
;; run packed
;;   buffer i8 0xFF 0x1F 0x00 0x77 -> 0x00 0x20 0x00 0x77
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @masks(ptr addrspace(1) %x, ptr addrspace(1) %bits) {
  %v = load <8 x i32>, ptr addrspace(1) %x, align 4
  %negative = icmp slt <8 x i32> %v, zeroinitializer
  %as_integer = bitcast <8 x i1> %negative to i8
  store i8 %as_integer, ptr addrspace(1) %bits
  %second = getelementptr i8, ptr addrspace(1) %bits, i64 1
  store <8 x i1> %negative, ptr addrspace(1) %second
  %third = getelementptr i8, ptr addrspace(1) %bits, i64 2
  %keep = load <8 x i1>, ptr addrspace(1) %third
  %r = select <8 x i1> %keep, <8 x i32> %v, <8 x i32> zeroinitializer
  store <8 x i32> %r, ptr addrspace(1) %x, align 4
  ret void
}

define spir_kernel void @packed(ptr addrspace(1) %x) {
  %v = load <2 x i12>, ptr addrspace(1) %x, align 1
  %r = add <2 x i12> %v, splat (i12 1)
  store <2 x i12> %r, ptr addrspace(1) %x, align 1
  ret void
}
