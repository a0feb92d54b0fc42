# docs/performance.md explains the figures. ARGS goes to the program; `make bench-compile ARGS=--help` lists them.

BENCH := target/debug/examples/benchmarks
PEERS := target/bench/libpeers.so
CUDA_ENV := .env/cuda/lib/pocl/libpocl-devices-cuda.so

# pocl, intel or pocl-cuda.
PLATFORM ?= pocl
platform-env = $(if $(filter intel,$(PLATFORM)),$(INTEL_ENV),$(if $(filter pocl-cuda,$(PLATFORM)),$(CUDA_ENV),$(MAIN_ENV)))
platform-prefix = $(ENV)/$(word 2,$(subst /, ,$(platform-env)))
on-platform = SPIRVGEN_PLATFORM=$(PLATFORM) LD_LIBRARY_PATH="$(platform-prefix)/lib:$$LD_LIBRARY_PATH" \
	OCL_ICD_VENDORS="$(platform-prefix)/etc/OpenCL/vendors"

.PHONY: bench bench-program bench-criterion bench-compile bench-size bench-kernels bench-build bench-modules bench-everyday test-cuda

bench: ## run every benchmark, one after the other
	$(MAKE) -j1 bench-criterion bench-compile bench-kernels bench-build

bench-program: build $(PEERS)
	$(CARGO) build --locked --package benchmarks --example benchmarks

bench-criterion: build $(PEERS) bench-program ## time each mapreduce module with criterion
	$(CARGO) bench --locked --profile dev --package benchmarks --bench compile

bench-compile: bench-program ## compile time, scaling, threads and memory beside the stock back ends
	$(BENCH) compile scaling threads footprint $(ARGS)

bench-size: bench-program $(DEBIAN_ENV) ## the size of the code for an Intel GPU; needs what `make test-ocloc` needs
	$(IN_DEBIAN) $(BENCH) size $(ARGS)

bench-kernels: bench-program target/bench/checked_sum.bc $(platform-env) ## kernel time and its chart; PLATFORM=pocl, intel or pocl-cuda
	$(on-platform) POCL_CACHE_DIR=target/pocl-cache $(BENCH) kernels chart $(ARGS)

bench-build: bench-program $(platform-env) ## the driver's build time on each back end's output
	$(on-platform) POCL_KERNEL_CACHE=0 CUDA_CACHE_DISABLE=1 $(BENCH) build $(ARGS)

# A Julia project with SPIRVGen, OpenCL.jl and KernelAbstractions.
PROJECT ?= $(error Name a Julia project with SPIRVGen, OpenCL.jl and KernelAbstractions: PROJECT=path)

bench-everyday: $(JULIA_ENV) $(platform-env) ## everyday Julia beside stock and a plain loop, with its chart; PROJECT=path, ONLY=regex
	mkdir -p target/bench
	$(on-platform) $(RUN_JULIA) --project="$(PROJECT)" benches/everyday/speed.jl "$(ONLY)" target/bench/everyday-$(PLATFORM).svg

GENERATE = GROUP=256 $(RUN_JULIA) --project=benches/modules tests/corpus/source/generate.jl

bench-modules: $(JULIA_ENV) ## compile the checked reductions and the field for the benchmarks; needs Julia's registry
	$(RUN_JULIA) --project=benches/modules -e 'using Pkg; Pkg.instantiate()'
	$(GENERATE) benches/modules/checked.jl target/bench/modules/checked \
		'^mapreduce_(sum_(f32|f64|i128)|maxabs|extrema|findmax|moments|field_dims)$$'
	$(GENERATE) benches/modules/inbounds.jl target/bench/modules/inbounds field_dims

target/bench/checked_sum.bc: benches/modules/checked_sum.ll | $(LLVM_ENV)
	mkdir -p $(@D)
	.env/llvm/bin/llvm-as $< -o $@

test-cuda: $(LLVM_ENV) $(MAIN_ENV) $(PEERS_ENV) $(CUDA_ENV) ## run the corpus on an NVIDIA GPU
	SPIRVGEN_PLATFORM=pocl-cuda $(CARGO) test --locked --test suite -- $(or $(ONLY),corpus::)

$(PEERS): benches/peers.cpp | $(LLVM_ENV) $(PEERS_ENV)
	mkdir -p $(@D)
	$(CXX) -O2 -Wall -shared -fPIC $< -o $@ -isystem .env/llvm/include -L.env/peers/lib \
		-Wl,-rpath,'$$ORIGIN/../../.env/peers/lib' -Wl,-rpath,"$(ENV)/peers/lib" -l:libLLVMSPIRVLib.so.22.1 -l:libLLVM.so.22.1

$(CUDA_ENV):
	$(call create-env,cuda,pocl-cuda=7.1 ocl-icd)
