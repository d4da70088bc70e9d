#include "base/arena.h"

#include <criterion/criterion.h>
#include <string.h>

Test(arena, blocks_of_any_size_are_zeroed_and_aligned)
{
    SpareBlocks spares = {0};
    Budget budget = {.limit = 20 << 20, .spares = &spares};
    Arena arena = {.budget = &budget};
    for (size_t size = 0; size < 1 << 24; size = 2 * size + 1) {
        ArenaMark mark = arena_mark(&arena);
        for (int pass = 0; pass < 2; pass++) {
            char *block = arena_allocate(&arena, size, 1);
            cr_assert(block && (uintptr_t)block % 64 == 0);
            cr_assert(size == 0 || (block[0] == 0 && memcmp(block, block + 1, size - 1) == 0));
            memset(block, 0xff, size);
            cr_assert_leq(budget.used + spares.held, budget.limit);
            arena_release(&arena, mark);
        }
    }
    cr_expect_eq(budget.used, 0);
    spare_blocks_trim(&spares, 0);
    cr_expect(spares.held == 0 && !spares.newest);
}

Test(arena, passing_the_cap_is_sticky_and_shared)
{
    Budget budget = {.limit = 1 << 20};
    Arena first = {.budget = &budget}, second = {.budget = &budget};
    Error error;
    cr_assert(arena_allocate(&first, 600000, 1));
    cr_expect_null(arena_allocate(&second, 600000, 1));
    cr_expect_null(arena_allocate(&first, 1, 1));
    cr_expect(!arena_ok(&first, &error) && error.code == ERROR_TOO_LARGE);
    cr_expect(strstr(error.message, "cap is 1.0 MiB"), "%s", error.message);
    arena_free(&first);
}

Test(arena, sizes_that_overflow_fail)
{
    const size_t counts[] = {SIZE_MAX, SIZE_MAX / 8 + 1, (size_t)-3};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        Budget budget = {.limit = SIZE_MAX};
        cr_expect_null(arena_allocate(&(Arena){.budget = &budget}, counts[i], 8));
    }
}

Test(arena, reserving_keeps_the_items)
{
    Budget budget = {.limit = 1 << 20};
    Arena arena = {.budget = &budget};
    int *items = NULL;
    size_t capacity = 0;
    for (int i = 0; i < 1000; i++) {
        items = arena_reserve(&arena, items, &capacity, (size_t)i + 1, sizeof *items);
        items[i] = i;
    }
    for (int i = 0; i < 1000; i++)
        cr_assert_eq(items[i], i);
    cr_expect_lt(budget.allocations, 10);
    arena_free(&arena);
}

Test(arena, a_large_result_spills_to_a_file_up_to_a_limit)
{
    size_t cap = 4 << 20;
    Budget budget = {.limit = cap, .spill_folder = "."};
    Arena arena = {.budget = &budget};
    for (int i = 0; i < SPILL_CAPS / 2 - 1; i++) {
        unsigned char *bytes = arena_spillable(&arena, 2, cap, false);
        cr_assert(bytes && (uintptr_t)bytes % 64 == 0);
        memset(bytes, 7, 2 * cap);
    }
    cr_expect_eq(budget.used, 0);
    cr_expect_null(arena_spillable(&arena, 3, cap, false));
    arena_free(&arena);
    cr_expect_eq(budget.spilled, 0);

    budget = (Budget){.limit = cap, .spill_folder = ".", .min_free = UINT64_MAX / 2};
    cr_expect_null(arena_spillable(&arena, 2, cap, false));
}

Test(arena, a_result_that_is_mostly_zero_holds_nothing_of_an_earlier_job)
{
    SpareBlocks spares = {0};
    for (size_t size = 1000; size < 10000000; size *= 70) {
        Arena arena = {.budget = &(Budget){.limit = SIZE_MAX, .spares = &spares, .junk = 7}};
        memset(arena_spillable(&arena, size, 1, false), 1, size);
        arena_free(&arena);
        const unsigned char *bytes = arena_spillable(&arena, size, 1, true);
        cr_expect(bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
        arena_free(&arena);
    }
    spare_blocks_trim(&spares, 0);
}
