/* libFuzzer's entry points. ROPEWALK_FUZZ_TARGET names the target; see run.sh. */
#include "base/text.h"
#include "fuzz/targets.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *target;

/* Does nothing if the last argument is not a folder, as when one input is replayed. */
static void write_seeds(const char *folder)
{
    Bytes seeds[MAX_SEEDS];
    for (int i = fuzz_seeds(target, seeds) - 1; i >= 0; i--) {
        char path[4096];
        (void)snprintf(path, sizeof path, "%s/seed-%d", folder, i);
        FILE *file = fopen(path, "wb");
        if (file && (fwrite(seeds[i].data, seeds[i].size, 1, file) != 1 || fclose(file) != 0))
            abort();
    }
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    const char *name = getenv("ROPEWALK_FUZZ_TARGET");
    Error error;
    int position;
    if (!text_choose(name ? name : "", fuzz_targets, "ROPEWALK_FUZZ_TARGET", &position, &error)) {
        (void)fprintf(stderr, "%s\n", error.message);
        exit(2);
    }
    target = fuzz_targets[position];
    write_seeds((*arguments)[*count - 1]);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    fuzz_try(target, (Bytes){data, size}, &FUZZ_BUDGET, &error);
    return 0;
}
