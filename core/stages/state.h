/* All of a simulation that carries from one frame to the next, and one flat copy of it. */
#pragma once

#include "compute/device.h"

typedef struct StatePart {
    const char *name;
    size_t bytes;
    Buffer *const *buffer; /* or else */
    void *memory;
    struct StatePart *next;
} StatePart;

/* Start it with its device and arena. */
typedef struct State {
    Device *device;
    Arena *arena;
    bool is_stored; /* copies may go to disk */
    StatePart *parts;
    size_t bytes, device_bytes;
    char *copy; /* the buffers, then the host's parts */
    Buffer *device_copy;
} State;

/* Check arena_ok(). */
void state_add(State *state, StatePart part);

/* Takes the copy, and puts it back, without leaving the device or waiting for it. */
bool state_hold(State *state, Error *error);
void state_put_back(State *state);

/* Takes the copy, and brings all of it to `copy`. */
bool state_save(State *state, Error *error);

/* From `bytes` that state_save() gave. */
bool state_restore(State *state, const void *saved, Error *error);
