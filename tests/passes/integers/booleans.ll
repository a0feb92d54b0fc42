; `i1` is an integer too: true is -1 when signed.
;; run k
;;   buffer float 0*4 -> -1 1 0 1
;;   value i32 5
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %true = icmp sgt i32 %x, 0
  %false = icmp eq i32 %x, 0
  %a = sitofp i1 %true to float
  %b = uitofp i1 %true to float
  %sum = add i1 %true, %true
  %c = uitofp i1 %sum to float
  %less = icmp slt i1 %true, %false
  %d = uitofp i1 %less to float
  call void @put_float(ptr addrspace(1) %out, i64 0, float %a)
  call void @put_float(ptr addrspace(1) %out, i64 1, float %b)
  call void @put_float(ptr addrspace(1) %out, i64 2, float %c)
  call void @put_float(ptr addrspace(1) %out, i64 3, float %d)
  ret void
}

define internal void @put_float(ptr addrspace(1) %array, i64 %index, float %value) {
  %at = getelementptr float, ptr addrspace(1) %array, i64 %index
  store float %value, ptr addrspace(1) %at
  ret void
}
