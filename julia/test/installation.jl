# Installs the artifact and the packages into empty depots, as a user would, and runs the package's tests there.
#
#     julia installation.jl TARBALL POCL_PREFIX

using LibGit2, TOML, Tar, Test

const TARBALL, POCL = abspath.(ARGS)
const JULIA_DIR = dirname(@__DIR__)
const ARTIFACT = joinpath(JULIA_DIR, "artifact.jl")

"A new folder with a copy of the two packages, and a depot whose one registry is empty, so that Pkg downloads none."
function new_home()::String
    home = mktempdir(; prefix="spirvgen é ")
    for package in ("SPIRVGen", "SPIRVGen_jll")
        cp(joinpath(JULIA_DIR, package), joinpath(mkpath(joinpath(home, "clone", "julia")), package))
    end
    registry = "name = \"Empty\"\nuuid = \"00000000-0000-4000-8000-000000000000\"\n[packages]\n"
    write(joinpath(mkpath(joinpath(home, "depot", "registries", "Empty")), "Registry.toml"), registry)
    return home
end

"Runs Julia in `home`'s project. Gives its output and its error output; throws if it fails."
function julia(home::String, arguments::String...)::NTuple{2,String}
    bundled = joinpath(Sys.BINDIR, "..", "share", "julia")
    command = addenv(`$(Base.julia_cmd()) --startup-file=no --optimize=0 --threads=2 --project=$home/project $arguments`,
        "JULIA_DEPOT_PATH" => "$home/depot:$bundled", "JULIA_LOAD_PATH" => "@:@stdlib", "JULIA_PKG_SERVER" => "",
        "LD_LIBRARY_PATH" => nothing, "OCL_ICD_VENDORS" => "$POCL/etc/OpenCL/vendors", "POCL_CACHE_DIR" => "$home/pocl")
    output, errors = IOBuffer(), IOBuffer()
    passed = success(pipeline(Cmd(command; dir=home); stdout=output, stderr=errors))
    output, errors = String(take!(output)), String(take!(errors))
    passed || error("julia $arguments failed:\n$output$errors")
    return output, errors
end

function bind(home::String, tarball::String, url::String)
    julia(home, ARTIFACT, "bind", tarball, url, "clone/julia/SPIRVGen_jll/Artifacts.toml")
end

function test_square(home::String)
    number = Int128(3)^39
    script = joinpath(@__DIR__, "square_on_pocl.jl")
    @test julia(home, script, "$POCL/lib/libOpenCL.so.1", string(number))[1] == string(number^2)
end

function set_preferences(home::String, package::String, preferences::Pair...)
    open(io -> TOML.print(io, Dict(package => Dict(preferences...))), joinpath(home, "project", "LocalPreferences.toml"), "w")
end

function c_library(source::String)::String
    path = tempname() * ".so"
    run(pipeline(`cc -x c -shared -fPIC -o $path -`; stdin=IOBuffer(source)))
    return path
end

file_url(path::String)::String = "file://" * replace(path, '%' => "%25", ' ' => "%20")

@testset verbose = true "installation" begin
    prefix = Tar.extract(`gzip -dc $TARBALL`)

    @testset "the tarball needs glibc 2.28 and nothing else" begin
        for file in ("include/spirvgen.h", "include/libspirv.h", "share/licenses/SPIRVGen/LICENSE")
            @test isfile(joinpath(prefix, file))
        end
        for file in ("lib/libspirvgen.so", "bin/spirvgen")
            elf = read(`readelf --wide --dynamic --version-info $prefix/$file`, String)
            needed = [name[1] for name in eachmatch(r"Shared library: \[(.*?)\.so", elf)]
            @test "libc" in needed
            @test needed ⊆ ["libc", "libm", "libdl", "librt", "libpthread", "libgcc_s", "ld-linux-x86-64"]
            @test maximum(version -> VersionNumber(version[1]), eachmatch(r"GLIBC_([\d.]+)", elf)) <= v"2.28"
            @test !occursin(r"RPATH|RUNPATH", elf)
        end
        @test read(joinpath(JULIA_DIR, "..", "Artifacts.toml")) == read(joinpath(JULIA_DIR, "SPIRVGen_jll", "Artifacts.toml"))
    end

    bound = home = new_home()
    @testset "from the tarball through a file:// URL" begin
        bind(home, TARBALL, file_url(TARBALL))
        julia(home, "-e", """using Pkg; Pkg.develop([(; path="clone/julia/SPIRVGen_jll"), (; path="clone/julia/SPIRVGen")])""")
        test_square(home)
        output, errors = julia(home, "-e", """
            using SPIRVGen, SPIRVGen_jll
            println(SPIRVGen_jll.is_available(), " ", startswith(SPIRVGen_jll.artifact_dir, DEPOT_PATH[1]))
            println(SPIRVGen_jll.libspirvgen_path == joinpath(SPIRVGen_jll.artifact_dir, "lib", "libspirvgen.so"))
            println(@ccall libspirvgen.spirvgen_abi_version()::UInt32)
            run(`\$(spirvgen()) --version`)""")
        @test startswith(output, "true true\ntrue\n1\nspirvgen ")
        @test isempty(errors)
    end

    @testset "the package's own tests" begin
        output, _ = julia(home, "clone/julia/SPIRVGen/test/runtests.jl")
        print(output)
        @test occursin("Test Summary", output)
    end

    @testset "garbage is collected during a call" begin
        # Takes the library's place in the call. It gives up after a minute if the collector waits for it.
        waiter = c_library("""
            #include <unistd.h>
            long wait_for_flag(volatile char *flags) {
                flags[0] = 1;
                for (int i = 0; i < 6000 && !flags[1]; i++) usleep(10000);
                return flags[1];
            }""")
        @test julia(home, "-e", """
            using Libdl, SPIRVGen
            flags, action, answer = zeros(UInt8, 2), dlsym(dlopen(ARGS[1]), :wait_for_flag), Ref(C_NULL)
            Threads.@threads :static for thread in 1:2
                if thread == 1
                    answer[] = SPIRVGen.call_gc_safe(action, flags, C_NULL)
                else
                    while flags[1] == 0; GC.safepoint(); Libc.systemsleep(0.01); end
                    GC.gc()
                    flags[2] = 1
                end
            end
            print(Int(answer[]))""", waiter)[1] == "1"
    end

    @testset "preferences" begin
        state = """using SPIRVGen; print(SPIRVGen.is_active.(["OpenCL", "KernelAbstractions"]), SPIRVGen.settings[].fallback)"""
        set_preferences(home, "SPIRVGen", "enabled" => false)
        @test julia(home, "-e", state) == ("Bool[0, 0]false", "")
        set_preferences(home, "SPIRVGen", "kernel_abstractions" => false, "fallback" => true)
        @test julia(home, "-e", state) == ("Bool[1, 0]true", "")
        set_preferences(home, "SPIRVGen", "enabled" => "no")
        @test occursin("must be true or false", julia(home, "-e", state)[2])

        set_preferences(home, "SPIRVGen_jll", "libspirvgen_path" => "$prefix/lib/libspirvgen.so")
        @test occursin("Path: $prefix/lib/libspirvgen.so", julia(home, "-e", "using SPIRVGen; SPIRVGen.versioninfo()")[1])
    end

    @testset "a wrong library says what mends it" begin
        function warning(path)
            set_preferences(home, "SPIRVGen_jll", "libspirvgen_path" => path)
            julia(home, "-e", "using SPIRVGen, Test; @test_throws \"make install\" SPIRVGen.compile(\"\")")[2]
        end
        newer = c_library("unsigned spirvgen_abi_version(void) { return 2; }")
        @test occursin(r"has ABI version 2, and this package needs 1.*`make install`", warning(newer))
        @test occursin(r"cannot be loaded.*correct or remove it", warning(joinpath(home, "missing.so")))
        @test occursin("is not libspirvgen", warning("$POCL/lib/libOpenCL.so.1"))
    end

    @testset "by Pkg.add from a git URL and make install" begin
        home = new_home()
        # The committed hashes are those of another machine's build.
        other = joinpath(home, "other.tar.gz")
        julia(home, ARTIFACT, "pack", joinpath(prefix, "include"), other)
        bind(home, other, "")
        author = LibGit2.Signature("test", "test@localhost")
        LibGit2.with(LibGit2.init(joinpath(home, "clone"))) do repository
            LibGit2.add!(repository, "julia")
            LibGit2.commit(repository, "Add the packages"; author, committer=author)
        end
        url = file_url(joinpath(home, "clone"))
        julia(home, "-e", """using Pkg; Pkg.add([(; url=ARGS[1], subdir="julia/" * name) for name in ("SPIRVGen_jll", "SPIRVGen")])""", url)
        @test occursin(r"not installed.*`make install`", julia(home, "-e", "using SPIRVGen")[2])

        overrides = joinpath(mkpath(joinpath(home, "depot", "artifacts")), "Overrides.toml")
        write(overrides, "# The user's own.\n")
        foreach(tarball -> julia(home, ARTIFACT, "install", tarball), (other, TARBALL))
        @test startswith(read(overrides, String), "# The user's own.\n")
        test_square(home)
    end

    @testset "make install of the very build that is bound, over an entry that maps its hash to itself" begin
        rm(joinpath(bound, "project", "LocalPreferences.toml"))
        tree = Tar.tree_hash(`gzip -dc $TARBALL`)
        jll = TOML.parsefile(joinpath(JULIA_DIR, "SPIRVGen_jll", "Project.toml"))["uuid"]
        write(joinpath(bound, "depot", "artifacts", "Overrides.toml"), "[$jll]\nSPIRVGen = \"$tree\"\n")
        julia(bound, ARTIFACT, "install", TARBALL)
        test_square(bound)
    end
end
