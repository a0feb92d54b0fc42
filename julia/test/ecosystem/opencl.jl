# OpenCL.jl on PoCL.

using OpenCL, pocl_jll, KernelAbstractions, StaticArrays
using OpenCL: GPUCompiler

cl.platform!("pocl")

# This kernel is cached from before SPIRVGen is loaded.
increment(array) = (array[1] += 1; nothing)
const stock_increment = @opencl launch = false increment(CLArray([0]))
const stock_world = Base.get_world_counter()

include("common.jl")

const BACKEND, CLIENT = OpenCLBackend(), OpenCL
const FLOATS = "cl_khr_fp16" in cl.device().extensions ? (Float16, Float32, Float64) : (Float32, Float64)

finished(f::Function) = () -> (f(); cl.finish(cl.queue()))

matches_host(f::Function, arrays::Array...; same=isequal) =
    same(collect(through_spirvgen(() -> to_host(f(CLArray.(arrays)...)))), collect(f(arrays...)))
to_host(value) = value isa CLArray ? Array(value) : value

@kernel function laplacian!(out, @Const(field))
    i, j = @index(Global, NTuple)
    out[i, j] = field[i, j + 1] + field[i + 2, j + 1] + field[i + 1, j] + field[i + 1, j + 2] - 4field[i + 1, j + 1]
end

function rotate(out, input, indices)
    item = get_local_id()
    shared = CLLocalArray(Int, (8,))
    shared[item] = input[indices[item]]
    work_group_barrier(OpenCL.LOCAL_MEM_FENCE)
    out[item] = shared[mod1(item + 1, 8)]
    return
end

@noinline fibonacci(n) = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2)
const FIBONACCI_LINE = @__LINE__() - 1
recursive(array) = (array[1] = fibonacci(array[1]); nothing)

add_one(array) = (OpenCL.@atomic array[1] += 1f0; nothing)

one_hot_sum(k) = (m = zeros(MVector{4,Int}); m[k] = 5; sum(m))

halve(array) = (array[1] /= 2; nothing)

@testset verbose = true "OpenCL.jl" begin
    edges = [typemin(Int), -3, -1, 0, 1, 2^32, 3^39, typemax(Int)]

    @testset "mapreduce" begin
        floats = Float32.(reshape(1:(300 * 70), 300, 70) .% 17 .- 9)
        @test matches_host(sum, vec(floats))
        @test matches_host(array -> sum(array; dims=2), floats)
        @test matches_host(array -> mapreduce(abs2, max, array), floats)
        @test matches_host(findmax, vec(floats))
    end

    @testset "Int128" begin
        @test matches_host(sum, Int128.(1:1000) .^ 9)
        @test matches_host(array -> map(i -> (i, Int128(i)), array), edges)
        wide = Int128.(edges) .* 5^20
        @test matches_host(sum, repeat(wide, 1000))
        @test matches_host(array -> array .÷ 7 .+ array .* array .>> 70, wide)
    end

    @testset "the opening of the manual" begin
        @test matches_host(array -> maximum(abs, array), [1, NaN])
        @test matches_host(array -> round.(array), [2.5])
        @test matches_host(array -> array .+ 1 // 2, [1 // 3])
        @test matches_host(array -> one_hot_sum.(array), [2])
    end

    @testset "widemul" begin
        @test matches_host((a, b) -> widemul.(a, b), edges, reverse(edges))
        @test matches_host((a, b) -> widemul.(a, b), edges .% UInt, reverse(edges) .% UInt)
    end

    @testset "Rational comparison" begin
        fractions = [1 // 3, -2 // 7, typemax(Int) // (typemax(Int) - 1), (typemax(Int) - 1) // (typemax(Int) - 2)]
        @test matches_host((a, b) -> a .< b, fractions, reverse(fractions))
    end

    @testset "checked arithmetic" begin
        @test matches_host((a, b) -> Base.mul_with_overflow.(a, b), edges, circshift(edges, 1))
        @test matches_host((a, b) -> Base.checked_add.(Base.checked_mul.(a, b), a), [3, -2^31, 0], [5, 2^31, -1])
        @test reports(finished(() -> Base.checked_mul.(CLArray([2^40]), CLArray([2^40]))), OpenCL, "overflow")
    end

    @testset "a KernelAbstractions stencil" begin
        field = Float32[i^2 * j for i in 1:21, j in 1:15]
        out = CLArray(zeros(Float32, 19, 13))
        through_spirvgen(() -> laplacian!(OpenCLBackend(), (8, 4))(out, CLArray(field); ndrange=size(out)))
        @test Array(out) == [2(j + 1) for _ in 1:19, j in 1:13]
    end

    @testset "a bounds error before a barrier" begin
        out, input, indices = CLArray(fill(-1, 8)), CLArray(collect(10:10:80)), CLArray([1, 2, 3, 99, 5, 6, 7, 8])
        rotation() = through_spirvgen(() -> @opencl global_size = 8 local_size = 8 rotate(out, input, indices))
        @test reports(finished(rotation), OpenCL, r"\A[^\n]*Out-of-bounds[^\n]*\n\z")
        # Work-item 4 has no effect, so work-item 3 reads a slot that nobody wrote.
        @test Array(out)[[1, 2, 4, 5, 6, 7, 8]] == [20, 30, -1, 60, 70, 80, 10]
    end

    @testset "OpenCL.jl's own `@atomic` at a NaN" begin
        array = CLArray([NaN32])
        through_spirvgen(() -> @opencl global_size = 4 add_one(array))
        @test isnan(only(Array(array)))
    end

    @testset "switching on and off" begin
        array = CLArray([0])
        ours = through_spirvgen(() -> @opencl increment(array))
        @test ours.fun !== stock_increment.fun
        SPIRVGen.disable!()
        @test occursin("OpenCL.jl: off", sprint(SPIRVGen.versioninfo))
        @test without_spirvgen(() -> @opencl increment(array)).fun !== ours.fun
        without_spirvgen(() -> @opencl name = "new_while_off" increment(array))
        SPIRVGen.enable!(; optimize=false)
        @test through_spirvgen(() -> @opencl increment(array)).fun !== ours.fun
        SPIRVGen.enable!()
        @test occursin("OpenCL.jl: on, through GPUCompiler.compile", sprint(SPIRVGen.versioninfo))
        through_spirvgen(() -> @opencl name = "new_while_off" increment(array))
        @test Array(array) == [5]
    end

    job(f, types...; keywords...) =
        GPUCompiler.CompilerJob(GPUCompiler.methodinstance(typeof(f), Tuple{types...}), OpenCL.compiler_config(cl.device(); keywords...))
    vector = CLDeviceArray{Int,1,AS.CrossWorkgroup}

    @testset "the device and the library are in the cache key" begin
        marker = SPIRVGen.find_marker(job(increment, vector).config.target.extensions)
        @test marker.library == SPIRVGen.library_version()
        @test ["driver" => "pocl", "spirv-version" => "1.4", "feature" => "fp64", "feature" => "generic"] ⊆ marker.options
        @test ["feature" => name for name in ("subgroups", "int64-atomics", "atomic-scope-device", "atomic-order-seq-cst")] ⊆ marker.options
        @test (("feature" => "fp32-global-atomic-add") in marker.options) == ("cl_ext_float_atomics" in cl.device().extensions)
        @test Base.get_extension(SPIRVGen, :SPIRVGenOpenCLExt).driver("rusticl", :gpu, 0x1002) == "rusticl"
    end

    @testset "reflection" begin
        array = CLArray([0])
        native = through_spirvgen(() -> sprint(io -> @device_code_native io = io @opencl increment(array)))
        @test occursin(r"OpEntryPoint Kernel .*increment", native)
        text, _ = through_spirvgen(() -> GPUCompiler.JuliaContext(_ -> GPUCompiler.compile(:asm, job(increment, vector))))
        @test occursin(r"OpEntryPoint Kernel .*increment", text)
        @test occursin("OpIAdd", sprint(io -> OpenCL.code_native(io, +, Tuple{Int,Int})))
        @test occursin("increment", only(SPIRVGen.inspect(() -> @opencl increment(array))))
        @test startswith(only(SPIRVGen.inspect(() -> @opencl(increment(array)); json=true)), "{")
    end

    @testset "a refusal" begin
        error = (@test_throws SPIRVGen.CompileError @opencl recursive(CLArray([5]))).value
        @test occursin(Regex("recurs.*fibonacci.*@ \\S*opencl.jl:$FIBONACCI_LINE", "si"), sprint(showerror, error))
        @test_throws error.message SPIRVGen.compile(read(error.file))
    end

    @testset "falling back" begin
        array = CLArray([3.0])
        SPIRVGen.enable!(; features=["no-fp64"], fallback=true)
        without_spirvgen(() -> @test_logs (:warn, r"Falling back.*halve"s) @opencl halve(array))
        @test Array(array) == [1.5]
        SPIRVGen.enable!(; features=["no-fp64"], fallback=false)
        @test_throws SPIRVGen.CompileError @opencl halve(array)
        SPIRVGen.enable!()
    end

    @testset "the hook is never silently absent" begin
        before_load = SPIRVGen.hook_world[] - 1
        @test_logs (:warn, r"world age") Base.invoke_in_world(before_load, SPIRVGen.enable!)
        @test_logs SPIRVGen.enable!()
        @test occursin("KernelAbstractions.jl", sprint(SPIRVGen.versioninfo)) == isdefined(KernelAbstractions, :POCL)
        marked = job(increment, vector)
        # GPUCompiler 1 keeps one runtime for all SPIR-V versions, and warns when it links it into another.
        target = GPUCompiler.SPIRVCompilerTarget(; marked.config.target.version)
        unmarked = GPUCompiler.CompilerJob(marked.source, GPUCompiler.CompilerConfig(target, OpenCL.OpenCLCompilerParams()))
        @test_logs (:warn, r"stock SPIR-V back end") GPUCompiler.JuliaContext(_ -> GPUCompiler.compile(:obj, unmarked))
        # As under a client that compiles in a frozen world age of which SPIRVGen does not know.
        frozen() = GPUCompiler.JuliaContext(_ -> Base.invoke_in_world(stock_world, GPUCompiler.compile, :obj, marked))
        if SPIRVGen.libspirv_jll() === nothing
            @test_throws "Failed to translate" redirect_stderr(frozen, devnull)
        else
            @test_logs (:warn, r"through libspirv") through_spirvgen(frozen)
        end
    end

    include("answers.jl")
end

print_versions(OpenCL, GPUCompiler, OpenCL.LLVM, OpenCL.GPUArrays, KernelAbstractions)
