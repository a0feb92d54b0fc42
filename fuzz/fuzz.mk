# The long random runs. docs/testing.md describes them.

HOST_SEEDS ?= 0..100000
DRIVER_SEEDS ?= 0..5000
KERNEL_SEEDS ?= 0..5000
EXIT_SEEDS ?= 0..300
FUZZ_SECONDS ?= 60

# Optimized, but with the overflow checks and assertions of a debug build.
FAST_SUITE = $(CARGO) test --locked --config profile.dev.package.spirvgen.opt-level=1 --test suite --
CARGO_FUZZ := .env/cargo-fuzz/bin/cargo-fuzz

.PHONY: fuzz fuzz-kernels fuzz-modules fuzz-parsers fuzz-faults

fuzz: fuzz-kernels fuzz-modules fuzz-parsers ## run the long random tests

fuzz-modules: $(LLVM_ENV) $(MAIN_ENV) $(PEERS_ENV)
	SPIRVGEN_SEEDS=$(HOST_SEEDS) $(FAST_SUITE) random::legalized_on_the_host
	SPIRVGEN_SEEDS=$(DRIVER_SEEDS) $(FAST_SUITE) random::spirv_on_a_driver
	SPIRVGEN_SEEDS=$(EXIT_SEEDS) $(FAST_SUITE) --quiet exits::,loops::,indices::,extremes::,fields::

fuzz-kernels: $(LLVM_ENV) $(platform-env) $(MAIN_ENV) $(PEERS_ENV) ## random kernels against the model; PLATFORM=pocl or intel
	SPIRVGEN_PLATFORM=$(PLATFORM) SPIRVGEN_SEEDS=$(KERNEL_SEEDS) $(FAST_SUITE) --quiet $(or $(ONLY),kernels::)

fuzz-parsers: $(LLVM_ENV) $(CARGO_FUZZ)
	for target in mangled_names data_layout options; do \
	  $(CARGO_FUZZ) run --fuzz-dir fuzz/.crate --dev --sanitizer none $$target -- -dict=fuzz/words.dict -max_len=200 -max_total_time=$(FUZZ_SECONDS) \
	    || exit 1; \
	done

fuzz-faults: $(LLVM_ENV) $(MAIN_ENV) $(PEERS_ENV) ## plant faults in a copy of the passes; the random tests must find each
	fuzz/plant-faults

$(CARGO_FUZZ):
	$(CARGO) install --locked --root .env/cargo-fuzz cargo-fuzz
