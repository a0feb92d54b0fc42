/* spirvgen as a stand-in for libspirv, the library through which GPUCompiler.jl reaches LLVM's SPIR-V back end.
   A program that was built against that library runs with this one. MIT licence. */

#ifndef SPIRVGEN_LIBSPIRV_H
#define SPIRVGEN_LIBSPIRV_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A SPIR-V module. Release it with SPIRVDisposeMemoryBuffer. */
typedef struct SPIRVOpaqueMemoryBuffer *SPIRVMemoryBufferRef;

/* spirvgen sends an error when a call fails, and a note with the IR that the option print-after asks for. */
typedef enum { SPIRVDSError = 0, SPIRVDSWarning = 1, SPIRVDSRemark = 2, SPIRVDSNote = 3 } SPIRVDiagnosticSeverity;

/* Runs on the thread that compiles. The message lives until the callback returns. */
typedef void (*SPIRVDiagnosticCallback)(SPIRVDiagnosticSeverity severity, const char *message, void *context);

typedef struct {
    /* Must not be 0: spirv32 is refused. */
    int Is64Bit;
    /* The SPIR-V version to write, 1.0 to 1.6. 0.0 means 1.4. */
    unsigned VersionMajor, VersionMinor;
    /* NULL, or items with commas between them, which take effect in order. Each may start with "+".
         SPV_...              allows an extension that SPIRVGetExtensions lists
         all                  allows all of those
         spirvgen:NAME=VALUE  sets an option as spirvgen_options_set does */
    const char *Extensions;
    /* 0 only legalizes. 1, 2 and 3 optimize, all alike. */
    int OptLevel;
} SPIRVCompileOptions;

/* Compiles `length` bytes of LLVM bitcode or text. Any number of threads may do so at once.
   On success it returns 0, and sets *spirv to the module and *message to NULL.
   Otherwise it returns 1, and sets *spirv to NULL and *message to all the errors.
   `handler`, `spirv` and `message` may be NULL. Without a handler, notes go to standard error. */
int SPIRVCompile(const char *module, size_t length, const SPIRVCompileOptions *options,
                 SPIRVDiagnosticCallback handler, void *context, SPIRVMemoryBufferRef *spirv, char **message);

/* The module's bytes, aligned for 32-bit words, and their number. A NULL buffer gives NULL and 0. */
const char *SPIRVGetBufferStart(SPIRVMemoryBufferRef buffer);
size_t SPIRVGetBufferSize(SPIRVMemoryBufferRef buffer);

/* Each releases what SPIRVCompile gave, and ignores NULL. */
void SPIRVDisposeMemoryBuffer(SPIRVMemoryBufferRef buffer);
void SPIRVDisposeMessage(char *message);

/* The extensions that the options may name, with their number in *count unless that is NULL. The list is static. */
const char **SPIRVGetExtensions(size_t *count);

/* LLVM's data layout for spirv64 or spirv32. A module that names none gets the first. The string is static. */
const char *SPIRVGetDataLayout(int is_64_bit);

/* The version of the LLVM that reads modules. Any of the pointers may be NULL. */
void SPIRVGetLLVMVersion(unsigned *major, unsigned *minor, unsigned *patch);

/* The rest is spirvgen's own, for a host that has put this library in libspirv's place and still has calls for the
   real one. The interceptor gets the arguments of each SPIRVCompile first, on the thread that compiles. It gives a
   result, which SPIRVCompile releases, or NULL to leave the call to spirvgen. */
typedef struct SpirvgenResult *(*SpirvgenInterceptor)(const char *module, size_t length,
                                                      const SPIRVCompileOptions *options,
                                                      SPIRVDiagnosticCallback handler, void *context);

/* Sets the interceptor of the process. NULL removes it. */
void spirvgen_intercept(SpirvgenInterceptor interceptor);

/* A result with copies of `data` and `message`, which may be NULL. Any status but 0 makes it a refusal. */
struct SpirvgenResult *spirvgen_result_new(int status, const char *data, size_t length, const char *message);

#ifdef __cplusplus
}
#endif

#endif
