# Needs Rust, a C++ compiler, make, and one of micromamba, mamba and conda. `make help` lists the targets.

CARGO ?= cargo
CONDA ?= $(firstword $(foreach client,micromamba mamba conda,$(shell command -v $(client))) $(MAMBA_EXE) $(CONDA_EXE))

ENV := $(CURDIR)/.env
LIBRARY := target/release/libspirvgen.so

# A file of each environment under .env/, for rules to depend on. Their packages conflict, so each has its prefix.
MAIN_ENV := .env/main/bin/spirv-val
LLVM_ENV := .env/llvm/bin/llvm-config
PEERS_ENV := .env/peers/bin/spirv-val
INTEL_ENV := .env/intel/lib/libOpenCL.so.1
DEBIAN_ENV := .env/debian/etc/OpenCL/vendors/rusticl.icd
DIST_ENV := .env/dist/bin/patchelf

.DEFAULT_GOAL := build
.DELETE_ON_ERROR:
.PHONY: build environments demo test test-rust test-programs test-drivers test-rusticl test-ocloc lint header help clean distclean

build: $(LLVM_ENV) ## build target/release/spirvgen and target/release/libspirvgen.so

# Where the Julia artifact can be built, it is the one release build.
ifeq ($(shell uname -sm),Linux x86_64)
build: stage
	install -D -t target/release "$(DIST_BUILD)/prefix/bin/spirvgen" "$(DIST_BUILD)/prefix/lib/libspirvgen.so"
else
build:
	$(CARGO) build --locked --release
endif

environments: $(LLVM_ENV) $(MAIN_ENV) $(PEERS_ENV) $(DIST_ENV) ## install what `make test` needs under .env/

demo: build $(MAIN_ENV) $(PEERS_ENV) ## compile three Julia kernels and run them on PoCL
	$(CARGO) run --locked --example demo -- $(LIBRARY)

test: test-rust ## run the Rust, C and Julia tests

# A whole run tries the tool and the C library as they are released. A run of some tests does not wait for that build.
test-rust: test-programs $(if $(ONLY),,build) $(MAIN_ENV) $(PEERS_ENV) ## run the Rust and C tests; ONLY=text,text picks by name
	$(if $(ONLY),,SPIRVGEN_BUILD=target/release) $(CARGO) test --locked -- $(ONLY)

test-programs: $(LLVM_ENV)
	$(CARGO) test --locked --no-run

# The slow tests that launch nothing.
NO_DRIVER := limits:: state:: random::legalized_on_the_host

test-drivers: $(LLVM_ENV) $(MAIN_ENV) $(PEERS_ENV) $(INTEL_ENV) ## test on Intel's CPU runtime (proprietary) and with ocloc
	@command -v ocloc >/dev/null || { echo "ocloc is missing. On Debian: apt-get install intel-opencl-icd" >&2; exit 1; }
	SPIRVGEN_PLATFORM=intel $(CARGO) test --locked --test suite -- $(addprefix --skip ,$(NO_DRIVER)) $(ONLY)
	$(CARGO) test --locked --test suite -- --ignored $(or $(ONLY),ocloc::)

# Runs a program in the Debian of .env/debian, with the checkout and the other environments in their places.
IN_DEBIAN = bwrap --bind $(ENV)/debian / --dev /dev --proc /proc --tmpfs /tmp \
	--bind $(CURDIR) $(CURDIR) --bind $(realpath .env) $(realpath .env)
SUITE_IN_DEBIAN = CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER="$(IN_DEBIAN)" $(CARGO) test --locked --test suite

test-rusticl: $(LLVM_ENV) $(MAIN_ENV) $(PEERS_ENV) $(DEBIAN_ENV) ## test on Mesa's Rusticl; needs debootstrap, bwrap, and root once
	SPIRVGEN_PLATFORM=rusticl RUSTICL_ENABLE=llvmpipe RUSTICL_FEATURES=fp64 $(SUITE_IN_DEBIAN) -- $(or $(ONLY),corpus::)

test-ocloc: $(LLVM_ENV) $(MAIN_ENV) $(PEERS_ENV) $(DEBIAN_ENV) ## build the corpus with a current ocloc; needs the same
	$(SUITE_IN_DEBIAN) -- --ignored $(or $(ONLY),ocloc::)

lint: $(LLVM_ENV) ## check formatting and run clippy
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets --no-default-features -- -D warnings

header: $(LLVM_ENV) ## write include/spirvgen.h from src/ffi
	UPDATE_EXPECT=1 $(CARGO) test --locked --test suite -- c_api::header_is_current

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

clean: ## remove what was built
	rm -rf target dist

distclean: clean ## remove the environments too; the next run creates them anew
	rm -rf .env

conda = $(or $(CONDA),$(error No conda client was found. Install micromamba, mamba or conda, or name one with CONDA=path))

# $(call create-env,NAME,PACKAGES) creates .env/NAME from conda-forge.
create-env = "$(conda)" create --yes --quiet --override-channels --channel conda-forge --prefix "$(ENV)/$(1)" $(2)

$(MAIN_ENV):
	"$(conda)" env create --yes --quiet --prefix "$(ENV)/main" --file environment.yml

# What is linked into the library, and the `lli` that the tests compare with.
$(LLVM_ENV):
	$(call create-env,llvm,llvmdev=22.1.2 zlib zstd)

# The stock back ends, and a newer SPIRV-Tools than the one that PoCL pins.
$(PEERS_ENV):
	$(call create-env,peers,libllvmspirv22 "spirv-tools>=2026")

$(INTEL_ENV):
	$(call create-env,intel,intel-opencl-rt)

# Neither conda-forge nor Debian's stable release has a current Rusticl or ocloc.
$(DEBIAN_ENV):
	debootstrap --variant=minbase sid "$(ENV)/debian"
	chroot "$(ENV)/debian" apt-get install --yes --no-install-recommends \
		mesa-opencl-icd ocl-icd-opencl-dev intel-ocloc libigc2 libigdfcl2

-include julia/julia.mk benches/bench.mk fuzz/fuzz.mk
