using SPIRVGen, Test

"`f()`, after a test that it made spirvgen compile a kernel."
function through_spirvgen(f::Function)
    before = SPIRVGen.compilations()
    result = f()
    @test SPIRVGen.compilations() > before
    return result
end

"`f()`, after a test that spirvgen compiled nothing for it."
function without_spirvgen(f::Function)
    before = SPIRVGen.compilations()
    result = f()
    @test SPIRVGen.compilations() == before
    return result
end

function print_versions(packages::Module...)
    println(join(("$package $(pkgversion(package))" for package in packages), ", "))
    SPIRVGen.versioninfo()
end

"What the kernels of `f` print. `f` waits for them."
function device_output(f::Function)::String
    mktemp() do path, io
        redirect_stdout(io) do
            f()
            Libc.flush_cstdio()
        end
        read(path, String)
    end
end

"Whether an exception in a kernel of `f` is thrown on the host, or printed with its `kind` if `client` has no mailbox."
function reports(f::Function, client::Module, kind::Union{String,Regex})::Bool
    isdefined(client, :KernelException) || return occursin(kind, device_output(f))
    try
        f()
    catch error
        error isa client.KernelException && return true
        rethrow()
    end
    return false
end
