; Work-items 2 and 5 fail before a barrier, and 6 after it. Each counts itself in a mailbox whose address is an integer
; of the kernel's state; the first takes its lock and copies a text. The others go on and swap their values.
;; options
;; options error-exits=general
;; options driver=pocl
;; options feature=no-generic feature=no-program-scope-globals
;; run k 8/8
;;   array i32 0 0 0 i8 9*4 -> i32 1 1 3 i8 98 97 100 0
;;   buffer i32 1 2 -1 4 5 -1 7 8 -> 2 1 -1 0 0 -1 7 7
target datalayout = "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"

@text = private addrspace(1) constant [4 x i8] c"bad\00"
@shared = internal addrspace(3) global [8 x i32] undef

define internal void @report(i64 %address, ptr addrspace(1) %text) noinline {
entry:
  %status = inttoptr i64 %address to ptr addrspace(1)
  %lock = getelementptr i8, ptr addrspace(1) %status, i64 4
  %count = getelementptr i8, ptr addrspace(1) %status, i64 8
  %name = getelementptr i8, ptr addrspace(1) %status, i64 12
  %is_absent = icmp eq i64 %address, 0
  br i1 %is_absent, label %done, label %claim
claim:
  call i32 @_Z18__spirv_AtomicIAddPU3AS1Vijji(ptr addrspace(1) %count, i32 1, i32 896, i32 1)
  %old = call i32 @_Z29__spirv_AtomicCompareExchangePU3AS1Vijjjii(ptr addrspace(1) %lock, i32 1, i32 898, i32 896, i32 1, i32 0)
  %is_first = icmp eq i32 %old, 0
  br i1 %is_first, label %copy, label %signal
copy:
  %i = phi i64 [ 0, %claim ], [ %next, %copy ]
  %from = getelementptr i8, ptr addrspace(1) %text, i64 %i
  %to = getelementptr i8, ptr addrspace(1) %name, i64 %i
  %byte = load i8, ptr addrspace(1) %from
  store i8 %byte, ptr addrspace(1) %to
  %next = add i64 %i, 1
  %is_last = icmp eq i8 %byte, 0
  br i1 %is_last, label %signal, label %copy
signal:
  call void @_Z21__spirv_MemoryBarrierjj(i32 1, i32 2948)
  call void @_Z19__spirv_AtomicStorePU3AS1Vijji(ptr addrspace(1) %status, i32 1, i32 900, i32 1)
  br label %done
done:
  ret void
}

define spir_kernel void @k(ptr byval({ ptr addrspace(1), i64 }) %state, ptr addrspace(1) %x) {
entry:
  %mailbox = load i64, ptr %state
  %id = call i64 @_Z12get_local_idj(i32 0)
  %at = getelementptr i32, ptr addrspace(1) %x, i64 %id
  %slot = getelementptr i32, ptr addrspace(3) @shared, i64 %id
  store i32 0, ptr addrspace(3) %slot
  %own = load i32, ptr addrspace(1) %at
  %is_bad = icmp slt i32 %own, 0
  br i1 %is_bad, label %early, label %share
early:
  call void @report(i64 %mailbox, ptr addrspace(1) @text)
  ret void
share:
  store i32 %own, ptr addrspace(3) %slot
  call void @_Z7barrierj(i32 1)
  %other = xor i64 %id, 1
  %theirs.at = getelementptr i32, ptr addrspace(3) @shared, i64 %other
  %theirs = load i32, ptr addrspace(3) %theirs.at
  %is_large = icmp eq i32 %theirs, 8
  br i1 %is_large, label %late, label %swap
late:
  call void @report(i64 %mailbox, ptr addrspace(1) @text)
  unreachable
swap:
  call void @_Z7barrierj(i32 1)
  store i32 %theirs, ptr addrspace(1) %at
  ret void
}

declare i64 @_Z12get_local_idj(i32)
declare void @_Z7barrierj(i32) convergent
declare void @_Z21__spirv_MemoryBarrierjj(i32, i32)
declare i32 @_Z18__spirv_AtomicIAddPU3AS1Vijji(ptr addrspace(1), i32, i32, i32)
declare i32 @_Z29__spirv_AtomicCompareExchangePU3AS1Vijjjii(ptr addrspace(1), i32, i32, i32, i32, i32)
declare void @_Z19__spirv_AtomicStorePU3AS1Vijji(ptr addrspace(1), i32, i32, i32)
