/* Capped memory that is freed all at once. Not thread-safe.
 *
 * Failure is sticky: a failed allocation returns NULL, as does every later one on the same budget.
 * So allocate a group of arrays, then call arena_ok() once before touching any of them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct ArenaBlock ArenaBlock;

/* Large blocks kept from job to job, since faulting in fresh pages costs several times a copy. They
 * stay within what a budget has not used, and the system may take their memory back at any time.
 * Start it zeroed. */
typedef struct {
    size_t held;
    ArenaBlock *newest;
    bool has_huge_heap;
    /* Optional: zeroes memory on several threads. */
    void (*clear)(void *threads, void *memory, size_t bytes);
    void *threads;
} SpareBlocks;

/* Keeps the newest, up to this many bytes. */
void spare_blocks_trim(SpareBlocks *spares, size_t most);

/* Has malloc likewise keep the smaller blocks, until malloc_trim(). It holds for the whole process.
 */
void spare_blocks_keep_small_ones(void);

/* For a process that runs one job and ends: faults in those smaller blocks as huge pages too. */
void heap_prefer_huge_pages(SpareBlocks *spares);

/* One cap, shared by a job's arenas. Start it as {.limit = bytes}. */
typedef struct {
    size_t limit;
    size_t used;
    size_t peak;
    size_t allocations;
    size_t fail_at; /* for tests: the allocation with this number, counted from 1, fails */
    uint8_t junk;   /* for tests: if not 0, what unfilled memory holds */
    double refused; /* bytes asked for by the first failed allocation */
    bool failed;
    SpareBlocks *spares; /* may be NULL */
    /* For arena_spillable(): a folder, or NULL, and the bytes to leave free on its disk. */
    const char *spill_folder;
    uint64_t min_free;
    size_t spilled;
} Budget;

/* Start it as {.budget = &budget}. */
typedef struct {
    Budget *budget;
    ArenaBlock *newest;
} Arena;

typedef ArenaBlock *ArenaMark;

/* Zeroed and aligned to 64 bytes; never NULL on success, even for no items. Overflow fails. */
void *arena_allocate(Arena *arena, size_t count, size_t item_size);
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_allocate(arena, count, sizeof(Type)))
#define ARENA_NEW(arena, Type) ARENA_ARRAY(arena, Type, 1)

/* Saves a pass over a large array. It may hold an earlier job's data, so the caller must write
 * every byte before any is read or returned. */
void *arena_unfilled(Arena *arena, size_t count, size_t item_size);
#define ARENA_UNFILLED(arena, Type, count) ((Type *)arena_unfilled(arena, count, sizeof(Type)))

/* The same, for a result that is written once and read once. Past a quarter of the cap it goes to a
 * nameless file, if there is room, and up to SPILL_CAPS times the cap is then not charged. One that
 * is mostly zero is zeroed, in pages that cost nothing until they are written. */
#define SPILL_CAPS 8
void *arena_spillable(Arena *arena, size_t count, size_t item_size, bool is_mostly_zero);

void *arena_copy(Arena *arena, const void *items, size_t count, size_t item_size);
char *arena_text(Arena *arena, const char *text, size_t length);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Returns `items`, or a larger copy, with room for `wanted` items. Start from NULL and 0. */
void *arena_reserve(Arena *arena, void *items, size_t *capacity, size_t wanted, size_t item_size);

/* False, with ERROR_TOO_LARGE, once any allocation on this budget has failed. */
bool arena_ok(const Arena *arena, Error *error);

/* Counts memory held elsewhere, such as on a device, against the cap until the arena lets go. */
bool arena_charge(Arena *arena, size_t bytes);

/* Releasing frees everything allocated since the mark. */
ArenaMark arena_mark(const Arena *arena);
void arena_release(Arena *arena, ArenaMark mark);
void arena_free(Arena *arena);

/* Borrowed bytes, not terminated. */
typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
