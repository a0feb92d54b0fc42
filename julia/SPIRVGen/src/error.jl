"""
    CompileError

spirvgen refused a module. `message` says what cannot be compiled, where in the Julia source, and
what to do about it. For a kernel, `file` is where its module was saved, and `flags` are the
command-line options that it was compiled with.
"""
struct CompileError <: Exception
    message::String
    file::Union{Nothing,String}
    flags::String
end
CompileError(message::String) = CompileError(message, nothing, "")

function Base.showerror(io::IO, error::CompileError)
    print(io, "SPIRVGen.CompileError: ")
    for (index, line) in enumerate(eachsplit(rstrip(error.message), '\n'))
        index > 1 && println(io)
        print_as_trace(io, line)
    end
    if error.file !== nothing
        print(io, "\n\nThe module was saved. To report a bug, attach it. To reproduce the error:\n")
        print(io, "    spirvgen compile ", Base.shell_escape(error.file), " -o kernel.spv ", error.flags)
    end
end

function print_as_trace(io::IO, line::AbstractString)
    frame = match(r"^( *\[\d+\] )(.*)", line)
    if frame !== nothing
        print(io, frame[1])
        printstyled(io, frame[2]; bold=true)
    elseif startswith(line, r" +@ ")
        printstyled(io, line; color=:light_black)
    else
        print(io, line)
    end
end
