; An integer offset can hold a whole address, or the distance to another space, also when a caller computed it.
;; options
;; options feature=no-generic
;; run k
;;   buffer i64 0*5 -> 1 2 3 4 5
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@shared = internal addrspace(3) global i64 undef

define internal void @by_integer(ptr %base, i64 %offset, i64 %value) noinline {
  %start = ptrtoint ptr %base to i64
  %sum = add i64 %offset, %start
  %at = inttoptr i64 %sum to ptr
  store i64 %value, ptr %at
  ret void
}

define internal void @by_offset(ptr %base, i64 %offset, i64 %value) noinline {
  %at = getelementptr i8, ptr %base, i64 %offset
  store i64 %value, ptr %at
  ret void
}

define spir_kernel void @k(ptr addrspace(1) %out) {
  %own = alloca i64
  store i64 0, ptr %own
  %flat = addrspacecast ptr addrspace(1) %out to ptr
  %near = addrspacecast ptr addrspace(3) @shared to ptr
  %out.address = ptrtoint ptr %flat to i64
  %own.address = ptrtoint ptr %own to i64
  %near.address = ptrtoint ptr %near to i64

  call void @by_offset(ptr null, i64 %out.address, i64 1)

  %second = add i64 %out.address, 8
  %to.second = sub i64 %second, %own.address
  call void @by_integer(ptr %own, i64 %to.second, i64 2)

  %to.own = sub i64 %own.address, %out.address
  call void @by_integer(ptr %flat, i64 %to.own, i64 3)
  call void @copy(ptr addrspace(1) %out, i64 2, ptr %own)

  call void @by_offset(ptr null, i64 %own.address, i64 4)
  call void @copy(ptr addrspace(1) %out, i64 3, ptr %own)

  call void @by_integer(ptr null, i64 %near.address, i64 5)
  call void @copy(ptr addrspace(1) %out, i64 4, ptr %near)
  ret void
}

define internal void @copy(ptr addrspace(1) %out, i64 %index, ptr %from) {
  %value = load i64, ptr %from
  %at = getelementptr i64, ptr addrspace(1) %out, i64 %index
  store i64 %value, ptr addrspace(1) %at
  ret void
}
