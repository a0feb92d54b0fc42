/* Makes 10,000 calls of both interfaces on the modules in argv, and fails if the heap grew.
   It prints how many were refused. */
#include "libspirv.h"
#include "spirvgen.h"

#include <malloc.h>

#include "common.h"

enum { WARM_UP = 500, CALLS = 10000, MOST_FILES = 32 };

static size_t heap_in_use(void) {
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 heap = mallinfo2();
#else
    struct mallinfo heap = mallinfo();
#endif
    return (size_t)heap.uordblks + (size_t)heap.hblkhd;
}

static void ignore(SPIRVDiagnosticSeverity severity, const char *message, void *context) {
    (void)severity, (void)message, (void)context;
}

static int libspirv_refuses(int call, const uint8_t *module, size_t length) {
    SPIRVCompileOptions options = {1, 0, 0, call % 7 ? "all" : "+spirvgen:print-after=import", 2};
    SPIRVMemoryBufferRef spirv = NULL;
    char *message = NULL;
    /* What the caller does not take must be released too. */
    int takes = call % 11 != 0;
    int failed = SPIRVCompile((const char *)module, length, &options, ignore, NULL, takes ? &spirv : NULL,
                              takes ? &message : NULL);
    SPIRVDisposeMemoryBuffer(spirv);
    SPIRVDisposeMessage(message);
    return failed;
}

static int is_refused(int call, const uint8_t *module, size_t length) {
    if (call % 3 == 0) return libspirv_refuses(call, module, length);
    SpirvgenOptions *options = spirvgen_options_new();
    spirvgen_options_set(options, "extension", call % 101 ? "SPV_EXT_shader_atomic_float_add" : "a bad name");
    SpirvgenResult *result = call % 13 == 0   ? spirvgen_inspect(module, length, options)
                             : call % 17 == 0 ? spirvgen_legalize(module, length, options)
                                              : spirvgen_compile(module, length, options);
    int32_t status = spirvgen_result_status(result);
    CHECK(status != SPIRVGEN_INTERNAL);
    spirvgen_result_free(result);
    spirvgen_options_free(options);
    return status == SPIRVGEN_REFUSED;
}

int main(int argc, char **argv) {
    int files = argc - 1, refused = 0;
    uint8_t *modules[MOST_FILES];
    size_t lengths[MOST_FILES];
    CHECK(files > 0 && files <= MOST_FILES);
    for (int at = 0; at < files; at++) modules[at] = read_file(argv[at + 1], &lengths[at]);

    for (int call = 0; call < WARM_UP; call++) is_refused(call, modules[call % files], lengths[call % files]);
    size_t before = heap_in_use();
    for (int call = 0; call < CALLS; call++) refused += is_refused(call, modules[call % files], lengths[call % files]);
    size_t after = heap_in_use();

    fprintf(stderr, "%zu bytes in use before, %zu after\n", before, after);
    /* The smallest block, lost at each call on one of the files, would add up to more than this. */
    CHECK(before > 0 && after < before + 4096);
    printf("%d", refused);
    return 0;
}
