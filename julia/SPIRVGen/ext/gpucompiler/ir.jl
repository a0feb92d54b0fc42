# LLVM's C interface, which stays the same where LLVM.jl's own changes between its versions.

const API = LLVM.API
const Value = API.LLVMValueRef
const Block = API.LLVMBasicBlockRef

function follow(first::T, next::Function)::Vector{T} where {T<:Ptr}
    items = T[]
    while first != C_NULL
        push!(items, first)
        first = next(first)
    end
    return items
end

functions(mod::LLVM.Module)::Vector{Value} = follow(API.LLVMGetFirstFunction(mod), API.LLVMGetNextFunction)
blocks(f::Value)::Vector{Block} = follow(API.LLVMGetFirstBasicBlock(f), API.LLVMGetNextBasicBlock)
instructions(block::Block)::Vector{Value} = follow(API.LLVMGetFirstInstruction(block), API.LLVMGetNextInstruction)
instructions(f::Value)::Vector{Value} = Value[instruction for block in blocks(f) for instruction in instructions(block)]
users(value::Value)::Vector{Value} = map(API.LLVMGetUser, follow(API.LLVMGetFirstUse(value), API.LLVMGetNextUse))
is_used(value::Value)::Bool = API.LLVMGetFirstUse(value) != C_NULL

operand(value::Value, index::Int)::Value = API.LLVMGetOperand(value, index - 1)
operands(value::Value)::Vector{Value} = Value[operand(value, index) for index in 1:API.LLVMGetNumOperands(value)]
arguments(call::Value)::Vector{Value} = operands(call)[1:API.LLVMGetNumArgOperands(call)]

name(value::Value)::String = unsafe_string(API.LLVMGetValueName(value))
is_call(value::Value)::Bool = API.LLVMIsACallInst(value) != C_NULL
is_function(value::Value)::Bool = API.LLVMIsAFunction(value) != C_NULL
callee(call::Value)::Value = API.LLVMGetCalledValue(call)
is_pointer(value::Value)::Bool = API.LLVMGetTypeKind(API.LLVMTypeOf(value)) == API.LLVMPointerTypeKind
null_like(value::Value)::Value = API.LLVMConstNull(API.LLVMTypeOf(value))

const FUNCTION_INDEX = typemax(Cuint)

attribute_kind(attribute::String)::Cuint = API.LLVMGetEnumAttributeKindForName(attribute, sizeof(attribute))

function add_attribute!(f::Value, attribute::String)::Nothing
    context = API.LLVMGetTypeContext(API.LLVMTypeOf(f))
    API.LLVMAddAttributeAtIndex(f, FUNCTION_INDEX, API.LLVMCreateEnumAttribute(context, attribute_kind(attribute), 0))
end

"Calls `build` with a builder that inserts before `instruction`."
function build_before(build::Function, instruction::Value)
    builder = API.LLVMCreateBuilderInContext(API.LLVMGetTypeContext(API.LLVMTypeOf(instruction)))
    try
        API.LLVMPositionBuilderBefore(builder, instruction)
        return build(builder)
    finally
        API.LLVMDisposeBuilder(builder)
    end
end

function call_before!(instruction::Value, f::Value, values::Vector{Value})::Value
    build_before(builder -> API.LLVMBuildCall2(builder, API.LLVMGlobalGetValueType(f), f, values, length(values), ""), instruction)
end

function run_passes!(mod::LLVM.Module, pipeline::String)::Nothing
    options = API.LLVMCreatePassBuilderOptions()
    failure = API.LLVMRunPasses(mod, pipeline, C_NULL, options)
    API.LLVMDisposePassBuilderOptions(options)
    failure == C_NULL || error(unsafe_string(API.LLVMGetErrorMessage(failure)))
    return
end

function bitcode(mod::LLVM.Module)::Vector{UInt8}
    io = IOBuffer()
    write(io, mod)
    return take!(io)
end
