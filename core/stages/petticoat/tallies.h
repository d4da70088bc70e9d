/* Kernels' tallies for a report, which are brought down several frames at a time. */
#pragma once

#include "stages/petticoat/outfit.h"

/* A large garment's are brought down sooner, to save memory. */
enum { TALLIED_FRAMES = 32, MOST_TALLIES = 1 << 15 };

typedef struct {
    Device *device;
    int groups;   /* in a frame */
    int capacity; /* in frames */
    int count;    /* of the frames that are on the device; reset it after reading them */
    double frames[TALLIED_FRAMES];
    Tally *values;
    Buffer *buffer;
} Tallies;

/* Check arena_ok(). */
static inline Tallies tallies_new(const Outfit *outfit, Arena *arena)
{
    int capacity = clamp_i(MOST_TALLIES / outfit_groups(outfit), 4, TALLIED_FRAMES);
    size_t count = (size_t)capacity * (size_t)outfit_groups(outfit);
    Tally *values = ARENA_UNFILLED(arena, Tally, count);
    return (Tallies){outfit->device, outfit_groups(outfit), capacity, .values = values,
                     .buffer = device_output(outfit->device, values, count * sizeof(Tally))};
}

/* Returns where a kernel is to write the frame's first tally. */
static inline int tallies_add(Tallies *tallies, double frame)
{
    tallies->frames[tallies->count] = frame;
    return tallies->count++ * tallies->groups;
}

static inline bool tallies_download(const Tallies *tallies, Error *error)
{
    size_t bytes = (size_t)tallies->count * (size_t)tallies->groups * sizeof(Tally);
    return device_download_part(tallies->device, tallies->buffer, 0, bytes, error);
}

static inline const Tally *tallies_of(const Tallies *tallies, int index)
{
    return tallies->values + (size_t)index * (size_t)tallies->groups;
}
