/* The C interface of spirvgen, a SPIR-V back end for Julia's GPU compiler. MIT licence. */

#ifndef SPIRVGEN_H
#define SPIRVGEN_H

/* Generated from src/ffi by `make header`. Do not edit. */

#include <stddef.h>
#include <stdint.h>

/* Statuses. */
#define SPIRVGEN_DONE 0
#define SPIRVGEN_REFUSED 1  /* The module cannot be compiled. */
#define SPIRVGEN_USAGE 2    /* A bad option or argument. */
#define SPIRVGEN_INTERNAL 3 /* A bug in spirvgen. The library is still usable. */

/**
 * Options for any number of calls. Several threads may read one at once.
 */
typedef struct SpirvgenOptions SpirvgenOptions;

/**
 * What a call produced, or why it failed. Release it with `spirvgen_result_free`.
 */
typedef struct SpirvgenResult SpirvgenResult;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The version of this interface: 1. Adding a function or an option does not change it.
 */
uint32_t spirvgen_abi_version(void);

/**
 * The library's version, such as "0.1.0". The string is static.
 */
const char *spirvgen_version(void);

/**
 * A digest of the library's source, to key caches of compiled kernels with. The string is static.
 */
const char *spirvgen_build_id(void);

/**
 * The version of the LLVM that reads modules. The string is static.
 */
const char *spirvgen_llvm_version(void);

/**
 * The default options. Never NULL. Release them with `spirvgen_options_free`.
 */
SpirvgenOptions *spirvgen_options_new(void);

/**
 * Sets one option, such as "spirv-version" to "1.2"; docs/options.md lists them.
 * Returns `SPIRVGEN_DONE` or `SPIRVGEN_USAGE`. The first failure is remembered:
 * every later call with these options gives a result with its message.
 */
int32_t spirvgen_options_set(SpirvgenOptions *options, const char *name, const char *value);

/**
 * Releases options. NULL is ignored.
 */
void spirvgen_options_free(SpirvgenOptions *options);

/**
 * Compiles `length` bytes of LLVM bitcode or text to SPIR-V. NULL options mean the defaults.
 * The result is never NULL, and does not refer to `module` or `options`.
 */
SpirvgenResult *spirvgen_compile(const uint8_t *module, size_t length, const SpirvgenOptions *options);

/**
 * Like `spirvgen_compile`, but the data is the legalized module as LLVM text.
 */
SpirvgenResult *spirvgen_legalize(const uint8_t *module, size_t length, const SpirvgenOptions *options);

/**
 * Like `spirvgen_compile`, but the data describes the kernels, what they need from a device
 * and what each pass changed: as text, or as JSON if the option "json" is "true".
 */
SpirvgenResult *spirvgen_inspect(const uint8_t *module, size_t length, const SpirvgenOptions *options);

/**
 * `SPIRVGEN_DONE`, or the kind of failure. A NULL result gives `SPIRVGEN_USAGE`.
 */
int32_t spirvgen_result_status(const SpirvgenResult *result);

/**
 * The output, with its size in bytes in `*length` unless `length` is NULL. Text has no terminator.
 * After a failure, NULL and 0. It lives as long as the result.
 */
const uint8_t *spirvgen_result_data(const SpirvgenResult *result, size_t *length);

/**
 * After a failure, all the errors; otherwise what "print-after" asked for, or "". UTF-8 and never NULL.
 * It lives as long as the result.
 */
const char *spirvgen_result_message(const SpirvgenResult *result);

/**
 * Releases a result. NULL is ignored.
 */
void spirvgen_result_free(SpirvgenResult *result);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SPIRVGEN_H */
