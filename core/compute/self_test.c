#include "compute/self_test.h"

#include "base/clock.h"
#include "compute_self_test_kernels.h"
#include "lib/random.h"

#define ITEMS 16384
#define ROUNDS 16
#define TIMED_LAUNCHES 3
#define EXPECTED_HASH 0xe600c165U

static bool judge(const uint32_t *hashes, const float *roots, SelfTest *test, Error *error)
{
    uint32_t hash = 0;
    for (int i = 0; i < ITEMS; i++) {
        if (!(abs_f(roots[i] * roots[i] - (float)i) <= 1e-5f * (float)i))
            return error_set(error, ERROR_DEVICE, "the test kernel gave %g as the root of %d",
                             roots[i], i);
        hash = random_key(hash, hashes[i]);
    }
    test->same_bytes = hash == EXPECTED_HASH;
    return true;
}

static bool measure(Device *device, Arena *arena, SelfTest *test, Error *error)
{
    uint32_t *hashes = ARENA_ARRAY(arena, uint32_t, ITEMS);
    float *roots = ARENA_ARRAY(arena, float, ITEMS);
    Buffer *hash_buffer = device_output(device, hashes, ITEMS * sizeof *hashes);
    Buffer *root_buffer = device_output(device, roots, ITEMS * sizeof *roots);
    test->seconds = INFINITY;
    /* The quickest, since the first includes compiling. */
    for (int i = 0; i < TIMED_LAUNCHES; i++) {
        double start = clock_seconds();
        launch_self_test(device, ITEMS, ROUNDS, 1e-35f, hash_buffer, root_buffer);
        device_download_later(device, hash_buffer);
        if (!device_download(device, root_buffer, error))
            return false;
        double seconds = clock_seconds() - start;
        test->seconds = seconds < test->seconds ? seconds : test->seconds;
    }
    return judge(hashes, roots, test, error);
}

bool self_test_run(Device *device, SelfTest *test, Error *error)
{
    Budget budget = {.limit = (size_t)1 << 24};
    Arena arena = {.budget = &budget};
    device_begin(device, &budget);
    bool ok = measure(device, &arena, test, error);
    device_end(device);
    arena_free(&arena);
    return ok;
}
