#!/usr/bin/env bash
# Builds for glibc 2.28, and lays the artifact out in BUILD/prefix.
#
#     stage.sh ENVIRONMENTS BUILD
set -euo pipefail
cd "$(dirname "$0")/.."
environments=$1 build=$2 prefix=$2/prefix
cargo=${CARGO:-cargo} cargo_home=${CARGO_HOME:-$HOME/.cargo}
linker=$environments/dist/bin/x86_64-conda-linux-gnu-g++

[ "$(uname -sm)" = "Linux x86_64" ] || { echo "The artifact is built on x86-64 Linux only; see docs/julia.md." >&2; exit 1; }

# The linker takes the first libstdc++ on its path, and this folder has the static one only.
mkdir -p "$build/static"
ln -sf "$("$linker" -print-file-name=libstdc++.a)" "$build/static/"

flags=("-Clinker=$linker" "-Lnative=$build/static" "--remap-path-prefix=$cargo_home=cargo")
CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f'; echo "${flags[*]}") \
  $cargo build --locked --release --target x86_64-unknown-linux-gnu --target-dir "$build"

rm -rf "$prefix"
built=$build/x86_64-unknown-linux-gnu/release
install -D "$built/spirvgen" "$prefix/bin/spirvgen"
install -D "$built/libspirvgen.so" "$prefix/lib/libspirvgen.so"
install -D -m 644 -t "$prefix/include" include/*.h
# conda's compiler points every binary at its own prefix.
"$environments/dist/bin/patchelf" --remove-rpath "$prefix/bin/spirvgen" "$prefix/lib/libspirvgen.so"

licenses=$prefix/share/licenses/SPIRVGen
install -D -m 644 LICENSE "$licenses/LICENSE"
install -D -m 644 -t "$licenses/libstdc++" "$environments"/dist/share/licenses/libstdc++/*
# conda leaves a package's licence in its cache.
llvm=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$environments"/llvm/conda-meta/llvmdev-*.json)
install -D -m 644 -t "$licenses/LLVM" "$llvm/info/licenses/llvm/LICENSE.TXT" ||
  echo "warning: conda's cache no longer has LLVM's licence; do not distribute this artifact" >&2
CARGO=$cargo julia/crate_licenses.sh "$licenses/crates"
