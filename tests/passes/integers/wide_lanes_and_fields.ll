; Wide and odd integers as vector lanes, in a constant table and in its fields.
;; run k
;;   buffer i128 0xFFFFFFFFFFFFFFFF -1 -> 0x10000000000000002 0x3FFFFFFFFFFFFFFFF
;;   value i64 1
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@table = private addrspace(2) constant [2 x { i7, i129 }] [{ i7, i129 } zeroinitializer, { i7, i129 } { i7 3, i129 -340282366920938463389587631136930004992 }]

define spir_kernel void @k(ptr addrspace(1) %x, i64 %index) {
  %at = getelementptr { i7, i129 }, ptr addrspace(2) @table, i64 %index
  %entry = load { i7, i129 }, ptr addrspace(2) %at
  %small = extractvalue { i7, i129 } %entry, 0
  %large = extractvalue { i7, i129 } %entry, 1
  %three = zext i7 %small to i128
  %two_to_the_66 = trunc i129 %large to i128
  %first = insertelement <2 x i128> poison, i128 %three, i32 0
  %addend = insertelement <2 x i128> %first, i128 %two_to_the_66, i32 1
  %v = load <2 x i128>, ptr addrspace(1) %x, align 16
  %r = add <2 x i128> %v, %addend
  store <2 x i128> %r, ptr addrspace(1) %x, align 16
  ret void
}
