# The Julia packages and their artifact. The Makefile includes this file.

JULIA ?= $(ENV)/main/bin/julia
# Where the tarball will be served from. Without it the artifact is bound with no download.
URL ?=

JULIA_ENV := $(if $(filter $(ENV)/%,$(JULIA)),$(MAIN_ENV))
RUN_JULIA := "$(JULIA)" --startup-file=no
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
TARBALL := dist/SPIRVGen.v$(VERSION).x86_64-linux-gnu.tar.gz
DIST_BUILD := $(CURDIR)/target/dist

.PHONY: stage tarball dist install test-julia test-ecosystem

test: test-julia

stage: $(LLVM_ENV) $(DIST_ENV)
	CARGO="$(CARGO)" julia/stage.sh "$(ENV)" "$(DIST_BUILD)"

tarball: stage $(JULIA_ENV)
	mkdir -p dist
	$(RUN_JULIA) julia/artifact.jl pack "$(DIST_BUILD)/prefix" $(TARBALL)

dist: tarball ## build the artifact in dist/ and bind it in Artifacts.toml; URL=address names its download
	$(RUN_JULIA) julia/artifact.jl bind $(TARBALL) "$(URL)" Artifacts.toml julia/SPIRVGen_jll/Artifacts.toml

install: tarball ## put the artifact into the Julia depot
	$(RUN_JULIA) julia/artifact.jl install $(TARBALL)

test-julia: tarball $(MAIN_ENV) ## test the artifact and the Julia package in empty depots; JULIA=path picks the Julia
	$(RUN_JULIA) julia/test/installation.jl $(TARBALL) "$(ENV)/main"

test-ecosystem: tarball ## test with OpenCL.jl, oneAPI.jl and KernelAbstractions from the registry
	@command -v ocloc >/dev/null || { echo "ocloc is missing. On Debian: apt-get install intel-opencl-icd" >&2; exit 1; }
	$(RUN_JULIA) julia/test/ecosystem.jl "$(DIST_BUILD)/prefix"

# glibc 2.28, and a libstdc++ to link statically that is as new as the one LLVM was built with.
$(DIST_ENV):
	$(call create-env,dist,sysroot_linux-64=2.28 gxx_impl_linux-64=14 patchelf)
