struct TooLarge <: Exception
    value::Int
end

with_error(x) = x > 1 ? error("too large") : x
with_message(x) = x > 1 ? error("$x is too large") : x
with_assert(x) = (@assert x <= 1; x)
with_own_type(x) = x > 1 ? throw(TooLarge(x)) : x
with_argument_error(x) = x > 1 ? throw(ArgumentError("got $x")) : x
with_division(x) = div(6, 2 - x)
with_conversion(x) = Int(Int32(x * 0.75f0 + 0.25f0))
with_tuple_index(x) = (1, 2, 3)[3x - 2]
with_zero_by_zero(x) = numerator((2 - x) // (2 - x))
with_object_index(x) = sum(one_hot(4x - 3))

@kernel function index_kernel!(out, @Const(matrix), @Const(places))
    i = @index(Global)
    out[i] = matrix[places[i]...]
end

@kernel function rotate_kernel!(out, @Const(input), @Const(indices))
    i = @index(Local)
    shared = @localmem Int (8,)
    shared[i] = input[indices[i]]
    @synchronize
    out[i] = shared[mod1(i + 1, 8)]
end

@testset "exceptions" begin
    cases = [with_error => "ErrorException", with_message => "ErrorException", with_assert => "AssertionError",
             with_own_type => "TooLarge", with_argument_error => "ArgumentError", with_division => "DivideError",
             with_conversion => "InexactError", with_tuple_index => "BoundsError", with_zero_by_zero => "ArgumentError",
             with_object_index => "Out-of-bounds"]
    @testset "$f" for (f, kind) in cases
        @test equals_host(f, [(1,)])
        @test reports(() -> on_device(f, [(1,), (2,)]), CLIENT, kind)
    end

    matrix = [1 2; 3 4]
    index(places) = (out = to_device([0]); index_kernel!(BACKEND, 1)(out, to_device(matrix), to_device(places); ndrange=1); synchronize(BACKEND); Array(out))
    @test index([(1, 2)]) == [2] && index([(4,)]) == [4]
    for places in ([(0,)], [(3, 1)], [(0, 2)])
        @test reports(() -> index(places), CLIENT, "Out-of-bounds")
    end

    @testset "before a barrier" begin
        @test reports(() -> launch(rotate_kernel!, zeros(Int, 8), collect(1:8), [1, 2, 3, 99, 5, 6, 7, 8]), CLIENT, "Out-of-bounds")
    end
end
