#include "base/arena.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Every allocation is a block of its own, so that sanitizers see each one's bounds. */
struct ArenaBlock {
    ArenaBlock *older;
    size_t charged;
    void *start;   /* of its mapping, or of what the heap gave */
    size_t mapped; /* 0 on the heap */
    size_t room;   /* in a mapped block, with this header */
    bool is_spilled, is_untouched;
};

typedef enum { UNFILLED, ZEROED, UNTOUCHED } Filling;

#define ALIGNMENT ((size_t)64)
#define HUGE_PAGE ((size_t)2 << 20)
_Static_assert(sizeof(ArenaBlock) <= ALIGNMENT, "the header takes one alignment unit");

#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
#define IS_CHECKED true
#else
#define IS_CHECKED false
#endif

static char *next_huge_page(char *address)
{
    return address + (HUGE_PAGE - (uintptr_t)address % HUGE_PAGE) % HUGE_PAGE;
}

/* Fresh pages are already zero, and huge ones cut the cost of first touching them severalfold. */
static ArenaBlock *map_block(size_t bytes, size_t serial)
{
    /* Arrays that all start on a huge page's boundary would compete for the same cache sets. */
    size_t stagger = serial % 61 * 17 * ALIGNMENT;
    size_t mapped = bytes + stagger + HUGE_PAGE;
    char *mapping = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    char *start = next_huge_page(mapping);
    madvise(start, bytes + stagger, MADV_HUGEPAGE);
    ArenaBlock *block = (ArenaBlock *)(start + stagger);
    *block = (ArenaBlock){.start = mapping, .mapped = mapped, .room = bytes};
    return block;
}

/* Whole huge pages only, so that none is split. */
static void advise_pages(char *from, const char *end, int advice)
{
    from = next_huge_page(from);
    if (end > from)
        madvise(from, (size_t)(end - from) / HUGE_PAGE * HUGE_PAGE, advice);
}

/* The best fit that is at most a quarter too large. The excess is given back, since no cap counts
 * it. */
static ArenaBlock *take_spare(SpareBlocks *spares, size_t bytes)
{
    ArenaBlock **link = NULL;
    for (ArenaBlock **at = &spares->newest; *at; at = &(*at)->older)
        if ((*at)->room >= bytes && (*at)->room - bytes <= bytes / 4 &&
            (!link || (*at)->room < (*link)->room))
            link = at;
    if (!link)
        return NULL;
    ArenaBlock *block = *link;
    *link = block->older;
    spares->held -= block->room;
    advise_pages((char *)block + bytes, (char *)block + block->room, MADV_DONTNEED);
    return block;
}

void spare_blocks_trim(SpareBlocks *spares, size_t most)
{
    ArenaBlock **link = &spares->newest;
    for (spares->held = 0; *link && (*link)->room <= most - spares->held; link = &(*link)->older)
        spares->held += (*link)->room;
    while (*link) {
        ArenaBlock *block = *link;
        *link = block->older;
        munmap(block->start, block->mapped);
    }
}

void spare_blocks_keep_small_ones(void)
{
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE);
    mallopt(M_TRIM_THRESHOLD, 32 * HUGE_PAGE);
}

/* The advice holds only for addresses that the heap already has, so it is grown first. */
void heap_prefer_huge_pages(SpareBlocks *spares)
{
    spares->has_huge_heap = true;
    mallopt(M_TOP_PAD, 128 * HUGE_PAGE);
    char *start = sbrk(0);
    void *volatile grown = malloc(HUGE_PAGE);
    advise_pages(start, sbrk(0), MADV_HUGEPAGE);
    free(grown);
}

static void unmap_block(SpareBlocks *spares, ArenaBlock *block)
{
    if (!spares) {
        munmap(block->start, block->mapped);
        return;
    }
    /* The header's page stays, so that the list does. */
    advise_pages((char *)block + ALIGNMENT, (char *)block + block->room, MADV_FREE);
    block->older = spares->newest;
    spares->newest = block;
    spares->held += block->room;
}

/* malloc() is several times as quick as posix_memalign(), but a sanitizer needs exact bounds. */
static ArenaBlock *heap_block(size_t bytes, bool zeroed)
{
    void *start = NULL;
    if (IS_CHECKED ? posix_memalign(&start, ALIGNMENT, bytes) != 0
                   : !(start = malloc(bytes + ALIGNMENT - 1)))
        return NULL;
    ArenaBlock *block =
        memset((char *)start + -(uintptr_t)start % ALIGNMENT, 0, zeroed ? bytes : ALIGNMENT);
    block->start = start;
    return block;
}

static ArenaBlock *new_block(size_t bytes, Filling filling, const Budget *budget)
{
    SpareBlocks *spares = filling == UNTOUCHED ? NULL : budget->spares;
    bool zeroed = filling != UNFILLED;
    /* A mapping's last part is faulted in as small pages, which is much of a short one. */
    size_t least_mapped = spares && spares->has_huge_heap ? 2 * HUGE_PAGE - ALIGNMENT : HUGE_PAGE;
    if (IS_CHECKED || bytes < least_mapped)
        return heap_block(bytes, zeroed);
    ArenaBlock *block = spares ? take_spare(spares, bytes) : NULL;
    if (!block)
        return map_block(bytes, budget->allocations);
    if (zeroed && spares->clear)
        spares->clear(spares->threads, (char *)block + ALIGNMENT, bytes - ALIGNMENT);
    else if (zeroed)
        memset((char *)block + ALIGNMENT, 0, bytes - ALIGNMENT);
    return block;
}

static void *refuse(Budget *budget, double bytes)
{
    if (!budget->failed)
        budget->refused = bytes;
    budget->failed = true;
    return NULL;
}

static void *add_block(Arena *arena, size_t bytes, size_t charge, Filling filling)
{
    Budget *budget = arena->budget;
    size_t room = budget->limit - budget->used;
    if (budget->failed || ++budget->allocations == budget->fail_at || room < ALIGNMENT ||
        charge > room - ALIGNMENT || charge > SIZE_MAX / 2)
        return refuse(budget, (double)charge);
    ArenaBlock *block = new_block(ALIGNMENT + bytes, filling, budget);
    if (!block)
        return refuse(budget, (double)charge);
    block->is_untouched = filling == UNTOUCHED;
    block->older = arena->newest;
    block->charged = ALIGNMENT + charge;
    arena->newest = block;
    budget->used += block->charged;
    if (budget->used > budget->peak)
        budget->peak = budget->used;
    if (budget->spares && budget->spares->held > budget->limit - budget->used)
        spare_blocks_trim(budget->spares, budget->limit - budget->used);
    if (filling == UNFILLED && budget->junk)
        memset((char *)block + ALIGNMENT, budget->junk, bytes);
    return (char *)block + ALIGNMENT;
}

static void *add_items(Arena *arena, size_t count, size_t item_size, Filling filling)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, item_size, &bytes))
        return refuse(arena->budget, (double)count * (double)item_size);
    return add_block(arena, bytes, bytes, filling);
}

void *arena_allocate(Arena *arena, size_t count, size_t item_size)
{
    return add_items(arena, count, item_size, ZEROED);
}

void *arena_unfilled(Arena *arena, size_t count, size_t item_size)
{
    return add_items(arena, count, item_size, UNFILLED);
}

/* The disk must also have room for the copy that is stored. Space is claimed now, since a mapping
 * has no way to report a full disk. */
static void *map_file(const Budget *budget, size_t bytes)
{
    int file = open(budget->spill_folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (file < 0)
        return MAP_FAILED;
    struct statvfs disk;
    void *mapping = MAP_FAILED;
    if (fstatvfs(file, &disk) == 0 &&
        (uint64_t)disk.f_bavail * disk.f_frsize >= budget->min_free + budget->spilled + 2 * bytes &&
        fallocate(file, 0, 0, (off_t)bytes) == 0)
        mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return mapping;
}

void *arena_spillable(Arena *arena, size_t count, size_t item_size, bool is_mostly_zero)
{
    Budget *budget = arena->budget;
    double wanted = (double)count * (double)item_size, cap = (double)budget->limit;
    void *mapping = MAP_FAILED;
    if (budget->spill_folder && !budget->failed && (double)budget->used + wanted > cap / 4 &&
        wanted >= (double)HUGE_PAGE && (double)budget->spilled + wanted <= SPILL_CAPS * cap)
        mapping = map_file(budget, ALIGNMENT + count * item_size);
    if (mapping == MAP_FAILED)
        return add_items(arena, count, item_size, is_mostly_zero ? UNTOUCHED : UNFILLED);
    ArenaBlock *block = mapping;
    *block = (ArenaBlock){arena->newest, 0, mapping, ALIGNMENT + count * item_size, 0, true};
    arena->newest = block;
    budget->spilled += block->mapped;
    return (char *)block + ALIGNMENT;
}

bool arena_charge(Arena *arena, size_t bytes)
{
    return add_block(arena, 0, bytes, ZEROED) != NULL;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t item_size)
{
    void *copy = arena_unfilled(arena, count, item_size);
    return copy && count ? memcpy(copy, items, count * item_size) : copy;
}

char *arena_text(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_allocate(arena, length + 1, 1);
    return copy && length ? memcpy(copy, text, length) : copy;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list measuring, printing;
    va_start(measuring, format);
    va_copy(printing, measuring);
    char brief[256];
    size_t size = (size_t)vsnprintf(brief, sizeof brief, format, measuring) + 1;
    char *text = arena_allocate(arena, size, 1);
    if (text && size <= sizeof brief)
        memcpy(text, brief, size);
    else if (text)
        vsnprintf(text, size, format, printing);
    va_end(printing);
    va_end(measuring);
    return text;
}

void *arena_reserve(Arena *arena, void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    if (items && wanted <= *capacity)
        return items;
    size_t grown = *capacity < 8 ? 16 : 2 * *capacity;
    grown = grown < wanted ? wanted : grown;
    void *larger = arena_allocate(arena, grown, item_size);
    if (!larger)
        return NULL;
    if (items)
        memcpy(larger, items, *capacity * item_size);
    *capacity = grown;
    return larger;
}

bool arena_ok(const Arena *arena, Error *error)
{
    const Budget *budget = arena->budget;
    double mebibyte = 1 << 20;
    if (!budget->failed)
        return true;
    return error_set(error, ERROR_TOO_LARGE,
                     "out of memory: the job needs %.1f MiB more with %.1f MiB in use, and its cap "
                     "is %.1f MiB; ask for fewer points or frames",
                     budget->refused / mebibyte, (double)budget->used / mebibyte,
                     (double)budget->limit / mebibyte);
}

ArenaMark arena_mark(const Arena *arena)
{
    return arena->newest;
}

void arena_release(Arena *arena, ArenaMark mark)
{
    while (arena->newest != mark) {
        ArenaBlock *block = arena->newest;
        arena->newest = block->older;
        arena->budget->used -= block->charged;
        arena->budget->spilled -= block->is_spilled ? block->mapped : 0;
        if (block->mapped)
            unmap_block(block->is_spilled || block->is_untouched ? NULL : arena->budget->spares,
                        block);
        else
            free(block->start);
    }
}

void arena_free(Arena *arena)
{
    arena_release(arena, NULL);
}
