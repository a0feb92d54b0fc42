# Makes Julia generate a marked job's code with our overlays and with the host's layout of data.

const NO_OVERLAYS = "`min`, `max`, `round` and the like may differ from the host's"

# A client that names its `method_tables` gets ours on top of them.
@static if all(name -> isdefined(GPUCompiler, name), (:method_table_view, :method_tables, :stack_method_tables, :SHARED_METHOD_TABLE))
    function GPUCompiler.method_table_view(@nospecialize(job::Job))
        is_marked(job) || return invoke(GPUCompiler.method_table_view, Tuple{CompilerJob}, job)
        return GPUCompiler.stack_method_tables(job.world, SPIRVGen.OVERLAYS, GPUCompiler.method_tables(job)..., GPUCompiler.SHARED_METHOD_TABLE)
    end
end

# An older client has a method of `method_table_view`, which hides ours.
@static if has_method(:get_interpreter, Tuple{Job}; loss=NO_OVERLAYS) && has_method(:method_table_view, Tuple{Job}; loss=NO_OVERLAYS)
    function GPUCompiler.get_interpreter(@nospecialize(job::Job))
        stock = invoke(GPUCompiler.get_interpreter, Tuple{CompilerJob}, job)
        is_marked(job) && which(GPUCompiler.method_table_view, Tuple{typeof(job)}).module !== @__MODULE__() || return stock
        try
            view = GPUCompiler.StackedMethodTable(job.world, SPIRVGen.OVERLAYS, GPUCompiler.method_table_view(job))
            return GPUCompiler.GPUInterpreter(stock; method_table_view=Core.Compiler.CachedMethodTable(view))
        catch error
            error isa Union{MethodError,UndefVarError} || rethrow()
            SPIRVGen.warn_once(:overlays, "SPIRVGen does not know this GPUCompiler's `GPUInterpreter`: $NO_OVERLAYS.")
            return stock
        end
    end
end

# GPUCompiler 1 shares inferred code and the runtime library between all targets of a type.
@static if pkgversion(GPUCompiler) < v"2-"
    function GPUCompiler.ci_cache_token(@nospecialize(job::Job))
        stock = invoke(GPUCompiler.ci_cache_token, Tuple{CompilerJob}, job)
        return is_marked(job) ? (stock, typeof(job.config.params)) : stock
    end

    function GPUCompiler.runtime_slug(@nospecialize(job::Job))
        stock = invoke(GPUCompiler.runtime_slug, Tuple{CompilerJob{SPIRVCompilerTarget}}, job)
        marker = find_marker(job)
        return marker === nothing ? stock : "$stock-SPIRVGen$(pkgversion(SPIRVGen))-$(marker.client)-$(job.config.target.version)"
    end
end

const NO_LAYOUT = "a struct with an `Int128` may differ from the host's"

# Julia 1.12 aligns an `Int128` to 16 bytes, and a layout that does not name the type to 8.
@static if Base.datatype_alignment(Int128) == 16 && has_method(:llvm_datalayout, Tuple{SPIRVCompilerTarget}; loss=NO_LAYOUT) &&
           !occursin("i128", GPUCompiler.llvm_datalayout(SPIRVCompilerTarget())) &&
           has_method(:julia_datalayout, Tuple{SPIRVCompilerTarget}; loss=NO_LAYOUT)

    function GPUCompiler.julia_datalayout(target::SPIRVCompilerTarget)
        stock = invoke(GPUCompiler.julia_datalayout, Tuple{GPUCompiler.AbstractCompilerTarget}, target)
        return is_marked(target) ? LLVM.DataLayout(replace(string(stock), "-i64:64" => "-i64:64-i128:128")) : stock
    end
end
