# A client without a heap has a `malloc` that gives null, and a work-item that allocates just ends.
# No object outlives its work-item or is seen by another, so each can be a private variable of the
# kernel. spirvgen refuses the one case in which that is wrong: an object of a loop that is kept.

@static if has_method(:optimize_module!, Tuple{Job,LLVM.Module}; loss="a kernel that allocates an object may end without a word")
    function GPUCompiler.optimize_module!(@nospecialize(job::Job), mod::LLVM.Module)
        job.config.kernel && is_marked(job) && allocate_privately!(mod)
        return invoke(GPUCompiler.optimize_module!, Tuple{CompilerJob{SPIRVCompilerTarget},LLVM.Module}, job, mod)
    end
end

const OBJECT_ALIGNMENT = 16

function allocate_privately!(mod::LLVM.Module)::Nothing
    any(is_null_malloc, functions(mod)) || return
    run_passes!(mod, "globaldce")
    mallocs = filter(is_null_malloc, functions(mod))
    isempty(mallocs) && return

    # An object may be returned, so only the kernel's own frame lives long enough. And with no call
    # left, spirvgen sees every place at which an address is kept.
    for f in functions(mod)
        API.LLVMIsDeclaration(f) == 0 && is_used(f) && !(f in mallocs) || continue
        API.LLVMRemoveEnumAttributeAtIndex(f, FUNCTION_INDEX, attribute_kind("noinline"))
        add_attribute!(f, "alwaysinline")
    end
    run_passes!(mod, "always-inline,globaldce")

    for malloc in filter(is_null_malloc, functions(mod)), call in users(malloc)
        replace_by_variable!(call)
    end
    run_passes!(mod, "function(sroa,early-cse,simplifycfg),globaldce")
    any(f -> any(reads_type_tag, instructions(f)), functions(mod)) && throw(CompileError("""
        cannot compile a kernel that allocates an object and asks for a type at run time: objects on a device do not carry \
        their type. Give each variable and field a concrete type."""))
    return
end

function is_null_malloc(f::Value)::Bool
    startswith(name(f), "gpu_malloc") || return false
    returns = filter(instruction -> API.LLVMIsAReturnInst(instruction) != C_NULL, instructions(f))
    return !isempty(returns) && all(exit -> API.LLVMIsNull(operand(exit, 1)) != 0, returns)
end

function replace_by_variable!(call::Value)::Nothing
    type = API.LLVMTypeOf(call)
    address = build_before(call) do builder
        variable = API.LLVMBuildArrayAlloca(builder, API.LLVMInt8TypeInContext(API.LLVMGetTypeContext(type)), last(arguments(call)), "object")
        API.LLVMSetAlignment(variable, OBJECT_ALIGNMENT)
        # Before Julia 1.12 a `Ptr` is an integer.
        API.LLVMBuildPointerCast(builder, variable, type, "")
    end
    API.LLVMReplaceAllUsesWith(call, address)
    API.LLVMInstructionEraseFromParent(call)
end

function reads_type_tag(instruction::Value)::Bool
    API.LLVMIsALoadInst(instruction) == C_NULL && return false
    context = API.LLVMGetTypeContext(API.LLVMTypeOf(instruction))
    access = API.LLVMGetMetadata(instruction, API.LLVMGetMDKindIDInContext(context, "tbaa", sizeof("tbaa")))
    access == C_NULL && return false
    size = Ref{Cuint}()
    class = API.LLVMGetMDString(operand(operand(access, 1), 1), size)
    return class != C_NULL && unsafe_string(Ptr{UInt8}(class), size[]) == "jtbaa_tag"
end
