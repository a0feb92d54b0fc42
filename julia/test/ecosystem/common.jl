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
