const HEADER = """
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spirv64-unknown-unknown"
"""

"`data[1] = data[1]^2` on 128-bit integers, which SPIR-V lacks."
const SQUARE = HEADER * """
define spir_kernel void @square(ptr addrspace(1) %data) {
  %x = load i128, ptr addrspace(1) %data, align 8
  %y = mul i128 %x, %x
  store i128 %y, ptr addrspace(1) %data, align 8
  ret void
}
"""

const DOUBLE = HEADER * """
define spir_kernel void @twice(ptr addrspace(1) %data) {
  %x = load double, ptr addrspace(1) %data, align 8
  %y = fadd double %x, %x
  store double %y, ptr addrspace(1) %data, align 8
  ret void
}
"""

"Calls an unknown function from `helper`, which is inlined into `kernel`."
const UNKNOWN_CALL = HEADER * """
declare void @host_only()
define spir_kernel void @kernel() !dbg !3 {
  call void @host_only(), !dbg !6
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_Julia, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "model.jl", directory: ".")
!3 = distinct !DISubprogram(name: "kernel", file: !2, line: 20, type: !4, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DISubroutineType(types: !{})
!5 = distinct !DISubprogram(name: "helper;", file: !2, type: !4, spFlags: DISPFlagDefinition, unit: !1)
!6 = !DILocation(line: 7, scope: !5, inlinedAt: !7)
!7 = !DILocation(line: 21, scope: !3)
"""
