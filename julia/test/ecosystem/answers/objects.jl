# Small objects that Julia would put on the heap.

function one_hot(k)
    m = zeros(MVector{4,Int})
    m[k] = 5
    return Tuple(m)
end

@noinline bump!(counter, by) = (counter[] += by; nothing)
@noinline move!(to, from) = (to[] += from[]; from[] = 0; nothing)
@noinline new_counter(start) = Ref(start)

function lent(x)
    counter = Ref(x)
    bump!(counter, 3)
    return counter[]
end

function returned(x)
    a, b = new_counter(x), new_counter(2x)
    bump!(a, 1)
    return a[], b[]
end

function one_per_round(n)
    total = Ref(0)
    for i in 1:n
        move!(total, new_counter(i))
    end
    return total[]
end

mutable struct Link
    value::Int
    next::Link
    Link(value) = new(value)
end

@noinline linked(value, next) = (link = Link(value); link.next = next; link)

function nested(x)
    return linked(1, linked(x, Link(7))).next.value
end

function list(n)
    head = Link(0)
    for i in 1:n
        head = linked(i, head)
    end
    return head.next.next.value
end

@noinline either(x) = x > 1 ? Ref(x) : Ref(Float32(x))
type_at_run_time(x) = either(x) isa Base.RefValue{Int}

@kernel function private_kernel!(out, @Const(indices))
    i = @index(Global)
    scratch = @private Int (4,)
    for k in 1:4
        scratch[k] = 10k + i
    end
    @synchronize
    out[i] = scratch[indices[i]]
end

@testset "small objects" begin
    inputs = combinations([1, 2, 3, 4])
    @testset "$f" for f in (one_hot, lent, returned, one_per_round, nested)
        @test equals_host(f, inputs)
    end
    @test launch(private_kernel!, zeros(Int, 4), [4, 1, 3, 2])[1] == [41, 12, 33, 24]

    # These need a real heap.
    function right_or_refused(f, inputs)
        try
            return on_device(f, inputs) == map(Base.splat(f), inputs)
        catch error
            return error isa Union{SPIRVGen.CompileError,CLIENT.GPUCompiler.InvalidIRError}
        end
    end
    @test right_or_refused(list, combinations([3, 5]))
    @test right_or_refused(type_at_run_time, inputs)
end
