/* A quick, seeded replay of the fuzz targets. fuzz_try() aborts on a bad result or a bad error. */
#include "formats/helpers.h"

#include <stdlib.h>

#define MUTANTS_PER_TARGET 1500

/* In a block of exactly its size, so that a sanitizer sees any read past the end. */
static bool accepts(const char *target, Bytes input, Budget *budget, Error *error)
{
    uint8_t *copy = malloc(input.size + !input.size);
    bool ok =
        fuzz_try(target, (Bytes){memcpy(copy, input.data, input.size), input.size}, budget, error);
    free(copy);
    return ok;
}

static void for_every_seed(void check(const char *target, Bytes seed, int seed_count))
{
    for (const char *const *target = fuzz_targets; *target; target++) {
        Bytes seeds[MAX_SEEDS];
        int count = fuzz_seeds(*target, seeds);
        cr_assert_gt(count, 0, "%s", *target);
        for (int i = 0; i < count; i++) {
            Error error;
            cr_assert(accepts(*target, seeds[i], &FUZZ_BUDGET, &error), "%s %d: %s: %s", *target, i,
                      error.pointer, error.message);
            check(*target, seeds[i], count);
        }
    }
}

/* OBJ has no length, so it may be cut between lines; a text PLY may lose its final newline. */
static void cut_short(const char *target, Bytes seed, int seed_count)
{
    bool must_refuse = strcmp(target, "obj") != 0;
    size_t end = seed.size - (seed.data[seed.size - 1] == '\n');
    for (size_t size = 0; size < end; size += 1 + (size_t)seed_count / 4) {
        Error error;
        if (accepts(target, (Bytes){seed.data, size}, &FUZZ_BUDGET, &error) && must_refuse)
            cr_assert_fail("%s accepted %zu of %zu bytes", target, size, seed.size);
    }
}

Test(robustness, a_file_cut_short_is_refused)
{
    for_every_seed(cut_short);
}

/* Most edits keep the syntax, so that they reach the code behind the parser. */
static void mutate(uint8_t *bytes, size_t size, uint64_t *state)
{
    size_t at = draw(state, (uint32_t)size);
    if (draw(state, 4) == 0) {
        bytes[at] = (uint8_t)draw(state, 256);
        return;
    }
    for (size_t tried = 0; tried < 40 && (bytes[at] < '0' || bytes[at] > '9'); tried++)
        at = (at + 1) % size;
    bytes[at] = (uint8_t) "0123456789\0\x7f\xff"[draw(state, 13)];
}

static void try_mutants(const char *target, Bytes seed, int seed_count)
{
    uint64_t state = seed.size;
    uint8_t *mutant = malloc(seed.size);
    int accepted = 0, count = MUTANTS_PER_TARGET / seed_count;
    for (int i = 0; i < count; i++) {
        Error error;
        memcpy(mutant, seed.data, seed.size);
        for (int edit = 0; edit <= i % 3; edit++)
            mutate(mutant, seed.size, &state);
        accepted += fuzz_try(target, (Bytes){mutant, seed.size}, &FUZZ_BUDGET, &error);
    }
    free(mutant);
    cr_expect(accepted > 0 && accepted < count, "%s accepted %d of %d", target, accepted, count);
}

Test(robustness, mutated_files_give_a_geometry_or_a_clear_error)
{
    for_every_seed(try_mutants);
}

static void fail_arena_allocations(const char *target, Bytes seed, int seed_count)
{
    (void)seed_count;
    for (size_t position = 1;; position++) {
        Budget budget = {.limit = SIZE_MAX, .fail_at = position};
        Error error;
        bool ok = fuzz_try(target, seed, &budget, &error);
        if (!budget.failed)
            return;
        cr_assert(!ok && error.code == ERROR_TOO_LARGE, "%s, allocation %zu: %s", target, position,
                  error.message);
    }
}

Test(robustness, failing_each_arena_allocation_gives_an_error)
{
    for_every_seed(fail_arena_allocations);
}

static size_t allocations_left;

static void *allocate_or_fail(size_t size)
{
    return --allocations_left ? malloc(size) : NULL;
}

static void fail_json_allocations(const char *target, Bytes seed, int seed_count)
{
    (void)seed_count;
    /* Its job is the "job" target's first seed. */
    if (strcmp(target, "export") == 0)
        return;
    cJSON_InitHooks(&(cJSON_Hooks){allocate_or_fail, free});
    for (size_t position = 1;; position++) {
        Error error;
        allocations_left = position;
        bool ok = fuzz_try(target, seed, &FUZZ_BUDGET, &error);
        if (allocations_left > 0 && allocations_left <= position)
            break;
        cr_assert_not(ok, "%s, allocation %zu", target, position);
    }
    cJSON_InitHooks(NULL);
}

Test(robustness, failing_each_json_allocation_gives_an_error)
{
    for_every_seed(fail_json_allocations);
}
