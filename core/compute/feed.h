/* Brings an array's frames to a device. What an earlier stage left there never visits the host. */
#pragma once

#include "base/keyed.h"
#include "compute/device.h"

typedef struct {
    Device *device;
    Array array; /* with no elements if it is absent */
    ValueType type;
    int capacity; /* in frames */
    void *spare;
    Buffer *buffer;
    double held_frame; /* if the buffer has just one; else NaN */
} Feed;

/* Kernels get numbers of `type`, at up to `capacity` frames at once. `array` may be NULL, for a
 * buffer that kernels are given but do not read. Check arena_ok(). */
Feed feed_new(Device *device, Arena *arena, const Array *array, ValueType type, int capacity);

/* The same feed for another hand of a crew. One that is all zeros stays so. */
Feed feed_twin(const Feed *feed, Device *hand, Arena *arena);

/* One sample for each frame, one after another, only to be read. The buffer is good until this is
 * next called, or the stage's call returns. A plain array costs nothing here. */
Buffer *feed_frames(Feed *feed, Frames frames);
Buffer *feed_frame(Feed *feed, double frame);
