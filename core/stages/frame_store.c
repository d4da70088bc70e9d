#include "stages/frame_store.h"

#include "geometry/geometry.h"
#include "geometry_range_kernels.h"

#include <float.h>
#include <stdatomic.h>
#include <string.h>

#define MOST_STRIPS 4096
#define LEAST_STRIP 16

typedef enum { UNWRITTEN, ON_HOST, ON_DEVICE, COMING_DOWN, ON_BOTH } Place;

/* One series's share of a block. */
typedef struct {
    char *own, *host;
    Buffer *buffer;
    _Atomic Place place;
    bool is_home;
    bool is_checked; /* by the stage */
} Part;

struct Block {
    int count;
    int *keys;
    int pins;
    bool is_spent, is_stale;
    Part *parts;
    Block *next;
};

typedef struct Slot {
    Block *block;
    int index;
} Slot;

bool frame_store_has(const FrameStore *store, int key)
{
    return store->slots && store->slots[key].block && !store->slots[key].block->is_stale;
}

void frame_store_pin(FrameStore *store, int key, int change)
{
    store->slots[key].block->pins += change;
}

static size_t part_bytes(const Series *series, const Block *block)
{
    return array_sample_bytes(&series->array) * (size_t)block->count;
}

static char *bring_down(const Series *series, Block *block)
{
    FrameStore *store = series->store;
    Part *part = &block->parts[series->index];
    if (part->place == ON_HOST || part->place == ON_BOTH)
        return part->host;
    pthread_mutex_lock(&store->lock);
    if (part->place == ON_DEVICE)
        device_download_later(store->device, part->buffer);
    if (part->place != ON_BOTH && !device_finish(store->device, &store->fault))
        memset(part->host, 0, part_bytes(series, block));
    part->place = ON_BOTH;
    pthread_mutex_unlock(&store->lock);
    return part->host;
}

void *series_on_host(const Series *series, int key)
{
    Slot slot = series->store->slots[key];
    return bring_down(series, slot.block) + slot.index * array_sample_bytes(&series->array);
}

static bool is_readable(const FrameStore *store, int key)
{
    return key >= 0 && frame_store_has(store, key) && store->slots[key].block->pins > 0;
}

static void *read_on_host(ArraySource *source, int key)
{
    const Series *series = (Series *)source;
    FrameStore *store = series->store;
    if (is_readable(store, key))
        return series_on_host(series, key);
    pthread_mutex_lock(&store->lock);
    error_set(&store->fault, ERROR_INTERNAL,
              "a later stage read a frame that it had not asked for");
    void *zeros = arena_allocate(store->arena, array_sample_bytes(&series->array), 1);
    pthread_mutex_unlock(&store->lock);
    return zeros;
}

static Buffer *read_on_device(ArraySource *source, int key, const Device *device, size_t *offset)
{
    const Series *series = (Series *)source;
    if (device != series->store->device || !is_readable(series->store, key))
        return NULL;
    Slot slot = series->store->slots[key];
    const Part *part = &slot.block->parts[series->index];
    *offset = slot.index * array_sample_bytes(&series->array);
    return part->place == ON_HOST ? NULL : part->buffer;
}

Array frame_store_add(FrameStore *store, ValueType type, int count, int width, Arena *held_in)
{
    Series *series = ARENA_NEW(store->arena, Series);
    if (!series)
        return (Array){0};
    *series =
        (Series){{&store->frames, read_on_host, read_on_device}, store, store->series_count++};
    static const double any_two[] = {0, 1};
    Frames keys = store->is_live ? (Frames){2, any_two} : store->frames;
    series->limit = FLT_MAX;
    series->array = held_in ? array_unfilled(held_in, type, count, width, PLAIN)
                            : (Array){type, count, width, keys, .source = &series->source};
    series->array.interpolation = type == VALUE_INT ? INTERPOLATION_STEP : INTERPOLATION_LINEAR;
    store->varying_count += !held_in;
    series->next = store->series;
    store->series = series;
    return series->array;
}

Series *series_of(const Array *array)
{
    return (Series *)array->source;
}

static void give_up_spent(FrameStore *store, double spent_before)
{
    for (Block *block = store->blocks; block; block = block->next) {
        if (block->is_spent || block->is_stale || block->pins ||
            store->frames.at[block->keys[block->count - 1]] >= spent_before)
            continue;
        block->is_spent = true;
        for (int i = 0; i < block->count; i++)
            store->slots[block->keys[i]].block = NULL;
    }
}

static Block *find_block(FrameStore *store, int count)
{
    for (Block *block = store->blocks; block; block = block->next)
        if (block->is_spent && block->count == count)
            return block;
    Block block = {.count = count, .next = store->blocks};
    block.keys = ARENA_ARRAY(store->arena, int, count);
    block.parts = ARENA_ARRAY(store->arena, Part, store->series_count);
    Block *added = arena_copy(store->arena, &block, 1, sizeof block);
    return added ? store->blocks = added : NULL;
}

static void place_part(const Series *series, Block *block, char *home)
{
    FrameStore *store = series->store;
    Part *part = &block->parts[series->index];
    if (!home && !part->own)
        part->own = arena_unfilled(store->arena, part_bytes(series, block), 1);
    part->host = home ? home : part->own;
    part->is_home = home != NULL;
    part->place = UNWRITTEN;
    part->is_checked = false;
    if (!part->buffer)
        part->buffer = device_output(store->device, part->host, part_bytes(series, block));
    (home ? device_move_to_result : device_move)(store->device, part->buffer, part->host);
}

static char *home_of(const Series *series, int returned)
{
    if (!series->store->varying_count)
        return series->array.data;
    return series->home && returned >= 0
               ? (char *)series->home + returned * array_sample_bytes(&series->array)
               : NULL;
}

bool frame_store_open(FrameStore *store, const int *keys, int count, int first_returned,
                      double spent_before, Error *error)
{
    if (!store->slots && count)
        store->slots = ARENA_ARRAY(store->arena, Slot, store->frames.count);
    if (!store->faults && count) {
        store->fault_marks = ARENA_ARRAY(store->arena, int32_t, MOST_STRIPS);
        store->faults =
            device_state(store->device, store->fault_marks, MOST_STRIPS * sizeof(int32_t));
    }
    give_up_spent(store, spent_before);
    Block *stale = store->slots && count ? store->slots[keys[0]].block : NULL;
    Block *block = store->open = stale ? stale : find_block(store, count ? count : 1);
    for (const Series *series = store->series; block && series; series = series->next)
        place_part(series, block, home_of(series, first_returned));
    if (!arena_ok(store->arena, error))
        return false;
    block->is_spent = block->is_stale = false;
    for (int i = 0; i < count; i++) {
        block->keys[i] = keys[i];
        store->slots[keys[i]] = (Slot){block, i};
    }
    return true;
}

static Part *open_part(FrameStore *store, const Array *array, Place place)
{
    const Series *series = series_of(array);
    for (const Series *held = store->series; !series; held = held->next)
        series = held->array.data == array->data ? held : NULL;
    Part *part = &store->open->parts[series->index];
    part->place = place;
    return part;
}

Buffer *frame_store_write_on_device(FrameStore *store, const Array *array)
{
    return open_part(store, array, ON_DEVICE)->buffer;
}

void *frame_store_write_on_host(FrameStore *store, const Array *array)
{
    return open_part(store, array, ON_HOST)->host;
}

bool frame_store_is_cleared(const FrameStore *store, const Array *array)
{
    const Series *series = series_of(array);
    return series && series->is_mostly_zero && store->open->parts[series->index].is_home &&
           strcmp(device_id(store->device), "cpu") == 0;
}

RangeCheck frame_store_leave_check(FrameStore *store, const Array *array)
{
    open_part(store, array, ON_DEVICE)->is_checked = true;
    return (RangeCheck){(int64_t)array_sample_size(array), MOST_STRIPS, series_of(array)->limit,
                        store->open->keys[0] + 1};
}

static void note_fault(FrameStore *store, int key)
{
    if (store->fault.code == ERROR_NONE)
        error_set(&store->fault, ERROR_INVALID,
                  "these inputs and parameters give no usable result: at frame %.10g, a value is "
                  "not a finite number, or a point is beyond ±%g",
                  store->frames.at[key], GEOMETRY_MAX_COORDINATE);
}

static void check_part(const Series *series, const Block *block)
{
    FrameStore *store = series->store;
    const Part *part = &block->parts[series->index];
    size_t size = array_sample_size(&series->array), numbers = size * (size_t)block->count;
    size_t strips = (numbers + LEAST_STRIP - 1) / LEAST_STRIP;
    RangeCheck check = {(int64_t)numbers, strips < MOST_STRIPS ? (int)strips : MOST_STRIPS,
                        series->limit, block->keys[0] + 1};
    if (part->place == ON_DEVICE) {
        launch_check_range(store->device, check.strips, check, part->buffer, store->faults);
        return;
    }
    for (int i = 0; i < block->count; i++)
        if (range_clear((float *)part->host + i * size, 0, (int64_t)size, 1, series->limit))
            note_fault(store, block->keys[i]);
}

void frame_store_close(FrameStore *store)
{
    for (const Series *series = store->series; series; series = series->next) {
        Part *part = &store->open->parts[series->index];
        if (part->place == UNWRITTEN && store->fault.code == ERROR_NONE)
            error_set(&store->fault, ERROR_INTERNAL, "an array was left unwritten");
        if (series->array.source && series->array.type == VALUE_FLOAT && !part->is_checked)
            check_part(series, store->open);
        if (part->is_home && part->place == ON_DEVICE) {
            device_download_later(store->device, part->buffer);
            part->place = COMING_DOWN;
        }
    }
    store->open = NULL;
}

void frame_store_settle_held(FrameStore *store, int key)
{
    for (const Series *series = store->series; series; series = series->next)
        if (!series->array.source)
            memcpy(series->array.data, series_on_host(series, key),
                   array_sample_bytes(&series->array));
}

void frame_store_collect(FrameStore *store, int key, int returned)
{
    for (const Series *series = store->series; series; series = series->next)
        if (series->home && !store->slots[key].block->parts[series->index].is_home)
            memcpy(home_of(series, returned), series_on_host(series, key),
                   array_sample_bytes(&series->array));
}

bool frame_store_rekey(FrameStore *store, Frames frames, Arena *arena, Error *error)
{
    Slot *slots = ARENA_ARRAY(arena, Slot, frames.count);
    if (!slots)
        return arena_ok(arena, error);
    for (Block *block = store->blocks; block; block = block->next) {
        if (!block->is_spent)
            block->keys[0] = frames_find(frames, store->frames.at[block->keys[0]]);
        block->is_spent |= block->keys[0] < 0;
        if (!block->is_spent)
            slots[block->keys[0]].block = block;
    }
    store->frames = frames;
    store->slots = slots;
    return true;
}

void frame_store_make_stale(FrameStore *store, int key)
{
    if (frame_store_has(store, key))
        store->slots[key].block->is_stale = true;
}

bool frame_store_verify(FrameStore *store, Error *error)
{
    if (store->faults)
        device_download_later(store->device, store->faults);
    if (!device_finish(store->device, error))
        return false;
    /* A mark is a key plus one, so that none wraps round to the largest. */
    uint32_t first = UINT32_MAX;
    for (int strip = 0, strips = store->faults ? MOST_STRIPS : 0; strip < strips; strip++) {
        uint32_t key = (uint32_t)store->fault_marks[strip] - 1;
        first = key < first ? key : first;
    }
    if (first != UINT32_MAX)
        note_fault(store, (int)first);
    if (store->fault.code != ERROR_NONE)
        *error = store->fault;
    return store->fault.code == ERROR_NONE;
}
