"""
The spirvgen library and command-line tool, with the interface of a generated JLL.

It does without JLLWrappers, so that it installs where no registry is at hand. The preferences
`libspirvgen_path` and `spirvgen_path` override the artifact.
"""
module SPIRVGen_jll

using Artifacts: artifact_meta, artifact_path
using Libdl: dlext, dlopen

export libspirvgen, spirvgen

const PACKAGE_UUID = Base.PkgId(@__MODULE__).uuid

"The artifact's folder, or `\"\"` if none is installed for this platform."
artifact_dir::String = ""
"The library's path, for `ccall`."
libspirvgen::String = ""
"The library's path."
libspirvgen_path::String = ""
"The loaded library, or `C_NULL`."
libspirvgen_handle::Ptr{Cvoid} = C_NULL
"The path of the command-line tool."
spirvgen_path::String = ""

"Whether the library was found and loaded."
is_available()::Bool = libspirvgen_handle != C_NULL

"The command-line tool, as in ```run(`\$(spirvgen()) --help`)```."
spirvgen()::Cmd = Cmd([spirvgen_path])

function find_artifact_dir()::String
    # `pkg_uuid` applies the depot's Overrides.toml, where `make install` names its build.
    meta = artifact_meta("SPIRVGen", joinpath(pkgdir(@__MODULE__), "Artifacts.toml"); pkg_uuid=PACKAGE_UUID)
    meta === nothing && return ""
    dir = artifact_path(Base.SHA1(meta["git-tree-sha1"]::String))
    return isdir(dir) ? dir : ""
end

function find_product(preference::String, folder::String, file::String)::String
    default = isempty(artifact_dir) ? "" : joinpath(artifact_dir, folder, file)
    return get(Base.get_preferences(PACKAGE_UUID), preference, default)
end

function __init__()
    global artifact_dir = find_artifact_dir()
    global spirvgen_path = find_product("spirvgen_path", "bin", Sys.iswindows() ? "spirvgen.exe" : "spirvgen")
    global libspirvgen_path = find_product("libspirvgen_path", Sys.iswindows() ? "bin" : "lib", "libspirvgen.$dlext")
    global libspirvgen = libspirvgen_path
    handle = isempty(libspirvgen) ? nothing : dlopen(libspirvgen; throw_error=false)
    global libspirvgen_handle = something(handle, C_NULL)
end

end
