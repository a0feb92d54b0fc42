# Packs, binds and installs the artifact. `make dist` and `make install` call it.
#
#     julia artifact.jl pack PREFIX TARBALL
#     julia artifact.jl bind TARBALL URL ARTIFACTS_TOML...     (URL may be empty)
#     julia artifact.jl install TARBALL

using Base.BinaryPlatforms: Platform
using Pkg.Artifacts: bind_artifact!
using SHA: sha256
using TOML: TOML
using Tar: Tar

const NAME = "SPIRVGen"
const PLATFORM = Platform("x86_64", "linux"; libc="glibc")
const JLL_UUID = TOML.parsefile(joinpath(@__DIR__, "SPIRVGen_jll", "Project.toml"))["uuid"]

"Tar.jl and `gzip -n` leave out times and owners, so the same files give the same tarball."
function pack(prefix::String, tarball::String)::Nothing
    Tar.create(prefix, pipeline(`gzip -9 -n`; stdout=tarball))
    return
end

function bind(tarball::String, url::String, tomls::String...)::Nothing
    tree = Base.SHA1(Tar.tree_hash(`gzip -dc $tarball`))
    digest = bytes2hex(open(sha256, tarball))
    for toml in tomls
        rm(toml; force=true)
        bind_artifact!(toml, NAME, tree; platform=PLATFORM, download_info=isempty(url) ? nothing : [(url, digest)])
        write(toml, "# Written by `make dist`. $(basename(tarball)) has the SHA-256\n# $digest\n", read(toml))
    end
    println("$tarball\n  git-tree-sha1 $tree\n  sha256        $digest")
end

"""
Another machine's build has other hashes than the bound ones, so this names the build in the depot's
Overrides.toml. The JLL then finds it, from whichever commit the JLL was added.

It is named by its path: Julia overflows its stack on a hash that is also the bound one. And it is
kept out of `artifacts`, from where `Pkg.gc` removes what no package binds.
"""
function install(tarball::String)::Nothing
    depot = mkpath(abspath(first(DEPOT_PATH)))
    folder = joinpath(depot, "spirvgen")
    mv(Tar.extract(`gzip -dc $tarball`, tempname(depot)), folder; force=true)
    file = joinpath(mkpath(joinpath(depot, "artifacts")), "Overrides.toml")
    entry = sprint(TOML.print, Dict(JLL_UUID => Dict(NAME => folder)))
    # Edited as text, to keep the user's comments and order.
    others = replace(isfile(file) ? read(file, String) : "", Regex("^\\[$JLL_UUID\\]\\s*$NAME *=.*\\n?", "m") => "")
    text = isempty(strip(others)) ? entry : rstrip(others) * "\n\n" * entry
    TOML.tryparse(text) isa Dict || error("$file cannot be extended. Add this to it:\n$entry")
    write(file, text)
    println("Installed ", folder)
end

Dict("pack" => pack, "bind" => bind, "install" => install)[ARGS[1]](ARGS[2:end]...)
