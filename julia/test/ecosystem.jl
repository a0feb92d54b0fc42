# Runs the tests in ecosystem/.
#
#     julia ecosystem.jl ARTIFACT_PREFIX     with the registered packages, in temporary environments
#     julia ecosystem.jl --in PROJECT        with the packages of a project that has SPIRVGen
#
# Each file also runs by itself.

using Pkg, TOML, Test

const OURS = [PackageSpec(; path=joinpath(dirname(@__DIR__), name)) for name in ("SPIRVGen_jll", "SPIRVGen")]

function project_with(prefix::String, packages::String...)::String
    project = mktempdir()
    preferences = Dict("SPIRVGen_jll" => Dict("libspirvgen_path" => "$prefix/lib/libspirvgen.so"))
    open(io -> TOML.print(io, preferences), joinpath(project, "LocalPreferences.toml"), "w")
    Pkg.activate(project)
    Pkg.develop(OURS)
    Pkg.add(collect(packages))
    return project
end

function passes(project::String, file::String, variables::Pair...)::Bool
    command = `$(Base.julia_cmd()) --project=$project $(joinpath(@__DIR__, "ecosystem", file))`
    return success(run(ignorestatus(addenv(command, variables...))))
end

function test_project(project::String)::Nothing
    packages = TOML.parsefile(joinpath(project, "Project.toml"))["deps"]
    manifest = TOML.parsefile(joinpath(project, "Manifest.toml"))["deps"]
    # Older releases have no PoCL back end.
    has_cpu = haskey(packages, "KernelAbstractions") && VersionNumber(only(manifest["KernelAbstractions"])["version"]) >= v"0.10-"
    @test haskey(packages, "OpenCL") || haskey(packages, "oneAPI") || has_cpu
    haskey(packages, "OpenCL") && @test passes(project, "opencl.jl")
    has_cpu && @test passes(project, "kernel_abstractions.jl")
    haskey(packages, "oneAPI") && for lts in ("0", "1")
        @test passes(project, "oneapi.jl", "ONEAPI_LTS" => lts)
    end
    return
end

@testset "ecosystem" begin
    if length(ARGS) == 2 && ARGS[1] == "--in"
        test_project(abspath(ARGS[2]))
    else
        prefix = abspath(only(ARGS))
        test_project(project_with(prefix, "OpenCL", "pocl_jll", "KernelAbstractions", "Atomix", "SIMD", "StaticArrays"))
        test_project(project_with(prefix, "oneAPI"))
    end
end
