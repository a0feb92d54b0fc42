# What runs the kernels and the tests. PoCL pins LLVM 19, so the LLVM 22 that is linked into the
# library has a prefix of its own; the Makefile creates both.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pocl-cpu 7.1.*
  - ocl-icd
  - spirv-tools
  - julia 1.12.*
