# What needs no GPU package. The hook's tests are in julia/test/ecosystem.

using SPIRVGen, Test
using SPIRVGen: CompileError, compile, inspect, legalize

include("modules.jl")

words(spirv::Vector{UInt8}) = reinterpret(UInt32, spirv)

function refusal(input; options...)
    try
        compile(input; options...)
    catch error
        return error
    end
end

@testset "SPIRVGen" begin
    @testset "compile" begin
        spirv = compile(SQUARE)
        @test words(spirv)[1] == 0x07230203
        @test compile(Vector{UInt8}(SQUARE)) == spirv
        @test compile(codeunits(SQUARE)) == spirv
        @test compile(SubString(" " * SQUARE, 2)) == spirv
        @test compile(view(reverse(Vector{UInt8}(SQUARE)), ncodeunits(SQUARE):-1:1)) == spirv
    end

    @testset "options" begin
        @test words(compile(SQUARE; spirv_version=v"1.0"))[2] == 0x00010000
        @test compile(SQUARE; driver=:pocl) == compile(SQUARE; driver="pocl")
        @test compile(DOUBLE; features=["no-fp64", "fp64"], extensions=["SPV_KHR_expect_assume"]) == compile(DOUBLE)
        @test_throws CompileError compile(DOUBLE; features=["no-fp64"])
        @test_throws ArgumentError compile(SQUARE; driver="metal")
        @test_throws "unknown option `colour`" compile(SQUARE; colour=true)
    end

    @testset "legalize" begin
        text = legalize(SQUARE)
        @test occursin("@square", text) && !occursin("mul i128", text)
    end

    @testset "inspect" begin
        @test occursin("square", inspect(SQUARE))
        @test occursin(r"\"name\": ?\"square\"", inspect(SQUARE; json=true))
        @test occursin("Float64", inspect(DOUBLE)) && !occursin("Float64", inspect(SQUARE))
        @test_throws "No loaded package" inspect(() -> nothing)
    end

    @testset "a refusal prints like a stack trace" begin
        error = refusal(UNKNOWN_CALL)
        @test error isa CompileError
        text = sprint(showerror, error)
        @test startswith(text, "SPIRVGen.CompileError: ")
        @test occursin(r"host_only.*\[1\] helper\n +@ \S*model.jl:7 \[inlined\]\n \[2\] kernel\n +@ \S*model.jl:21"s, text)
        @test occursin("\e[1mhelper", sprint(showerror, error; context=:color => true))
        @test occursin("empty", refusal(UInt8[]).message)
        @test occursin("SPIR-V", refusal(compile(SQUARE)).message)
    end

    @testset "threads give the same bytes while garbage is collected" begin
        tasks = [Threads.@spawn [compile(SQUARE) for _ in 1:100] for _ in 1:4]
        foreach(_ -> GC.gc(false), 1:10)
        @test all(==(compile(SQUARE)), reduce(vcat, fetch.(tasks)))
    end

    @testset "the switch" begin
        report() = sprint(SPIRVGen.versioninfo)
        @test occursin(SPIRVGen.library_version(), report())
        SPIRVGen.enable!(; fallback=true, optimize=false)
        @test occursin("Fallback: on\nOptions: --no-optimize\n", report())
        @test_throws ArgumentError SPIRVGen.enable!(; fallback=false, driver="a;b")
        SPIRVGen.disable!()
        @test !SPIRVGen.is_active("OpenCL")
        SPIRVGen.enable!()
        @test SPIRVGen.is_active("OpenCL") && SPIRVGen.is_active("KernelAbstractions")
        @test occursin("Fallback: on\nKernels", report())
        SPIRVGen.enable!(; fallback=false)
    end

    @testset "the marker, in both spellings of a target's extensions" begin
        marker = SPIRVGen.Marker("OpenCL", "0.1.0+ab", true, ["driver" => "pocl", "feature" => "no-fp64"])
        for extensions in ("", "+SPV_A,-SPV_B", String[], ["SPV_A"])
            marked = SPIRVGen.with_marker(extensions, marker)
            found = SPIRVGen.find_marker(marked)
            @test (found.client, found.library, found.fallback, found.options) == ("OpenCL", "0.1.0+ab", true, marker.options)
            @test SPIRVGen.without_marker(marked) == extensions
            @test SPIRVGen.find_marker(extensions) === nothing
        end
    end

    @testset "everything public has a docstring" begin
        for name in (:CompileError, :compile, :legalize, :inspect, :enable!, :disable!, :compilations, :versioninfo)
            @test haskey(Docs.meta(SPIRVGen), Docs.Binding(SPIRVGen, name))
        end
    end
end
