/* The arrays that one stage makes frame by frame, and the frames of them that exist just now.
 *
 * Frames are made in blocks, on the device or the host, and stay where they were made. A block is
 * used again once nothing needs it, so memory follows the size of a frame and not of the shot. */
#pragma once

#include "base/keyed.h"
#include "compute/device.h"
#include "geometry/range.h"

#include <pthread.h>

typedef struct Block Block;
typedef struct FrameStore FrameStore;

typedef struct Series {
    ArraySource source;
    FrameStore *store;
    int index;
    Array array;
    float limit;         /* on the size of its numbers */
    bool is_mostly_zero; /* so its home starts as zeros */
    /* If the job returns it: room for the returned frames, into which they are made directly. */
    void *home;
    size_t kept_at; /* where its frames are in the stage's file for reuse */
    struct Series *next;
} Series;

/* Start it with its first six fields. */
struct FrameStore {
    Frames frames; /* its keys */
    Device *device;
    Arena *arena;
    void *owner;
    int batch; /* the most frames in a block */
    pthread_mutex_t lock;
    bool is_live; /* then a block is one frame, and there are no homes */
    Series *series;
    int series_count, varying_count;
    Block *blocks, *open;
    struct Slot *slots; /* by key */
    Buffer *faults;
    int32_t *fault_marks;
    Error fault;
};

/* A new array, which varies unless there is an arena to hold it in. Check arena_ok(). */
Array frame_store_add(FrameStore *store, ValueType type, int count, int width, Arena *held_in);

/* NULL unless the array varies and a store makes it. */
Series *series_of(const Array *array);

/* A key that exists, whether or not it is pinned. */
void *series_on_host(const Series *series, int key);

bool frame_store_has(const FrameStore *store, int key);

/* Only a pinned key may be read, and its block is kept. `change` is 1 or -1. */
void frame_store_pin(FrameStore *store, int key, int change);

/* Opens a block for these keys. If they are returned frames in a row, `first_returned` is the place
 * of the first among those; otherwise -1. Blocks that end before `spent_before` are given up. With
 * no keys, it is the one block of a store in which nothing varies. */
bool frame_store_open(FrameStore *store, const int *keys, int count, int first_returned,
                      double spent_before, Error *error);
Buffer *frame_store_write_on_device(FrameStore *store, const Array *array);
void *frame_store_write_on_host(FrameStore *store, const Array *array);

/* Whether kernels find zeros in the open frames of an array that is_mostly_zero. */
bool frame_store_is_cleared(const FrameStore *store, const Array *array);

/* For a kernel that checks what it writes while that is at hand: leaves it the open frame.
 * It must do as check_range does, and mark the store's `faults`. */
RangeCheck frame_store_leave_check(FrameStore *store, const Array *array);

/* Queues a check of what was written, and the download of what is returned. Numbers out of range
 * become 0, so that later stages can rely on their inputs before anyone has waited. */
void frame_store_close(FrameStore *store);

/* Gives each array that does not vary its value, from a key that exists. */
void frame_store_settle_held(FrameStore *store, int key);

/* Sees that a key that exists is in each home, or on its way. */
void frame_store_collect(FrameStore *store, int key, int returned);

/* For a live store: changes its keys, keeping the frames that are still among them. None may be
 * pinned. */
bool frame_store_rekey(FrameStore *store, Frames frames, Arena *arena, Error *error);

/* Has a key made again, in the same memory, since a model may point into it. */
void frame_store_make_stale(FrameStore *store, int key);

/* Waits for the device. If numbers were out of range, the error says at which frame. */
bool frame_store_verify(FrameStore *store, Error *error);
