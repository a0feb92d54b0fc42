# The BinaryBuilder recipe. It builds the last commit of the clone that it stands in:
#
#     YGGDRASIL_DIR=path julia --project=path build_tarballs.jl [TRIPLET]
#
# In Yggdrasil itself, `repository`, `commit` and `version` become literals.

using BinaryBuilder, Pkg

const YGGDRASIL_DIR = get(ENV, "YGGDRASIL_DIR", "../..")
include(joinpath(YGGDRASIL_DIR, "platforms", "macos_sdks.jl"))

name = "SPIRVGen"
repository = dirname(@__DIR__)
commit = String(readchomp(`git -C $repository rev-parse HEAD`))
version = VersionNumber(Pkg.TOML.parsefile(joinpath(repository, "Cargo.toml"))["package"]["version"])

sources = [GitSource(repository, commit; unpack_target="spirvgen")]

script = raw"""
cd ${WORKSPACE}/srcdir/spirvgen/*/

# The target's llvm-config cannot run here. The host's names the same libraries, in another folder.
mkdir -pv llvm/bin
cat > llvm/bin/llvm-config <<SCRIPT
#!/bin/sh
"${host_prefix}/tools/llvm-config" "\$@" | sed "s|${host_prefix}|${prefix}|g"
SCRIPT
chmod +x llvm/bin/llvm-config
export LLVM_SYS_221_PREFIX=${PWD}/llvm

# musl targets link statically by default, and then give no shared library.
if [[ "${target}" == *-musl* ]]; then
    export RUSTFLAGS="-C target-feature=-crt-static"
fi
cargo build --release --locked

built=target/${rust_target}/release
install -Dvm 755 "${built}/spirvgen${exeext}" -t "${bindir}"
install -Dvm 755 "${built}"/*spirvgen."${dlext}" -t "${libdir}"
install -Dvm 644 include/spirvgen.h -t "${includedir}"
# SPIRV_LLVM_Backend_jll installs a header of this name.
install -Dvm 644 include/libspirv.h -t "${includedir}/spirvgen"

# LLVM and the crates are linked in.
install_license LICENSE ${prefix}/share/licenses/LLVM_full/LICENSE.TXT
julia/crate_licenses.sh "${prefix}/share/licenses/SPIRVGen/crates"
"""

# LLVM 22 needs macOS 11.
sources, script = require_macos_sdk("11.0", sources, script)

platforms = supported_platforms()
# A 32-bit Julia emits spirv32, which spirvgen refuses.
filter!(platform -> nbits(platform) == 64, platforms)
# LLVM's static libraries come in both string ABIs.
platforms = expand_cxxstring_abis(platforms)

products = [
    # Rust names a DLL without the prefix.
    LibraryProduct(["libspirvgen", "spirvgen"], :libspirvgen),
    ExecutableProduct("spirvgen", :spirvgen),
]

llvm = PackageSpec(; name="LLVM_full_jll", version="22.1")
dependencies = [
    BuildDependency(llvm),
    HostBuildDependency(llvm),
    # libgcc_s and libstdc++, from the version that Julia 1.10.0 ships.
    Dependency("CompilerSupportLibraries_jll"; compat="1.0.5", platforms=filter(!Sys.isbsd, platforms)),
]

# LLVM needs C++17, which the default GCC lacks.
build_tarballs(ARGS, name, version, sources, script, platforms, products, dependencies;
               compilers=[:c, :rust], julia_compat="1.10", preferred_gcc_version=v"10")
