# Runs the tests in ecosystem/ against the registered packages, in temporary environments.
#
#     julia ecosystem.jl ARTIFACT_PREFIX
#
# Each file also runs by itself, in any project that has SPIRVGen and the packages named here.

using Pkg, TOML, Test

const PREFIX = abspath(only(ARGS))
const OURS = [PackageSpec(; path=joinpath(dirname(@__DIR__), name)) for name in ("SPIRVGen_jll", "SPIRVGen")]

function activate_with(packages::String...)::Nothing
    project = mktempdir()
    preferences = Dict("SPIRVGen_jll" => Dict("libspirvgen_path" => "$PREFIX/lib/libspirvgen.so"))
    open(io -> TOML.print(io, preferences), joinpath(project, "LocalPreferences.toml"), "w")
    Pkg.activate(project)
    Pkg.develop(OURS)
    Pkg.add(collect(packages))
    return
end

function passes(file::String, variables::Pair...)::Bool
    command = `$(Base.julia_cmd()) --project=$(Base.active_project()) $(joinpath(@__DIR__, "ecosystem", file))`
    return success(run(ignorestatus(addenv(command, variables...))))
end

@testset "ecosystem" begin
    activate_with("OpenCL", "pocl_jll", "KernelAbstractions")
    @test passes("opencl.jl")

    activate_with("oneAPI")
    @test passes("oneapi.jl", "ONEAPI_LTS" => "0")
    @test passes("oneapi.jl", "ONEAPI_LTS" => "1")

    activate_with("KernelAbstractions")
    version = only(package.version for package in values(Pkg.dependencies()) if package.name == "KernelAbstractions")
    # Older releases have no PoCL back end.
    @test passes("kernel_abstractions.jl") skip = version < v"0.10-"
end
