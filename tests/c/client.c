/* Calls every function of the header, rightly and wrongly, then writes the module in argv[1] as SPIR-V 1.2.
   It is valid C99 and C++. */
#define _POSIX_C_SOURCE 200809L
#include "spirvgen.h"

#include <signal.h>
#include <string.h>

#include "common.h"

static void check_failure(SpirvgenResult *result, int32_t status, const char *cause) {
    size_t length = 1;
    CHECK(spirvgen_result_status(result) == status);
    CHECK(strstr(spirvgen_result_message(result), cause));
    CHECK(spirvgen_result_data(result, &length) == NULL && length == 0);
    spirvgen_result_free(result);
}

static void check_text(SpirvgenResult *result, const char *part) {
    size_t length = 0;
    const uint8_t *data = spirvgen_result_data(result, &length);
    CHECK(spirvgen_result_status(result) == SPIRVGEN_DONE && data == spirvgen_result_data(result, NULL));
    char *text = strndup((const char *)data, length);
    CHECK(strlen(text) == length && strstr(text, part));
    free(text);
    spirvgen_result_free(result);
}

/* The failure sticks, so the module is never compiled with options that the caller did not mean. */
static void check_bad_option(const uint8_t *module, size_t length, const char *name, const char *value,
                             const char *cause) {
    SpirvgenOptions *options = spirvgen_options_new();
    CHECK(spirvgen_options_set(options, name, value) == SPIRVGEN_USAGE);
    CHECK(spirvgen_options_set(options, "driver", "pocl") == SPIRVGEN_DONE);
    check_failure(spirvgen_compile(module, length, options), SPIRVGEN_USAGE, cause);
    spirvgen_options_free(options);
}

static void check_misuse(const uint8_t *module, size_t length) {
    check_failure(spirvgen_compile(NULL, 0, NULL), SPIRVGEN_REFUSED, "empty");
    check_failure(spirvgen_legalize(NULL, length, NULL), SPIRVGEN_USAGE, "NULL");
    check_failure(spirvgen_inspect(module, SIZE_MAX, NULL), SPIRVGEN_USAGE, "out of range");
    check_failure(spirvgen_compile(module, length / 8 * 4, NULL), SPIRVGEN_REFUSED, "bitcode");
    check_failure(NULL, SPIRVGEN_USAGE, "NULL");
    check_bad_option(module, length, "spirv-version", "1.7", "1.7");
    check_bad_option(module, length, "colour", "red", "colour");
    check_bad_option(module, length, NULL, "pocl", "name is NULL");
    check_bad_option(module, length, "driver", NULL, "value is NULL");
    check_bad_option(module, length, "driver", "\xff", "UTF-8");
    CHECK(spirvgen_options_set(NULL, "driver", "pocl") == SPIRVGEN_USAGE);
    spirvgen_options_free(NULL);
}

/* Julia's garbage collector works by SIGSEGV. */
static void check_no_signal_handlers(void) {
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        CHECK(sigaction(number, NULL, &action) == 0);
        CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
    }
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    size_t length, size;
    uint8_t *module = read_file(argv[1], &length);

    CHECK(spirvgen_abi_version() == 1);
    CHECK(strchr(spirvgen_version(), '.') && strlen(spirvgen_build_id()) == 16);
    CHECK(strncmp(spirvgen_llvm_version(), "22.", 3) == 0);
    check_misuse(module, length);

    SpirvgenOptions *options = spirvgen_options_new();
    CHECK(spirvgen_options_set(options, "spirv-version", "1.2") == SPIRVGEN_DONE);
    CHECK(spirvgen_options_set(options, "json", "true") == SPIRVGEN_DONE);
    check_text(spirvgen_legalize(module, length, NULL), "spir_kernel");
    check_text(spirvgen_inspect(module, length, options), "\"kernels\"");
    SpirvgenResult *result = spirvgen_compile(module, length, options);
    /* The result outlives both. */
    spirvgen_options_free(options);
    memset(module, 0, length);
    free(module);

    CHECK(spirvgen_result_status(result) == SPIRVGEN_DONE && spirvgen_result_message(result)[0] == '\0');
    const uint8_t *spirv = spirvgen_result_data(result, &size);
    CHECK(fwrite(spirv, 1, size, stdout) == size);
    spirvgen_result_free(result);
    check_no_signal_handlers();
    return 0;
}
