/* A client of libspirv's interface.

       client check MODULE                          calls every function, rightly and wrongly
       client MAJOR MINOR EXTENSIONS LEVEL IN OUT...  compiles each IN to its OUT */
#include "libspirv.h"

#include <stdint.h>
#include <string.h>

#include "common.h"

typedef struct {
    int count;
    SPIRVDiagnosticSeverity severity;
    char text[200];
} Heard;

static void listen(SPIRVDiagnosticSeverity severity, const char *message, void *context) {
    Heard *heard = (Heard *)context;
    heard->count++;
    heard->severity = severity;
    snprintf(heard->text, sizeof heard->text, "%s", message);
}

static void check_failure(const char *module, size_t length, const SPIRVCompileOptions *options, const char *cause) {
    Heard heard = {0, SPIRVDSNote, ""};
    SPIRVMemoryBufferRef spirv = (SPIRVMemoryBufferRef)&heard;
    char *message = NULL;
    CHECK(SPIRVCompile(module, length, options, listen, &heard, &spirv, &message) == 1);
    CHECK(spirv == NULL && message && strstr(message, cause));
    CHECK(heard.count == 1 && heard.severity == SPIRVDSError && strstr(message, heard.text) == message);
    SPIRVDisposeMessage(message);
    CHECK(SPIRVCompile(module, length, options, NULL, NULL, NULL, NULL) == 1);
}

static void check_bad_input(const char *module, size_t length) {
    static const struct {
        SPIRVCompileOptions options;
        const char *cause;
    } bad[] = {
        {{0, 0, 0, NULL, 2}, "spirv32"},
        {{1, 1, 7, NULL, 2}, "`1.7`"},
        {{1, 0, 1, NULL, 2}, "`0.1`"},
        {{1, 0, 0, NULL, 4}, "level 4"},
        {{1, 0, 0, NULL, -1}, "level -1"},
        {{1, 0, 0, "+SPV_INTEL_subgroups,+SPV_KHR_colour", 2}, "`SPV_KHR_colour`"},
        {{1, 0, 0, "-SPV_INTEL_subgroups", 2}, "`-SPV_INTEL_subgroups`"},
        {{1, 0, 0, "\xff", 2}, "unknown SPIR-V extension"},
        {{1, 0, 0, "+spirvgen:driver", 2}, "NAME=VALUE"},
        {{1, 0, 0, "+spirvgen:driver=abacus", 2}, "`abacus`"},
    };
    const SPIRVCompileOptions good = {1, 0, 0, "", 2};
    const char *stripped = "declare void @f()\n"
                           "define void @julia_helper() { call void @f() ret void }\n"
                           "define spir_kernel void @_Z4stepv() { call void @julia_helper() ret void }";
    for (size_t at = 0; at < sizeof bad / sizeof *bad; at++) check_failure(module, length, &bad[at].options, bad[at].cause);
    check_failure(module, length, NULL, "options are NULL");
    check_failure(NULL, length, &good, "module is NULL");
    check_failure(NULL, 0, &good, "empty");
    check_failure(module, length / 8 * 4, &good, "bitcode");
    check_failure("not LLVM", 8, &good, "LLVM text");
    check_failure(stripped, strlen(stripped), &good, " [1] julia_helper\n [2] kernel step (_Z4stepv)\n");
}

static void check_success(const char *module, size_t length) {
    const SPIRVCompileOptions quiet = {1, 1, 2, NULL, 2}, talking = {1, 0, 0, "+spirvgen:print-after=import", 2};
    Heard heard = {0, SPIRVDSError, ""};
    SPIRVMemoryBufferRef spirv = NULL;
    char *message = heard.text;
    CHECK(SPIRVCompile(module, length, &quiet, listen, &heard, &spirv, &message) == 0);
    CHECK(message == NULL && heard.count == 0);
    const uint32_t *words = (const uint32_t *)(const void *)SPIRVGetBufferStart(spirv);
    CHECK(SPIRVGetBufferSize(spirv) > 20 && words[0] == 0x07230203 && words[1] == 0x00010200);
    SPIRVDisposeMemoryBuffer(spirv);

    CHECK(SPIRVCompile(module, length, &talking, listen, &heard, NULL, NULL) == 0);
    CHECK(heard.count == 1 && heard.severity == SPIRVDSNote && strstr(heard.text, "; after import"));

    CHECK(SPIRVGetBufferStart(NULL) == NULL && SPIRVGetBufferSize(NULL) == 0);
    SPIRVDisposeMemoryBuffer(NULL);
    SPIRVDisposeMessage(NULL);
}

static void check_queries(const char *module, size_t length) {
    size_t count = 0;
    const char **names = SPIRVGetExtensions(&count);
    CHECK(count > 10 && names == SPIRVGetExtensions(NULL));
    for (size_t at = 0; at < count; at++) {
        const SPIRVCompileOptions options = {1, 0, 0, names[at], 0};
        CHECK(SPIRVCompile(module, length, &options, NULL, NULL, NULL, NULL) == 0);
    }
    CHECK(strncmp(SPIRVGetDataLayout(1), "e-i64:64-", 9) == 0 && strstr(SPIRVGetDataLayout(0), "-p:32:32-"));
    unsigned major = 0, minor = 1000, patch = 1000;
    SPIRVGetLLVMVersion(&major, &minor, &patch);
    SPIRVGetLLVMVersion(NULL, NULL, NULL);
    CHECK(major == 22 && minor < 1000 && patch < 1000);
}

/* Answers by the level: 0 with a module of its own, 1 with a refusal, and otherwise not at all. */
static struct SpirvgenResult *intercept(const char *module, size_t length, const SPIRVCompileOptions *options,
                                        SPIRVDiagnosticCallback handler, void *context) {
    CHECK(module && length > 8 && (handler == NULL) == (context == NULL));
    if (options->OptLevel > 1) return NULL;
    return spirvgen_result_new(options->OptLevel, module, 8, options->OptLevel ? "not mine" : NULL);
}

static void check_interceptor(const char *module, size_t length) {
    const SPIRVCompileOptions answered = {0, 0, 0, "+SPV_KHR_colour", 0}, refused = {1, 0, 0, "", 1};
    SPIRVMemoryBufferRef spirv = NULL;
    spirvgen_intercept(intercept);
    CHECK(SPIRVCompile(module, length, &answered, NULL, NULL, &spirv, NULL) == 0);
    CHECK(SPIRVGetBufferSize(spirv) == 8 && memcmp(SPIRVGetBufferStart(spirv), module, 8) == 0);
    SPIRVDisposeMemoryBuffer(spirv);
    check_failure(module, length, &refused, "not mine");
    check_success(module, length);
    spirvgen_intercept(NULL);
    CHECK(SPIRVCompile(module, length, &refused, NULL, NULL, NULL, NULL) == 0);
}

static void compile(const SPIRVCompileOptions *options, const char *in, const char *out) {
    size_t length;
    char *module = (char *)read_file(in, &length), *message;
    SPIRVMemoryBufferRef spirv;
    if (SPIRVCompile(module, length, options, NULL, NULL, &spirv, &message) != 0) {
        fprintf(stderr, "%s: %s\n", in, message);
        exit(1);
    }
    free(module);
    FILE *file = fopen(out, "wb");
    CHECK(file && fwrite(SPIRVGetBufferStart(spirv), SPIRVGetBufferSize(spirv), 1, file) == 1 && fclose(file) == 0);
    SPIRVDisposeMemoryBuffer(spirv);
}

int main(int argc, char **argv) {
    if (argc == 3) {
        size_t length;
        char *module = (char *)read_file(argv[2], &length);
        check_bad_input(module, length);
        check_success(module, length);
        check_queries(module, length);
        check_interceptor(module, length);
        free(module);
        return 0;
    }
    CHECK(argc >= 7 && argc % 2 == 1);
    const SPIRVCompileOptions options = {1, (unsigned)atoi(argv[1]), (unsigned)atoi(argv[2]), argv[3], atoi(argv[4])};
    for (int at = 5; at < argc; at += 2) compile(&options, argv[at], argv[at + 1]);
    return 0;
}
