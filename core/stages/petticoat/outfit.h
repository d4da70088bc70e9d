/* A garment and its body on a device. */
#pragma once

#include "compute/crew.h"
#include "compute/feed.h"
#include "geometry/bvh_collider.h"
#include "petticoat/tally.h"
#include "stages/petticoat/surface.h"

typedef struct {
    Buffer *offsets, *indices;
} DeviceLists;

DeviceLists lists_to_device(Device *device, const IndexLists *lists);

typedef struct {
    Surface surface;
    Device *device;
    Feed garment, body;
    DeviceLists wings, neighbours;
} Outfit;

/* See surface_build(). */
bool outfit_open(const StageContext *context, const int32_t *weld, bool flip, Outfit *outfit,
                 Error *error);

/* Has the stage take frames in batches for a crew, if it has enough small ones for each thread to
 * make some whole. `made_points` is how many it writes in a frame, besides the garment's. Returns
 * the most in a batch, which is 1 if a crew would not pay. The last call holds. */
int batch_for_crew(const StageContext *context, int made_points);

/* A twin is for another hand of a crew. It shares what is only read, and has its own of all that is
 * written. Check arena_ok() after making any. */
Outfit outfit_twin(const Outfit *outfit, Device *hand, Arena *arena);
DeviceCollider collider_twin(const DeviceCollider *collider, Device *hand, Arena *arena);
BvhTree tree_twin(BvhTree tree, Arena *arena);

/* The faces on a port, in a tree that is built at the rest frame. */
bool port_collider_open(const StageContext *context, int port, DeviceCollider *copy, Error *error);

/* A garment's point attribute at the rest frame, or NULL. Check arena_ok(). */
const float *painted_map(const StageContext *context, const char *name);

static inline float painted_at(const float *map, int point)
{
    return map ? clamp_f(map[point], 0, 4) : 1;
}

static inline int outfit_groups(const Outfit *outfit)
{
    return (outfit->surface.point_count + GROUP_POINTS - 1) / GROUP_POINTS;
}

/* The size of a number for each garment point, in whole groups. */
static inline size_t outfit_row_bytes(const Outfit *outfit)
{
    return (size_t)outfit_groups(outfit) * GROUP_POINTS * sizeof(float);
}

/* Zeroed room for this many such numbers. */
static inline Buffer *outfit_rows(const Outfit *outfit, int rows)
{
    return device_scratch(outfit->device, (size_t)rows * outfit_row_bytes(outfit));
}
