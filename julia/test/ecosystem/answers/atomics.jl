@kernel function update_kernel!(cells, @Const(values))
    i = @index(Global)
    value = values[i]
    Atomix.@atomic cells[1] += value
    Atomix.@atomic cells[2] -= value
    Atomix.@atomic cells[3] *= ifelse(i <= 3, value, one(value))
    Atomix.@atomic max(cells[4], value)
    Atomix.@atomic min(cells[5], value)
    Atomix.@atomic cells[6] = Atomix.@atomic cells[7]
    Atomix.@atomicreplace cells[8] one(value) => value - value
    Atomix.@atomicswap cells[9] = one(value) + one(value)
end

@kernel function extrema_kernel!(cells, @Const(values))
    i = @index(Global)
    Atomix.@atomic max(cells[1], values[i])
    Atomix.@atomic min(cells[2], values[i])
end

@testset "Atomix" begin
    @testset "$T" for T in (Int16, Int32, UInt64, Float32, Float64)
        values = T.(mod1.(2:257, 5))
        cells, _ = launch(update_kernel!, T[0, 5000, 1, 0, 9, 0, 7, 1, 0], values; ndrange=256)
        @test cells == [sum(values), 5000 - sum(values), 24, 5, 1, 7, 7, 0, 2]
    end
    @test all(isnan, launch(extrema_kernel!, [0.0, 0.0], [1, NaN, -1]; ndrange=3)[1])
    @test isequal(launch(extrema_kernel!, [-0f0, 0f0], [0f0, -0f0])[1], [0f0, -0f0])
end
