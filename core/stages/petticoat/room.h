/* The room under a garment at the frames near one: from its attributes, or packed here. */
#pragma once

#include "stages/petticoat/packer.h"
#include "stages/petticoat/time_filter.h"

typedef struct {
    Outfit *outfit;
    TimeFilter radii;
    Feed given_radius, given_inward;
    Packer *packer;         /* NULL if those are given */
    Buffer **packed_inward; /* for each slot of the radii */
    Buffer *steady;         /* the radii, filtered in time */
} Room;

bool room_is_given(const Geometry *garment);

/* It remembers `whole_frames` in a row. `slopes` is needed only for packing. */
bool room_open(const StageContext *context, Outfit *outfit, const Slopes *slopes, int steadiness,
               int whole_frames, Room *room, Error *error);

/* It shares the radii, and may be asked only for frames that room_load() has just been given. */
Room room_twin(const Room *room, Outfit *outfit, Arena *arena);

/* Queues the radii that room_at() filters for a frame. */
void room_load(Room *room, double frame);

/* Queues the frame's `steady` radii, and returns its inward directions. Both last until the next
 * call, as do the frame's own radii in the filter. */
Buffer *room_at(Room *room, double frame);

/* The same for the rest frame, unfiltered, which every chunk shares. */
Buffer *room_at_rest(Room *room);

/* Far from the origin, layers any shallower than this would be rounded through each other. */
static inline float rounding_depth(const Surface *surface)
{
    return min_f(16 * surface->rounding, 0.01f * surface->width);
}

/* Layers with no room keep this depth, which holds them in order. */
static inline float closed_depth(const Surface *surface)
{
    return max_f(3e-4f * surface->width, rounding_depth(surface));
}

/* What a repair leaves where a crossing cannot be removed. */
static inline float least_depth(const Surface *surface)
{
    return max_f(closed_depth(surface) / 32, rounding_depth(surface) / 4);
}

static inline float most_radius(const Surface *surface)
{
    return 100 * surface->width;
}
