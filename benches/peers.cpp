// The two stock back ends as a library, so that they are timed in process on the bytes that spirvgen gets.
// Either may exit or crash on a module: try it in a child process first.

#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <llvm-c/TargetMachine.h>

#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>

// conda-forge's libllvmspirv22 ships no headers.
namespace llvm {
class Module;
bool writeSpirv(Module *, std::ostream &, std::string &error);
}

// Left alone, that entry point turns on every extension, most of which no OpenCL driver takes.
namespace SPIRV {
struct TranslatorOpts { void enableAllExtensions(); };
void TranslatorOpts::enableAllExtensions() {}
}

namespace {

[[noreturn]] void fail(const std::string &message) {
    fprintf(stderr, "%s\n", message.c_str());
    exit(1);
}

std::string take(LLVMMemoryBufferRef buffer) {
    std::string bytes(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMemoryBuffer(buffer);
    return bytes;
}

std::string reader(LLVMModuleRef) { return ""; }

std::string translator(LLVMModuleRef module) {
    LLVMStripModuleDebugInfo(module);
    LLVMSetTarget(module, "spir64-unknown-unknown");
    std::ostringstream out;
    std::string error;
    if (!llvm::writeSpirv(reinterpret_cast<llvm::Module *>(module), out, error)) fail(error);
    return out.str();
}

std::string backend(LLVMModuleRef module) {
    const char *triple = "spirv64v1.4-unknown-unknown";
    LLVMTargetRef target;
    LLVMMemoryBufferRef object;
    char *error;
    LLVMStripModuleDebugInfo(module);
    LLVMSetTarget(module, triple);
    if (LLVMGetTargetFromTriple(triple, &target, &error)) fail(error);
    auto machine =
        LLVMCreateTargetMachine(target, triple, "", "", LLVMCodeGenLevelDefault, LLVMRelocDefault, LLVMCodeModelDefault);
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &error, &object)) fail(error);
    LLVMDisposeTargetMachine(machine);
    return take(object);
}

std::string strip(LLVMModuleRef module) {
    LLVMStripModuleDebugInfo(module);
    return take(LLVMWriteBitcodeToMemoryBuffer(module));
}

// PoCL's CUDA device aborts on any UniformConstant variable, so the formats go with the calls.
std::string silence(LLVMModuleRef module) {
    if (auto print = LLVMGetNamedFunction(module, "printf")) {
        while (auto use = LLVMGetFirstUse(print)) LLVMInstructionEraseFromParent(LLVMGetUser(use));
        LLVMDeleteFunction(print);
    }
    for (LLVMValueRef global = LLVMGetFirstGlobal(module), next; global; global = next) {
        next = LLVMGetNextGlobal(global);
        if (!LLVMGetFirstUse(global)) LLVMDeleteGlobal(global);
    }
    return strip(module);
}

// In the order of `Job` in src/peers.rs.
std::string (*const JOBS[])(LLVMModuleRef) = {reader, translator, backend, strip, silence};

}

extern "C" void peers_initialize() {
    const char *options[] = {"peers", "--spirv-ext=+SPV_EXT_shader_atomic_float_add,+SPV_EXT_shader_atomic_float_min_max"};
    LLVMParseCommandLineOptions(2, options, "");
    LLVMInitializeSPIRVTargetInfo();
    LLVMInitializeSPIRVTarget();
    LLVMInitializeSPIRVTargetMC();
    LLVMInitializeSPIRVAsmPrinter();
}

// Text must have a NUL after its `length` bytes. The output lives until this thread's next call.
extern "C" const char *peers_run(int job, const char *input, size_t length, size_t *output_length) {
    thread_local std::string output;
    auto context = LLVMContextCreate();
    auto buffer = LLVMCreateMemoryBufferWithMemoryRange(input, length, "", false);
    LLVMModuleRef module;
    char *error;
    if (LLVMParseIRInContext2(context, buffer, &module, &error)) fail(error);
    output = JOBS[job](module);
    LLVMDisposeMemoryBuffer(buffer);
    LLVMContextDispose(context);
    *output_length = output.size();
    return output.data();
}
