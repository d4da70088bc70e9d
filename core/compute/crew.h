/* Native threads that each take whole pieces of work, such as frames, and run all of a piece's
 * launches themselves. Where launches are brief this beats sharing each one, since a piece's data
 * stays in one core's cache and no thread waits between launches.
 *
 * Each hand launches on a device of its own. These may be given one another's buffers. */
#pragma once

#include "compute/device.h"

enum { MOST_HANDS = 64 };

typedef struct {
    int size;
    Device *hands[MOST_HANDS]; /* the first is the device that it was made from */
} Crew;

/* A hand for every thread; or 1 on OpenCL, or where there are too many threads. */
int crew_size(const Device *device);

/* The hands' buffers belong to the device's present set. Check arena_ok(). */
Crew crew_new(Device *device, Arena *arena);

/* It must not allocate or make buffers, and no result may depend on which hand it is given to. */
typedef bool CrewTask(void *data, int hand, int piece);

/* Hands out pieces from `first` up to `end`, in order, until one returns false. Returns the lowest
 * that did, or `end`. Some later ones may have been done. */
int crew_deal(const Crew *crew, int first, int end, CrewTask *task, void *data);

/* Whether the caller is within such a task. */
bool crew_is_at_work(const Device *hand);

/* The device that a hand was made from. Any other device is its own. */
const Device *crew_leader(const Device *hand);
