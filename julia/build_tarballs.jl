# The BinaryBuilder recipe. It builds the checkout that it stands in. It has not been tried.
#
#     julia build_tarballs.jl [TRIPLET]

using BinaryBuilder, Pkg

name = "SPIRVGen"
root = dirname(@__DIR__)
version = VersionNumber(Pkg.TOML.parsefile(joinpath(root, "Cargo.toml"))["package"]["version"])

# Tracked files only: the checkout also holds gigabytes of environments.
source = mktempdir()
run(pipeline(`git -C $root archive HEAD`, `tar -x -C $source`))
sources = [DirectorySource(source; target="spirvgen")]

script = raw"""
cd ${WORKSPACE}/srcdir/spirvgen

# The target's llvm-config cannot run here. The host's names the same libraries, in another folder.
mkdir -p llvm/bin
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
cargo build --locked --release

built=target/${rust_target}/release
install -D "${built}/spirvgen${exeext}" "${bindir}/spirvgen${exeext}"
if [[ "${target}" == *-mingw* ]]; then
    install -D "${built}/spirvgen.dll" "${libdir}/libspirvgen.dll"
else
    install -D "${built}/libspirvgen.${dlext}" "${libdir}/libspirvgen.${dlext}"
fi
install -D -m 644 -t "${includedir}" include/*.h
install_license LICENSE ${prefix}/share/licenses/LLVM_full/LICENSE.TXT
"""

platforms = expand_cxxstring_abis([
    Platform("x86_64", "linux"; libc="glibc"),
    Platform("aarch64", "linux"; libc="glibc"),
    Platform("x86_64", "linux"; libc="musl"),
    Platform("aarch64", "linux"; libc="musl"),
    Platform("x86_64", "macos"),
    Platform("aarch64", "macos"),
    Platform("x86_64", "windows"),
])
filter!(platform -> cxxstring_abi(platform) != "cxx03", platforms)

products = [LibraryProduct("libspirvgen", :libspirvgen), ExecutableProduct("spirvgen", :spirvgen)]

llvm = PackageSpec(; name="LLVM_full_jll", version="22.1")
dependencies = [BuildDependency(llvm), HostBuildDependency(llvm), Dependency("CompilerSupportLibraries_jll")]

build_tarballs(ARGS, name, version, sources, script, platforms, products, dependencies;
               compilers=[:c, :rust], julia_compat="1.10", preferred_gcc_version=v"10")
