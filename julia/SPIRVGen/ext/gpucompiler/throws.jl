# No device looks at a thrown value, yet Julia builds it: with strings that do not compile, and with
# references that force a kernel's own objects onto the heap. This drops that work. For a client with
# no mailbox to report exceptions through, it prints the exception's type.

"The addresses of the Julia objects behind a module's variables, by name."
const Constants = Dict{String,Ptr{Cvoid}}

# The functions of Julia's runtime that throw one type of exception.
const RUNTIME_THROWS = ["ijl_bounds_error" => "BoundsError", "ijl_error" => "ErrorException", "ijl_type_error" => "TypeError",
                        "ijl_undefined_var_error" => "UndefVarError"]
const RUNTIME_EXCEPTIONS = Dict("jl_diverror_exception" => "DivideError", "jl_undefref_exception" => "UndefRefError",
                                "jl_memory_exception" => "OutOfMemoryError", "jl_nothing" => "`nothing`")
const UNKNOWN_KIND = "An exception"

# Later versions drop the values themselves, and their clients have mailboxes.
@static if !isdefined(GPUCompiler, :drop_throw_arguments!) &&
           has_method(:compile_method_instance, Tuple{Job}; loss="an exception may end its work-item without a word")

    function GPUCompiler.compile_method_instance(@nospecialize(job::Job))
        mod, _, constants = result = invoke(GPUCompiler.compile_method_instance, Tuple{CompilerJob}, job)
        is_marked(job) && simplify_throws!(mod, constants, !isdefined(GPUCompiler.runtime_module(job), :KernelException))
        return result
    end
end

function simplify_throws!(mod::LLVM.Module, constants::Constants, prints::Bool)::Nothing
    # Julia keeps each argument in a stack slot, which would count as a use.
    run_passes!(mod, "function(mem2reg,dce)")
    helper_calls = Value[]
    for f in functions(mod), call in last_calls(f)
        kind = thrown_kind(call, constants)
        if kind === nothing
            is_function(callee(call)) && API.LLVMIsDeclaration(callee(call)) == 0 && push!(helper_calls, call)
            continue
        end
        # A client throws `nothing` after it has printed a message of its own.
        announced = kind == RUNTIME_EXCEPTIONS["jl_nothing"] && any(may_print, instructions(API.LLVMGetInstructionParent(call)))
        call = drop_thrown_value!(mod, call)
        prints && !announced && print_before!(mod, call, "ERROR: $kind was thrown in a kernel.\n")
    end
    while any(map(drop_unused_arguments!, helper_calls))
    end
    # Julia exports the stubs of its C calls, which would outlive the code that built a message.
    for variable in follow(API.LLVMGetFirstGlobal(mod), API.LLVMGetNextGlobal)
        startswith(name(variable), r"jlplt_|ccall(lib)?_") && API.LLVMIsDeclaration(variable) == 0 &&
            API.LLVMSetLinkage(variable, API.LLVMInternalLinkage)
    end
end

"The calls in `f` that do not return."
function last_calls(f::Value)::Vector{Value}
    calls = Value[]
    for block in blocks(f)
        exit = API.LLVMGetBasicBlockTerminator(block)
        API.LLVMIsAUnreachableInst(exit) == C_NULL && continue
        call = API.LLVMGetPreviousInstruction(exit)
        call != C_NULL && is_call(call) && name(callee(call)) == "llvm.trap" && (call = API.LLVMGetPreviousInstruction(call))
        call != C_NULL && is_call(call) && push!(calls, call)
    end
    return calls
end

"""
Whether `call` runs a known method with boxed arguments, which no device can. A call that is
dispatched at run time is not one: GPUCompiler must report that.
"""
function is_boxed_call(call::Value)::Bool
    startswith(name(callee(call)), "julia.call") || return false
    return name(operand(call, 1)) == "ijl_invoke" || is_function(operand(call, 1)) && API.LLVMIsDeclaration(operand(call, 1)) == 0
end

"The name of the type that `call`, which does not return, throws. `nothing` if it calls an ordinary function."
function thrown_kind(call::Value, constants::Constants)::Union{Nothing,String}
    target = name(callee(call))
    target == "ijl_throw" && return type_name(operand(call, 1), constants)
    is_boxed_call(call) && return named_kind(constant(operand(call, 2), constants))
    index = findfirst(entry -> startswith(target, entry.first), RUNTIME_THROWS)
    return index === nothing ? nothing : RUNTIME_THROWS[index].second
end

"The value from which `value` was made by casts and loads."
function origin(value::Value)::Value
    while API.LLVMIsACastInst(value) != C_NULL || API.LLVMIsALoadInst(value) != C_NULL || API.LLVMIsAConstantExpr(value) != C_NULL
        value = operand(value, 1)
    end
    return value
end

"The Julia object that `value` is, if it is a known one."
function constant(value::Value, constants::Constants)
    address = get(constants, name(origin(value)), C_NULL)
    return address == C_NULL ? nothing : unsafe_pointer_to_objref(address)
end

kind_of(@nospecialize(type))::String = type isa DataType && isconcretetype(type) && type !== Nothing ? String(nameof(type)) : UNKNOWN_KIND

function type_name(exception::Value, constants::Constants)::String
    source = origin(exception)
    is_call(source) || return get(() -> kind_of(typeof(constant(source, constants))), RUNTIME_EXCEPTIONS, name(source))
    # An allocation and a call of a constructor both have the type there.
    has_type = name(callee(source)) == "julia.gc_alloc_obj" || name(callee(source)) == "julia.call2"
    return has_type ? kind_of(constant(operand(source, 3), constants)) : UNKNOWN_KIND
end

"The first type of exception that the source of a method names."
function named_kind(@nospecialize(instance))::String
    instance isa Core.MethodInstance && isdefined(instance.def, :source) || return UNKNOWN_KIND
    for statement in Base.uncompressed_ir(instance.def).code, part in (statement isa Expr ? statement.args : Any[statement])
        value = part isa GlobalRef && isdefined(part.mod, part.name) ? getglobal(part.mod, part.name) : nothing
        value isa Type && value <: Exception && return kind_of(value)
    end
    return UNKNOWN_KIND
end

function may_print(instruction::Value, depth::Int=4)::Bool
    is_call(instruction) && is_function(callee(instruction)) || return false
    name(callee(instruction)) == "printf" && return true
    return depth > 0 && any(inner -> may_print(inner, depth - 1), instructions(callee(instruction)))
end

"Gives the call that throws, now without the exception."
function drop_thrown_value!(mod::LLVM.Module, call::Value)::Value
    name(callee(call)) == "ijl_throw" || is_boxed_call(call) || return call
    thrower = API.LLVMGetNamedFunction(mod, "ijl_throw")
    if thrower == C_NULL
        void = API.LLVMVoidTypeInContext(API.LLVMGetModuleContext(mod))
        thrower = API.LLVMAddFunction(mod, "ijl_throw", API.LLVMFunctionType(void, C_NULL, 0, false))
    end
    bare = call_before!(call, thrower, Value[null_like(API.LLVMGetParam(thrower, index - 1)) for index in 1:API.LLVMCountParams(thrower)])
    parts = Set(operands(call))
    API.LLVMInstructionEraseFromParent(call)
    erase_parts!(bare, parts)
    return bare
end

"Passes null for the pointers that a function which only throws does not use. Gives whether there were any."
function drop_unused_arguments!(call::Value)::Bool
    helper, parts, keeps_pointer = callee(call), Set{Value}(), false
    for (index, argument) in enumerate(arguments(call))
        is_pointer(argument) && API.LLVMIsNull(argument) == 0 || continue
        if is_used(API.LLVMGetParam(helper, index - 1))
            keeps_pointer = true
            continue
        end
        for kind in map(attribute_kind, ("nonnull", "noundef", "dereferenceable"))
            API.LLVMRemoveEnumAttributeAtIndex(helper, index, kind)
            API.LLVMRemoveCallSiteEnumAttribute(call, index, kind)
        end
        push!(parts, argument)
        API.LLVMSetOperand(call, index - 1, null_like(argument))
    end
    isempty(parts) && return false
    keeps_pointer || erase_parts!(call, parts)
    return true
end

"Erases the instructions right before `throw` that only made `parts`, up to the first that the host could see."
function erase_parts!(throw::Value, parts::Set{Value})::Nothing
    instruction = API.LLVMGetPreviousInstruction(throw)
    while instruction != C_NULL && only_builds(instruction, parts)
        previous = API.LLVMGetPreviousInstruction(instruction)
        if !is_used(instruction)
            union!(parts, operands(instruction))
            API.LLVMInstructionEraseFromParent(instruction)
        elseif API.LLVMIsALoadInst(instruction) != C_NULL || is_call(instruction)
            # It may read what the stores before it write.
            return
        end
        instruction = previous
    end
end

function only_builds(instruction::Value, parts::Set{Value})::Bool
    API.LLVMIsAStoreInst(instruction) == C_NULL || return is_private(operand(instruction, 2))
    if is_call(instruction)
        target = name(callee(instruction))
        startswith(target, r"llvm\.mem(cpy|move|set)") && return is_private(operand(instruction, 1))
        startswith(target, r"llvm\.(lifetime|dbg|julia\.gc_preserve)|julia\.(write_barrier|gc_alloc_obj)") && return true
        returns_in_memory = API.LLVMGetCallSiteEnumAttribute(instruction, 1, attribute_kind("sret")) != C_NULL
        return returns_in_memory ? operand(instruction, 1) in parts : instruction in parts && holds_objects(API.LLVMTypeOf(instruction))
    end
    return all(test -> test(instruction) == C_NULL, (API.LLVMIsAAtomicRMWInst, API.LLVMIsAAtomicCmpXchgInst, API.LLVMIsAFenceInst))
end

const OBJECT_SPACES = 10:13

function holds_objects(type::API.LLVMTypeRef)::Bool
    API.LLVMGetTypeKind(type) == API.LLVMPointerTypeKind && return API.LLVMGetPointerAddressSpace(type) in OBJECT_SPACES
    parts = Vector{API.LLVMTypeRef}(undef, API.LLVMGetNumContainedTypes(type))
    API.LLVMGetSubtypes(type, parts)
    return any(holds_objects, parts)
end

"Whether `pointer` is into a Julia object or a stack slot, which ends with the work-item."
function is_private(pointer::Value)::Bool
    while API.LLVMIsAGetElementPtrInst(pointer) != C_NULL || API.LLVMIsABitCastInst(pointer) != C_NULL
        pointer = operand(pointer, 1)
    end
    return API.LLVMIsAAllocaInst(pointer) != C_NULL || holds_objects(API.LLVMTypeOf(pointer))
end

const CONSTANT_SPACE = 2

function print_before!(mod::LLVM.Module, instruction::Value, text::String)::Nothing
    context = API.LLVMGetModuleContext(mod)
    format = replace(text, '%' => "%%")
    bytes = API.LLVMConstStringInContext(context, format, sizeof(format), false)
    variable = API.LLVMAddGlobalInAddressSpace(mod, API.LLVMTypeOf(bytes), "", CONSTANT_SPACE)
    API.LLVMSetInitializer(variable, bytes)
    API.LLVMSetGlobalConstant(variable, true)
    API.LLVMSetLinkage(variable, API.LLVMPrivateLinkage)
    API.LLVMSetUnnamedAddr(variable, true)

    string_type = API.LLVMPointerType(API.LLVMInt8TypeInContext(context), CONSTANT_SPACE)
    printf = API.LLVMGetNamedFunction(mod, "printf")
    if printf == C_NULL
        printf = API.LLVMAddFunction(mod, "printf", API.LLVMFunctionType(API.LLVMInt32TypeInContext(context), [string_type], 1, true))
        add_attribute!(printf, "nobuiltin")
    end
    call_before!(instruction, printf, [API.LLVMConstPointerCast(variable, string_type)])
    return
end
